from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option, echo

from dre.cli import options
from training.cli import options as recipes

if TYPE_CHECKING:
    from training.recipes.recipe import Recipe
    from training.stages.preflight.checks import Check


def sft(
    recipe_name: recipes.RecipeName,
    output: recipes.RunFolder = None,
    processes: recipes.Processes = None,
    changes: recipes.Changes = None,
    restart: recipes.Restart = False,
    dry_run: recipes.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Fine-tune on the SFT set, with TRL."""
    recipe = recipes.recipe_with(recipe_name, changes, {"output": output, "processes": processes})
    _train(recipe, "sft", restart, dry_run, as_json)


def grpo(
    recipe_name: recipes.RecipeName,
    backend: Annotated[
        Literal["verl", "trl"] | None, Option(help="[default: the recipe's]")
    ] = None,
    output: recipes.RunFolder = None,
    processes: recipes.Processes = None,
    nodes: Annotated[int | None, Option(min=1, help="Of a running Ray cluster.")] = None,
    changes: recipes.Changes = None,
    restart: recipes.Restart = False,
    dry_run: recipes.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Improve the SFT model by GRPO, with verl or TRL."""
    flags = {"output": output, "processes": processes, "nodes": nodes, "grpo.backend": backend}
    _train(recipes.recipe_with(recipe_name, changes, flags), "grpo", restart, dry_run, as_json)


def _train(
    recipe: "Recipe", name: Literal["sft", "grpo"], restart: bool, dry_run: bool, as_json: bool
) -> None:
    from training.runner.stages import plan_stage, run_stage

    plan = plan_stage(recipe, name)
    if dry_run:
        show_plan(plan.recipe, str(plan.command), plan.checks, as_json)
        return
    for check in plan.checks:
        if check.outcome == "warning":
            echo(f"warning: {check.name}: {check.detail}", err=True)
    if code := run_stage(plan, name, restart=restart):
        echo(f"The trainer stopped with code {code}. The same command resumes it.", err=True)
        raise Exit(code if code == 2 else options.FAILED_CALLS)
    if as_json:
        options.print_json({"output": str(recipe.output / name)})
    else:
        print(recipe.output / name)


def show_plan(recipe: "Recipe", command: str, checks: list["Check"], as_json: bool) -> None:
    from training.stages.preflight.checks import refuse

    shown = [c._replace(outcome="not checked") if c.outcome == "lacking" else c for c in checks]
    if as_json:
        settings = recipe.model_dump(mode="json")
        options.print_json(
            {"recipe": settings, "command": command, "checks": [each._asdict() for each in shown]}
        )
    else:
        print(f"# Settings\n{recipe.to_yaml()}\n# Command\n{command}\n\n# Checks")
        for check in shown:
            print(f"{check.outcome:<12}{check.name}: {check.detail}")
    refuse(checks, "failed")
