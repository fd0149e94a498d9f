from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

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
    from training.runner.stages import plan_stage, train

    plan = plan_stage(recipe, name)
    if dry_run:
        show_plan(plan.recipe, str(plan.command), plan.checks, as_json)
        return
    train(plan, restart=restart)
    if as_json:
        options.print_json({"output": str(recipe.output / name)})
    else:
        print(recipe.output / name)


def show_plan(recipe: "Recipe", command: str, checks: list["Check"], as_json: bool) -> None:
    document = {"recipe": recipe.model_dump(mode="json"), "command": command}
    show_checks(f"# Settings\n{recipe.to_yaml()}\n# Command\n{command}", document, checks, as_json)


def show_checks(
    text: str, document: Mapping[str, object], checks: list["Check"], as_json: bool
) -> None:
    """Print a dry run, as text or as JSON, and refuse it if a check failed."""
    from training.stages.preflight.checks import refuse

    shown = [c._replace(outcome="not checked") if c.outcome == "lacking" else c for c in checks]
    if as_json:
        options.print_json({**document, "checks": [each._asdict() for each in shown]})
    else:
        print(f"{text}\n\n# Checks")
        for check in shown:
            print(f"{check.outcome:<12}{check.name}: {check.detail}")
    refuse(checks, "failed")
