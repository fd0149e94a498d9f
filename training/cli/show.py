from typing import Annotated, Any

from typer import Argument

from dre.errors import InputError
from training.cli import options as recipes


def show(
    recipe_name: recipes.RecipeName,
    key: Annotated[str | None, Argument(help="Only this setting, such as sft.batch.")] = None,
    changes: recipes.Changes = None,
) -> None:
    """Print a recipe with every setting, as a start for your own."""
    recipe = recipes.recipe_with(recipe_name, changes, {})
    if key is None:
        print(recipe.to_yaml(), end="")
        return
    value: Any = recipe.model_dump(mode="json")
    for step in key.split("."):
        if not isinstance(value, dict) or step not in value:
            raise InputError(f"{key}: there is no such setting")
        value = value[step]
    print("" if value is None else value)
