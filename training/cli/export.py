import shlex
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, echo

from dre.cli import options
from training.cli import options as recipes
from training.cli.stages import show_plan


def export(
    recipe_name: recipes.RecipeName,
    choice: Annotated[
        str | None,
        Option(
            "--from", help="base, sft, grpo or a checkpoint's folder. [default: the last stage]"
        ),
    ] = None,
    target: Annotated[
        Path | None,
        Option(
            "--to", metavar="DIR", help="[default: critic, or critic-FROM, in the run's folder]"
        ),
    ] = None,
    output: recipes.RunFolder = None,
    changes: recipes.Changes = None,
    overwrite: options.Overwrite = False,
    dry_run: recipes.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Merge the best checkpoint into a critic, and measure it."""
    from training.export.export import check_source, default_target, export, find_source
    from training.export.model_card import figure_table
    from training.stages.preflight.checks import check_libraries, refuse

    recipe = recipes.recipe_with(recipe_name, changes, {"output": output})
    source = find_source(recipe, choice)
    target = target or default_target(recipe, choice)
    checks = [check_source(source), check_libraries("train")]
    if dry_run:
        command = ["dre", "train", "export", recipe_name, "-o", str(recipe.output)]
        command += [word for change in changes or [] for word in ("--set", change)]
        command += ["--from", choice] if choice else []
        command += ["--to", str(target)]
        show_plan(recipe, shlex.join(command), checks, as_json)
        return
    refuse(checks, "lacking")
    measured = export(recipe, source, target, overwrite=overwrite)
    if as_json:
        options.print_json({"critic": str(target), **measured.model_dump()})
    else:
        threshold = f": threshold {measured.threshold:.4g}" * (recipe.mode == "verdict")
        print(f"{target}{threshold}\n")
        print(figure_table(measured.figures))
    if not measured.readable_verdicts:
        echo("The model loads, but none of its verdicts could be read.", err=True)
        raise Exit(options.FAILED_CALLS)
