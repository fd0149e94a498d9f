"""Run `dre` in a process of its own, whose GPU memory is free again when it ends."""

import sys
import tempfile
from pathlib import Path

from training.export.export import Measurements, check_source, default_target, export, find_source
from training.recipes.recipe import Recipe
from training.runner.stages import gpus_of, refuse_failure
from training.stages.launching import Command, Ended
from training.stages.preflight.checks import refuse
from training.stages.preflight.hardware import only

FAILED_CALLS = 3


def dre_command(recipe: Recipe, *arguments: object) -> Command:
    return Command([sys.executable, "-m", "dre", *map(str, arguments)], only(gpus_of(recipe)[:1]))


def export_stage(recipe: Recipe, choice: str | None) -> tuple[Path, Measurements]:
    """Export `base`, `sft`, or with None the last stage. An export that is there is kept."""
    source, target = find_source(recipe, choice), default_target(recipe, choice)
    refuse([check_source(source)], "lacking")
    if recipe.device == "gpu":
        export_apart(recipe, choice)
    return target, export(recipe, source, target, overwrite=False)


def export_apart(recipe: Recipe, choice: str | None) -> Ended:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "recipe.yaml")
        path.write_text(recipe.to_yaml(), encoding="utf-8")
        source = ["--from", choice] if choice else []
        ended = dre_command(recipe, "train", "export", path, *source).run()
    if ended.code != FAILED_CALLS:  # which only says that no verdict could be read
        refuse_failure("The export", ended)
    return ended
