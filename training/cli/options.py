"""The arguments that name a recipe and change it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from training.recipes.recipe import Recipe

RecipeName = Annotated[
    str,
    Argument(
        metavar="RECIPE",
        help="critic-4b, critic-4b-synthetic, critic-4b-lora, tiny, toy, or a YAML file.",
    ),
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Such as sft.epochs=1. Repeatable.")
]
RunFolder = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="[default: runs/RECIPE]")
]
Processes = Annotated[int | None, Option(min=1, help="On each node. [default: every GPU]")]
Restart = Annotated[bool, Option("--restart", help="Discard this stage's checkpoints.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Print the settings, the command and the checks; start nothing.")
]


def recipe_with(
    name: str | None, changes: list[str] | None, flags: Mapping[str, object]
) -> "Recipe":
    """A flag is a shorthand for `--set`. No name means the defaults."""
    from training.recipes.recipe import Recipe

    given = [f"{key}={value}" for key, value in flags.items() if value is not None]
    return Recipe.load(name or "critic-4b", [*(changes or []), *given])
