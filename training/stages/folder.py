"""A training stage's folder: what it was started with, and whether it has finished."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field

from dre.errors import InputError
from dre.io.files import read_text
from dre.io.versioned import Stored
from training.recipes.recipe import Recipe
from training.stages import checkpoints
from training.stages.resuming import (
    Settings,
    StageName,
    file_digest,
    guarded_changes,
    is_longer,
    stage_settings,
)


class _State(Stored):
    settings: Settings | None = None
    done: bool = False
    provenance: dict[str, str] = Field(default_factory=dict)


class StageFolder:
    def __init__(self, recipe: Recipe, name: StageName) -> None:
        self._recipe, self.name = recipe, name
        self.path = recipe.output / name
        self.final = self.path / "final"
        self.merged = self.path / "merged"
        self.recipe_file = self.path / "recipe.yaml"
        self._state_file = self.path / "state.json"

    @property
    def is_done(self) -> bool:
        state = self._state()
        now = stage_settings(self._recipe, self.name)
        return state.done and not is_longer(self.name, state.settings or now, now)

    @property
    def started_with(self) -> Settings | None:
        return self._state().settings

    @property
    def provenance(self) -> dict[str, str]:
        return self._state().provenance

    @property
    def best(self) -> checkpoints.Best | None:
        return checkpoints.read_best(self.path)

    @property
    def last_verl_step(self) -> int | None:
        """The step of verl's last whole checkpoint."""
        path = self.path / "latest_checkpointed_iteration.txt"
        step = read_text(path).strip() if path.exists() else ""
        return int(step) if step.isdecimal() else None

    @property
    def weights(self) -> Path:
        """The best weights by validation F1; the last, if none were validated."""
        if self.best:
            return self.path / checkpoints.BEST
        step = self.last_verl_step
        return self.final if step is None else self.path / f"global_step_{step}" / "actor"

    def changed_settings(self) -> list[str]:
        """The changes since the folder's run was started that a resume cannot take."""
        started = self.started_with
        if started is None:
            return []
        if "data.max_prompt_tokens" not in started and self.recipe_file.exists():
            # Version 0.1.0 kept only some settings here, and the rest in the recipe.
            started = stage_settings(Recipe.load(self.recipe_file), self.name) | started
        return guarded_changes(started, self.settings())

    def settings(self) -> Settings:
        settings = stage_settings(self._recipe, self.name)
        settings["the data"] = file_digest(self._recipe.data_folder / f"{self.name}.parquet")
        if self.name == "grpo":
            settings["the SFT run"] = StageFolder(self._recipe, "sft").started_with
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
                        f"{self.path}: this run cannot go on after a change in "
                        f"{', '.join(changed)}. Name another --output, or discard it with --restart"
                    )
                if not self._state_file.exists() and any(self.path.glob("*")):
                    raise InputError(f"{self.path}: it holds other files; name another --output")
                if not self.is_done:
                    shutil.rmtree(self.merged, ignore_errors=True)
                    _State(settings=self.settings()).write(self._state_file)
                yield
        except Timeout:
            raise InputError(f"{self.path}: another run is training here") from None
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror}") from None

    def mark_done(self, provenance: dict[str, str] | None = None) -> None:
        state = _State(settings=self.settings(), done=True, provenance=provenance or {})
        state.write(self._state_file)

    def _state(self) -> _State:
        return _State.read(self._state_file) if self._state_file.exists() else _State()


def grpo_start(recipe: Recipe) -> Path:
    """The SFT stage's whole model. After LoRA, that is the adapter merged into its base."""
    sft = StageFolder(recipe, "sft")
    return sft.merged if recipe.sft.lora else sft.weights
