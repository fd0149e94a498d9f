"""Which settings a resumed stage must share with the run that it continues."""

import hashlib
import re
from pathlib import Path
from typing import Any, Literal

from dre.errors import InputError
from training.recipes.recipe import Recipe

StageName = Literal["sft", "grpo"]
Settings = dict[str, Any]

# These change how a run is carried out, watched or ended, and not what its steps learn.
_FREE = re.compile(
    r"(?:sft|grpo)\.(?:micro_batch|epochs|max_steps|validate_every|save_every|rollout_memory)"
    r"|sft\.stop_at_accuracy"
    r"|verl's (?:(?:ray_kwargs|global_profiler)\..*"
    r"|trainer\.(?:logger|project_name|experiment_name|save_freq|test_freq|val_before_train"
    r"|total_epochs|total_training_steps|log_val_generations|max_actor_ckpt_to_keep)"
    r"|.*\.\w*(?:micro_batch_size|offload|max_token_len|dynamic_bsz|num_workers|max_num_"
    r"|gradient_checkpointing|remove_padding|fused_kernels|torch_compile|attn_implementation"
    r"|memory_utilization|enforce_eager|free_cache_engine|tensor_model_parallel_size|timeout)\w*)"
)
_OVERRIDE = "verl's "


def stage_settings(recipe: Recipe, name: StageName) -> Settings:
    """The stage's settings, flat, by the names that a message gives them."""
    own = getattr(recipe, name).model_dump(mode="json", exclude={"verl_overrides"})
    settings = {f"{name}.{key}": value for key, value in own.items()}
    settings |= {
        "model": recipe.model,
        "seed": recipe.seed,
        "data.max_prompt_tokens": recipe.data.max_prompt_tokens,
        "data.max_reply_tokens": recipe.data.max_reply_tokens,
    }
    if name == "grpo" and recipe.grpo.backend == "verl":
        for override in recipe.grpo.verl_overrides:
            key, _, value = override.lstrip("+").partition("=")
            settings[_OVERRIDE + key] = value
        if recipe.processes:  # verl loads one shard for each GPU that saved one
            settings["the number of GPUs"] = recipe.processes * recipe.nodes
    return settings


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def guarded_changes(started: Settings, now: Settings) -> list[str]:
    """Describe each change that would make the rest of the run another experiment."""
    # A setting that an earlier release did not store cannot be compared. Overrides come and go.
    keys = [k for k in started | now if k.startswith(_OVERRIDE) or (k in started and k in now)]
    return [
        _describe(key, started.get(key), now.get(key))
        for key in keys
        if started.get(key) != now.get(key) and not _FREE.fullmatch(key)
    ]


def is_longer(name: StageName, started: Settings, now: Settings) -> bool:
    """Whether a finished stage is asked to train on. A number of steps outranks the epochs."""
    before, after = (each.get(f"{name}.max_steps") for each in (started, now))
    if before or after:
        return bool(before != after and not (before and after and after < before))
    return bool(now[f"{name}.epochs"] > started[f"{name}.epochs"])


def _describe(key: str, before: object, after: object) -> str:
    if key in ("the data", "the SFT run"):
        return key
    shown = ["unset" if each is None else each for each in (before, after)]
    return f"{key} (was {shown[0]}, now {shown[1]})"
