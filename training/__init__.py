"""Make a critic: examples, synthetic errors, rewards, SFT, GRPO and export."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from training.recipes.recipe import Recipe
    from training.runner.run import run

__all__ = ["Recipe", "run"]

# Imported on use, so that verl's workers load the rewards and nothing else.
_HOMES = {"Recipe": "training.recipes.recipe", "run": "training.runner.run"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'training' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
