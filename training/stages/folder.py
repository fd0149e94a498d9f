"""A training stage's folder: what it was started with, and whether it has finished."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from dre.errors import InputError
from dre.io.versioned import Stored
from training.data.card import read_card
from training.recipes.recipe import Recipe

StageName = Literal["sft", "grpo"]

# These change how a run is carried out or watched, and not what it learns.
_FREE_TO_CHANGE = {"validate_every", "save_every", "rollout_memory", "verl_overrides"}


class _State(Stored):
    settings: dict[str, Any] | None = None
    done: bool = False


class StageFolder:
    def __init__(self, recipe: Recipe, name: StageName) -> None:
        self._recipe, self.name = recipe, name
        self.path = recipe.output / name
        self.weights = self.path / "final"
        self.recipe_file = self.path / "recipe.yaml"
        self._state_file = self.path / "state.json"

    @property
    def is_done(self) -> bool:
        return self._state().done

    @property
    def started_with(self) -> dict[str, Any] | None:
        return self._state().settings

    def changed_settings(self) -> list[str]:
        """Those that differ from the ones that the folder's run was started with."""
        started = self.started_with
        return [
            key for key, value in self.settings().items() if started and started.get(key) != value
        ]

    def settings(self) -> dict[str, Any]:
        recipe = self._recipe
        own = getattr(recipe, self.name).model_dump(mode="json", exclude=_FREE_TO_CHANGE)
        settings = {f"{self.name}.{key}": value for key, value in own.items()} | {
            "model": recipe.model,
            "seed": recipe.seed,
            "the data": read_card(recipe.data_folder, recipe.mode).sets[self.name].sha256,
        }
        if self.name == "grpo":
            settings["the SFT run"] = StageFolder(recipe, "sft").started_with
        return settings

    @contextmanager
    def claimed(self, *, restart: bool) -> Iterator[None]:
        """Hold the folder for one run, which never continues another's checkpoints."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=0):
                if restart and self._state_file.exists():
                    shutil.rmtree(self.path)
                if changed := self.changed_settings():
                    raise InputError(
                        f"{self.path}: this run was started with another value for "
                        f"{', '.join(changed)}. Name another --output, or discard it with --restart"
                    )
                if not self._state_file.exists():
                    if self.path.exists() and any(self.path.iterdir()):
                        raise InputError(
                            f"{self.path}: it holds other files; name another --output"
                        )
                    self._write_state(done=False)
                yield
        except Timeout:
            raise InputError(f"{self.path}: another run is training here") from None
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror}") from None

    def mark_done(self) -> None:
        self._write_state(done=True)

    def _state(self) -> _State:
        return _State.read(self._state_file) if self._state_file.exists() else _State()

    def _write_state(self, *, done: bool) -> None:
        _State(settings=self.settings(), done=done).write(self._state_file)


def grpo_start(recipe: Recipe) -> Path:
    """The SFT stage's whole model. After LoRA, that is the adapter merged into its base."""
    sft = StageFolder(recipe, "sft")
    return sft.path / "merged" if recipe.sft.lora else sft.weights
