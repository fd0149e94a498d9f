"""Which stages of a run have finished, and with which settings."""

import json
from typing import Any

from dre.io.files import read_json
from dre.io.versioned import Stored
from training.recipes.recipe import Recipe


class _Done(Stored):
    settings: dict[str, Any]


def flattened(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_section = isinstance(value, dict) and value
        flat |= flattened(value, f"{prefix}{key}.") if is_section else {prefix + key: value}
    return flat


def changes_since(recipe: Recipe, stage: str, settings: dict[str, Any]) -> list[str] | None:
    """The settings that differ from those that the stage finished with. None if it has not."""
    path = recipe.output / "done" / stage
    if not path.exists():
        return None
    if not path.stat().st_size:  # as version 0.1.0 marked it
        return []
    earlier, now = _Done.checked(read_json(path), path).settings, json.loads(json.dumps(settings))
    return [key for key in earlier | now if earlier.get(key) != now.get(key)]


def mark_done(recipe: Recipe, stage: str, settings: dict[str, Any]) -> None:
    _Done(settings=settings).write(recipe.output / "done" / stage)
