"""The checks of a stage: its data, its batch, its libraries and its memory."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

from packaging.requirements import Requirement

from dre.errors import InputError, install_line
from dre.llm import ModelUnusable
from dre.llm.chat_templates import load_tokenizer
from training.backends.verl.command import verl_python
from training.data.card import Card
from training.data.lengths import Lengths
from training.data.parquet import read_rows
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder, StageName
from training.stages.preflight import memory, versions


class Check(NamedTuple):
    """`lacking` stops a run but not a dry run, which may be on another machine."""

    name: str
    outcome: Literal["ok", "failed", "warning", "lacking", "not checked"]
    detail: str


def refuse(checks: list[Check], *outcomes: str) -> None:
    if faults := [check for check in checks if check.outcome in outcomes]:
        raise InputError("\n".join(f"{check.name}: {check.detail}" for check in faults))


def check_stage(
    recipe: Recipe, name: StageName, card: Card | None, gpus: list[float]
) -> Iterator[Check]:
    yield _batch(recipe, name)
    yield _data(recipe, name, card)
    yield _earlier_runs(recipe, name, card)
    uses_verl = name == "grpo" and recipe.grpo.backend == "verl"
    yield (
        check_verl()
        if uses_verl
        else check_libraries("train", with_wandb="wandb" in recipe.report_to)
    )
    if recipe.device == "gpu":
        yield _memory(recipe, name, card, gpus)


def _batch(recipe: Recipe, name: StageName) -> Check:
    grpo, devices = recipe.grpo, recipe.processes or 1
    if name == "sft":
        size, micro, what = recipe.sft.batch, recipe.sft.micro_batch, "examples"
    else:
        size, micro, what = grpo.batch * grpo.rollouts, grpo.micro_batch, "rollouts"
        devices *= recipe.nodes
        if grpo.backend == "trl" and devices > 1:
            return Check("batch", "failed", "the trl backend uses one device; for more, use verl")
        if grpo.backend == "verl" and recipe.device == "cpu":
            return Check("batch", "failed", "verl needs GPUs; on a CPU, use --backend trl")
    split = f"{devices} devices × a micro-batch of {micro}"
    if size % (devices * micro):
        fix = f"change {name}.batch, {name}.micro_batch or --processes"
        return Check("batch", "failed", f"{size} {what} a step do not divide by {split}; {fix}")
    return Check("batch", "ok", f"{size} {what} a step = {split} × {size // (devices * micro)}")


def _data(recipe: Recipe, name: StageName, card: Card | None) -> Check:
    if card is None:
        making = f"dre train data IN... -o {recipe.data_folder}"
        return Check("data", "lacking", f"there is none yet; run: {making}")
    try:
        lengths = Lengths(load_tokenizer(recipe.model))
    except ModelUnusable:
        lengths = Lengths()
    rows, data = read_rows(recipe.data_folder, name), recipe.data
    fitting = [
        size
        for row in rows
        if (size := lengths.of_prompt(row["prompt"])) <= data.max_prompt_tokens
        and all(
            lengths.of_reply(m["content"]) <= data.max_reply_tokens
            for m in row.get("completion", ())
        )
    ]
    detail = (
        f"{len(fitting):,} of {len(rows):,} examples fit, by {lengths.method}; "
        f"the longest prompt has {max(fitting, default=0):,} tokens"
    )
    if len(fitting) < (batch := getattr(recipe, name).batch):
        return Check("data", "failed", f"{detail}. That is less than one batch of {batch}")
    if len(fitting) < len(rows):
        return Check("data", "warning", f"{detail}. The rest are left out, and not cut")
    if lengths.method == "estimate":
        return Check("data", "warning", f"{detail}. With the model's tokenizer, some may not")
    return Check("data", "ok", detail)


def _earlier_runs(recipe: Recipe, name: StageName, card: Card | None) -> Check:
    folder = StageFolder(recipe, name)
    if name == "grpo" and not StageFolder(recipe, "sft").is_done:
        return Check(
            "start", "lacking", "GRPO starts from the SFT model; run `dre train sft` first"
        )
    if card and (changed := folder.changed_settings()):
        return Check("start", "warning", f"{folder.path} has another {', '.join(changed)}")
    state = "has finished" if folder.is_done else "resumes" if folder.path.exists() else "is new"
    return Check("start", "ok", f"the run in {folder.path} {state}")


def check_libraries(extra: str, *, with_wandb: bool = False) -> Check:
    wanted = versions.wanted_by(extra) + [Requirement("wandb")] * with_wandb
    install = f"Run: {install_line(extra)}" + " wandb" * with_wandb
    return _versions(wanted, versions.installed_here(wanted), install)


def check_verl() -> Check:
    wanted = [*versions.wanted_by("verl"), *map(Requirement, ("vllm", "transferqueue", "dre"))]
    install = (
        "verl needs an environment of its own. In the clone, run: python3 -m venv .venv-verl && "
        ".venv-verl/bin/pip install '.[verl]'; or name one in DRE_VERL_PYTHON"
    )
    return _versions(wanted, versions.installed_in(verl_python()), install)


def _versions(wanted: list[Requirement], found: dict[str, str], install: str) -> Check:
    if absent := [each.name for each in wanted if each.name not in found]:
        return Check("versions", "lacking", f"not installed: {', '.join(absent)}. {install}")
    for each in wanted:
        if not each.specifier.contains(found[each.name], prereleases=True):
            detail = f"{each.name} is {found[each.name]}, not {each.specifier}. {install}"
            return Check("versions", "warning", detail)
    return Check("versions", "ok", ", ".join(f"{each.name} {found[each.name]}" for each in wanted))


def _memory(recipe: Recipe, name: StageName, card: Card | None, gpus: list[float]) -> Check:
    if not gpus:
        return Check("memory", "lacking", "no GPU was found; on a CPU, use the recipe tiny")
    if len(gpus) < (recipe.processes or 1):
        return Check("memory", "failed", f"{recipe.processes} GPUs are asked for, of {len(gpus)}")
    shape = _shape(recipe.model)
    if shape is None:
        return Check("memory", "not checked", f"the configuration of {recipe.model} cannot be read")
    longest = card.sets[name].longest_prompt_tokens if card else recipe.data.max_prompt_tokens
    tokens = min(longest, recipe.data.max_prompt_tokens) + recipe.data.max_reply_tokens
    if tokens > shape.context:
        detail = f"examples reach {tokens:,} tokens, and the model takes {shape.context:,}"
        return Check("memory", "failed", f"{detail}; lower data.max_prompt_tokens")
    peak = memory.peak_bytes(shape, recipe, name, tokens, min(gpus))
    detail = f"about {peak / 2**30:.0f} GiB of each GPU's {min(gpus) / 2**30:.0f}, by estimate"
    if peak > min(gpus):
        return Check("memory", "warning", f"{detail}; use more GPUs, LoRA or shorter prompts")
    return Check("memory", "ok", detail)


def _shape(model: str) -> memory.Shape | None:
    if not find_spec("transformers"):
        return None
    from transformers import AutoConfig

    try:
        return memory.Shape.of(AutoConfig.from_pretrained(model).get_text_config())
    except (OSError, ValueError, AttributeError):
        return None
