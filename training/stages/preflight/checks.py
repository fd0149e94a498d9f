"""The checks before a start: of the batch, the libraries, the model, memory and earlier runs."""

from typing import Literal, NamedTuple

from packaging.requirements import Requirement

from dre.errors import InputError, install_line
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder
from training.stages.launching import python_of
from training.stages.preflight import memory, models, versions
from training.stages.preflight.hardware import Gpu
from training.stages.resuming import StageName


class Check(NamedTuple):
    """`lacking` stops a run but not a dry run, which may be on another machine."""

    name: str
    outcome: Literal["ok", "failed", "warning", "lacking", "not checked"]
    detail: str


def refuse(checks: list[Check], *outcomes: str) -> None:
    if faults := [check for check in checks if check.outcome in outcomes]:
        lines = dict.fromkeys(f"{check.name}: {check.detail}" for check in faults)
        raise InputError("\n".join(lines))


def check_batch(recipe: Recipe, name: StageName) -> Check:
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


def check_earlier_runs(recipe: Recipe, name: StageName, *, has_data: bool) -> Check:
    folder = StageFolder(recipe, name)
    if name == "grpo" and not StageFolder(recipe, "sft").is_done:
        return Check(
            "start", "lacking", "GRPO starts from the SFT model; run `dre train sft` first"
        )
    if has_data and (changed := folder.changed_settings()):
        return Check("start", "warning", f"{folder.path} has a change in {', '.join(changed)}")
    state = "has finished" if folder.is_done else "resumes" if folder.path.exists() else "is new"
    return Check("start", "ok", f"the run in {folder.path} {state}")


def check_model(model: str) -> Check:
    folder, is_path = models.local_folder(model), models.is_folder_name(model)
    if folder is None and is_path:
        return Check("model", "failed", f"{model}: no such folder")
    missing = models.missing_files(folder) if folder else ["everything"]
    if not missing:
        return Check("model", "ok", f"{model} is at hand")
    if is_path:
        return Check("model", "failed", f"{model}: it lacks {', '.join(missing)}")
    if models.is_offline():
        fetch = "with the internet, run: dre train run RECIPE --until fetch"
        return Check(
            "model", "failed", f"{model} is not in the cache, and HF_HUB_OFFLINE is set; {fetch}"
        )
    return Check("model", "not checked", f"{model} will be downloaded")


def check_trainer(recipe: Recipe, name: StageName) -> Check:
    if name == "grpo" and recipe.grpo.backend == "verl":
        return check_environment("verl")
    return check_libraries("train", with_wandb="wandb" in recipe.report_to)


def check_libraries(extra: str, *, with_wandb: bool = False) -> Check:
    wanted = versions.wanted_by(extra) + [Requirement("wandb")] * with_wandb
    install = f"Run: {install_line(extra)}" + " wandb" * with_wandb
    return _versions(wanted, versions.installed_here(wanted), install)


def check_environment(name: Literal["verl", "vllm"]) -> Check:
    others = ("vllm", "transferqueue", "dre") if name == "verl" else ("dre",)
    wanted = [*versions.wanted_by(name), *map(Requirement, others)]
    install = (
        f"{name} needs an environment of its own. In the clone, run: python3 -m venv .venv-{name} "
        f"&& .venv-{name}/bin/pip install -c constraints/{name}.txt '.[{name}]'; "
        f"or name one in DRE_{name.upper()}_PYTHON"
    )
    return _versions(wanted, versions.installed_in(python_of(name)), install)


def _versions(wanted: list[Requirement], found: dict[str, str], install: str) -> Check:
    if absent := [each.name for each in wanted if each.name not in found]:
        return Check("versions", "lacking", f"not installed: {', '.join(absent)}. {install}")
    for each in wanted:
        if not each.specifier.contains(found[each.name], prereleases=True):
            detail = f"{each.name} is {found[each.name]}, not {each.specifier}. {install}"
            return Check("versions", "warning", detail)
    return Check("versions", "ok", ", ".join(f"{each.name} {found[each.name]}" for each in wanted))


def check_memory(recipe: Recipe, name: StageName, prompt_tokens: int, gpus: list[Gpu]) -> Check:
    if not gpus:
        return Check("memory", "lacking", "no GPU was found; on a CPU, use the recipe toy or tiny")
    if len(gpus) < (recipe.processes or 1):
        return Check("memory", "failed", f"{recipe.processes} GPUs are asked for, of {len(gpus)}")
    shape = shape_of(recipe)
    if shape is None:
        return Check("memory", "not checked", f"the configuration of {recipe.model} is not at hand")
    tokens = min(prompt_tokens, recipe.data.max_prompt_tokens) + recipe.data.max_reply_tokens
    if tokens > shape.context:
        detail = f"examples reach {tokens:,} tokens, and the model takes {shape.context:,}"
        return Check("memory", "failed", f"{detail}; lower data.max_prompt_tokens")
    smallest = min(gpu.total_bytes for gpu in gpus)
    peak = memory.peak_bytes(shape, recipe, name, tokens, smallest)
    detail = f"about {peak / 2**30:.0f} GiB of each GPU's {smallest / 2**30:.0f}, by estimate"
    if peak > smallest:
        return Check("memory", "warning", f"{detail}; use more GPUs, LoRA or shorter prompts")
    return Check("memory", "ok", detail)


def shape_of(recipe: Recipe) -> memory.Shape | None:
    try:
        return memory.Shape.of(models.architecture(recipe) or {})
    except KeyError:
        return None
