"""A recipe as the overrides of verl's `main_ppo`."""

import json
import math
import os
from pathlib import Path

from dre.io.files import read_json
from training.data.card import Card
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder, grpo_start
from training.stages.launching import Command, python_of, usage_reports_off
from training.stages.preflight.hardware import Gpu, only
from training.stages.preflight.versions import installed_in

VERL_METRICS = "verl-metrics.jsonl"


def verl_command(recipe: Recipe, card: Card | None, gpus: list[Gpu]) -> Command:
    python = python_of("verl")
    settings = overrides(recipe, card, packs="flash-attn" in installed_in(python))
    # Slurm sets this variable beside CUDA's, and verl refuses to start with both.
    unset = ("ROCR_VISIBLE_DEVICES",) if gpus and "ROCR_VISIBLE_DEVICES" in os.environ else ()
    environment = usage_reports_off() | only(gpus[: recipe.processes])
    return Command([python, "-m", "verl.trainer.main_ppo", *settings], environment, unset)


def overrides(recipe: Recipe, card: Card | None, *, packs: bool = False) -> list[str]:
    """With `packs`, sequences are packed with no padding, which takes flash-attn."""
    grpo, data, folder = recipe.grpo, recipe.data_folder, StageFolder(recipe, "grpo").path
    prompt_tokens, reply_tokens = _prompt_limit(recipe, card), recipe.data.max_reply_tokens
    # verl needs a validation file even if it is never to validate.
    validates = card is None or card.sets["validation"].examples > 0
    sections: dict[str, dict[str, object]] = {
        "algorithm": {
            "adv_estimator": "grpo",
            "use_kl_in_reward": False,
            "filter_groups.enable": grpo.drop_uniform_groups,
        },
        "data": {
            "train_files": data / "grpo.parquet",
            "val_files": data / ("validation.parquet" if validates else "grpo.parquet"),
            "train_batch_size": grpo.batch,
            "max_prompt_length": prompt_tokens,
            "max_response_length": reply_tokens,
            "filter_overlong_prompts": True,
            "truncation": "error",
            "seed": recipe.seed,
        },
        "actor_rollout_ref.model": {
            "path": grpo_start(recipe),
            "use_remove_padding": packs,
            # Or, with no flash-attn, verl would take log-probabilities a token at a time.
            "use_fused_kernels": True,
            **({"lora_rank": grpo.lora.rank, "lora_alpha": grpo.lora.alpha} if grpo.lora else {}),
        },
        "++actor_rollout_ref.model.override_config": {
            "attn_implementation": "flash_attention_2" if packs else "sdpa"
        },
        "actor_rollout_ref.actor": {
            "strategy": _strategy(folder),
            "use_dynamic_bsz": packs,
            "ppo_max_token_len_per_gpu": 2 * grpo.micro_batch * (prompt_tokens + reply_tokens),
            "optim.lr": grpo.learning_rate,
            "ppo_mini_batch_size": grpo.batch,
            "ppo_micro_batch_size_per_gpu": grpo.micro_batch,
            "use_kl_loss": grpo.kl > 0,
            "kl_loss_coef": grpo.kl,
        },
        "actor_rollout_ref.rollout": {
            "name": "vllm",
            "n": grpo.rollouts,
            "temperature": grpo.temperature,
            "tensor_model_parallel_size": 1,
            "gpu_memory_utilization": grpo.rollout_memory,
            # Or vLLM would reserve a cache for the model's whole context, 262,144 tokens.
            "max_model_len": prompt_tokens + reply_tokens,
            "max_num_batched_tokens": max(prompt_tokens + reply_tokens, 8192),
            "log_prob_micro_batch_size_per_gpu": grpo.micro_batch,
            **({"load_format": "safetensors"} if grpo.lora else {}),
        },
        "actor_rollout_ref.ref": {"log_prob_micro_batch_size_per_gpu": grpo.micro_batch},
        # verl also accepts `custom_reward_function` at the top level, and then ignores it.
        "reward": {
            "custom_reward_function.path": "pkg://training.rewards.verdict",
            "custom_reward_function.name": "verl_verdict_reward",
            "reward_manager.name": "naive",
        },
        "trainer": {
            "project_name": "dre",
            "experiment_name": f"{recipe.output.name}-grpo",
            "logger": ["console", "file", *recipe.report_to],
            "n_gpus_per_node": recipe.processes,
            "nnodes": recipe.nodes,
            # As in TRL, a number of steps outranks the epochs. verl would stop at either.
            "total_epochs": grpo.max_steps or grpo.epochs,
            "total_training_steps": grpo.max_steps,
            # Any validated step may be the best, so each is saved.
            "save_freq": math.gcd(grpo.save_every, grpo.validate_every if validates else 0),
            "test_freq": grpo.validate_every if validates else -1,
            "val_before_train": validates,
            "default_local_dir": folder,
            "rollout_data_dir": folder / "rollouts",
            "validation_data_dir": folder / "validation",
        },
        # Ray's workers on other nodes do not inherit our environment.
        "++ray_kwargs.ray_init.runtime_env.env_vars": {
            "TENSORBOARD_DIR": folder / "tensorboard",
            "VERL_FILE_LOGGER_PATH": folder / VERL_METRICS,
            **usage_reports_off(),
        },
    }
    ours = [
        f"{section}.{key}={_hydra_value(value)}"
        for section, settings in sections.items()
        for key, value in settings.items()
    ]
    return ours + grpo.verl_overrides


def _strategy(folder: Path) -> str:
    """FSDP2, unless the run has checkpoints of FSDP1, which version 0.1.0 used."""
    saved = next(folder.glob("global_step_*/actor/fsdp_config.json"), None)
    return "fsdp" if saved and read_json(saved)["FSDP_version"] == 1 else "fsdp2"


def _prompt_limit(recipe: Recipe, card: Card | None) -> int:
    """The data's longest prompt, if that was counted and not estimated."""
    limit = recipe.data.max_prompt_tokens
    if card is None or card.tokens_counted_by != recipe.base_model:
        return limit
    return min(limit, max(card.sets[name].longest_prompt_tokens for name in ("grpo", "validation")))


def _hydra_value(value: object) -> str:
    text = str(value.absolute()) if isinstance(value, Path) else value
    if isinstance(text, list):
        return f"[{','.join(text)}]"
    if not isinstance(text, str):
        return json.dumps(text)
    # Hydra has a grammar of its own, in which a comma, a bracket or an equals sign means something.
    is_plain = not (text or "0")[0].isdigit() and all(
        c.isascii() and (c.isalnum() or c in "_-./:") for c in text
    )
    return text if is_plain else '"' + text.replace('"', '\\"').replace("${", "\\${") + '"'
