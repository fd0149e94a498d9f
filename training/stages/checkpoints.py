"""Keep a stage's best weights by validation F1, and remove checkpoints that no resume can use."""

import shutil
from collections.abc import Collection
from pathlib import Path

from dre.io.versioned import Stored

BEST = "best"
_SCORE_FILE = "validation.json"


class Best(Stored):
    step: int
    f1: float


def read_best(stage: Path) -> Best | None:
    path = stage / BEST / _SCORE_FILE
    return Best.read(path) if path.exists() else None


def is_new_best(stage: Path, f1: float) -> bool:
    """Whether these weights should be kept. A tie goes to the later ones."""
    best = read_best(stage)
    return best is None or f1 >= best.f1


def best_draft(stage: Path) -> Path:
    return stage / f"{BEST}.partial"


def promote_draft(stage: Path, step: int, f1: float) -> None:
    """Make the weights in `best_draft` the stage's best."""
    draft, best, old = best_draft(stage), stage / BEST, stage / f"{BEST}.old"
    Best(step=step, f1=f1).write(draft / _SCORE_FILE)
    shutil.rmtree(old, ignore_errors=True)
    if best.exists():
        best.rename(old)
    draft.rename(best)
    shutil.rmtree(old, ignore_errors=True)


def checkpoints_in(stage: Path, prefix: str) -> dict[int, Path]:
    """The folders named by `prefix` and a step, in the order of their steps."""
    steps = (path.name.removeprefix(prefix) for path in stage.glob(f"{prefix}*"))
    return {n: stage / f"{prefix}{n}" for n in sorted(int(s) for s in steps if s.isdecimal())}


def remove_checkpoints(stage: Path, prefix: str, *, keep: Collection[int]) -> None:
    for step, path in checkpoints_in(stage, prefix).items():
        if step not in keep:
            shutil.rmtree(path, ignore_errors=True)
