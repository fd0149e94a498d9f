"""Plan SFT or GRPO for this machine, and carry the plan out."""

import sys
from dataclasses import dataclass
from functools import partial

from dre.io.writing import replacing
from training.backends.verl.command import verl_command
from training.backends.verl.metrics import log_new_steps
from training.data import card as cards
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder, StageName, grpo_start
from training.stages.launching import Command, trl_command
from training.stages.preflight.checks import Check, check_libraries, check_stage, refuse
from training.stages.preflight.hardware import gpu_memories

_GPUS_OF_A_NODE = 8  # assumed by a dry run on a machine with none


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    command: Command
    checks: list[Check]


def plan_stage(recipe: Recipe, name: StageName) -> Plan:
    uses_verl = name == "grpo" and recipe.grpo.backend == "verl"
    gpus = gpu_memories() if recipe.device == "gpu" else []
    if recipe.processes is None:
        is_parallel = recipe.device == "gpu" and (name == "sft" or uses_verl)
        processes = (len(gpus) or _GPUS_OF_A_NODE) if is_parallel else 1
        recipe = recipe.model_copy(update={"processes": processes})
    has_data = (recipe.data_folder / cards.FILE_NAME).exists()
    card = cards.read_card(recipe.data_folder, recipe.mode) if has_data else None
    command = (
        verl_command(recipe, card) if uses_verl else trl_command(recipe, StageFolder(recipe, name))
    )
    return Plan(recipe, command, list(check_stage(recipe, name, card, gpus)))


def run_stage(plan: Plan, name: StageName, *, restart: bool) -> int:
    """The trainer's exit code; 0 also if the stage had already finished."""
    recipe, folder = plan.recipe, StageFolder(plan.recipe, name)
    if restart or not folder.is_done:
        refuse(plan.checks, "failed", "lacking")
    with folder.claimed(restart=restart):
        if folder.is_done:
            print(f"{folder.path}: this stage has already finished.", file=sys.stderr)
            return 0
        with replacing(folder.recipe_file) as file:
            file.write(recipe.to_yaml().encode())
        if name == "grpo":
            _merge_sft_adapter(recipe)
        watch = partial(log_new_steps, folder.path, recipe.mode)
        code = plan.command.run(watch)
        watch(has_ended=True)
        if code == 0:
            folder.mark_done()
        return code


def _merge_sft_adapter(recipe: Recipe) -> None:
    if not grpo_start(recipe).exists():
        refuse([check_libraries("train")], "lacking")
        from training.export.weights import drafted, write_whole_model

        with drafted(grpo_start(recipe)) as draft:
            write_whole_model(str(StageFolder(recipe, "sft").weights), draft, "auto")
