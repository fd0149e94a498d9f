"""Follow a verl run through its files: log what it does not, and keep its best checkpoint."""

import json
import os
import shutil
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from critic.model.prompt import Mode
from training.backends.rollouts import Rollout, keep_sample, log_figures, rollout_figures
from training.stages import checkpoints
from training.stages.folder import StageFolder

_SETTLED_SECONDS = 15  # verl writes from a thread, so a newer file may be unfinished
_PREFIX = "global_step_"


def catch_up(folder: StageFolder, mode: Mode, *, is_running: bool = True) -> None:
    """Read the replies that verl has written out. They are large, and only a sample is kept."""
    for kind in ("rollouts", "validation"):
        for step, path in _dumps(folder.path / kind).items():
            if is_running and time.time() - path.stat().st_mtime < _SETTLED_SECONDS:
                continue
            try:
                replies = [json.loads(line) for line in path.read_bytes().splitlines()]
            except ValueError:
                replies = []  # torn by a kill; the resumed run writes it again
            if replies:
                _record(folder.path, kind, step, replies, mode)
            path.unlink()
    _remove_spare_checkpoints(folder, is_running)


def _dumps(folder: Path) -> dict[int, Path]:
    return dict(sorted((int(p.stem), p) for p in folder.glob("*.jsonl") if p.stem.isdecimal()))


def _record(stage: Path, kind: str, step: int, replies: list[Rollout], mode: Mode) -> None:
    figures = rollout_figures(replies, mode)
    if kind == "validation":
        del figures["groups_without_variance"]
        _keep_if_best(stage, step, figures["f1"])
    else:
        keep_sample(stage, step, replies, mode)
    named = log_figures(stage, step, kind, figures)
    print(json.dumps({"step": step, **named}), file=sys.stderr, flush=True)
    if find_spec("tensorboard"):
        from tensorboard.summary import Writer

        writer = Writer(str(stage / "tensorboard" / "critic"))
        for name, value in named.items():
            writer.add_scalar(name, value, step)
        writer.close()


def _keep_if_best(stage: Path, step: int, f1: float) -> None:
    actor, draft = stage / f"{_PREFIX}{step}" / "actor", checkpoints.best_draft(stage)
    if actor.is_dir() and checkpoints.is_new_best(stage, f1):
        shutil.rmtree(draft, ignore_errors=True)
        weights_only = shutil.ignore_patterns("optim_*", "extra_state_*")
        shutil.copytree(actor, draft, ignore=weights_only, copy_function=_link_or_copy)
        checkpoints.promote_draft(stage, step, f1)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # some cluster file systems have no hard links
        shutil.copy2(source, target)


def _remove_spare_checkpoints(folder: StageFolder, is_running: bool) -> None:
    """Keep the last two. verl's own limit forgets those that were saved before a resume."""
    last, steps = folder.last_verl_step or 0, checkpoints.checkpoints_in(folder.path, _PREFIX)
    whole = [step for step in steps if step <= last]
    being_written = [step for step in steps if step > last and is_running]
    unread = _dumps(folder.path / "validation")
    checkpoints.remove_checkpoints(
        folder.path, _PREFIX, keep={*whole[-2:], *being_written, *unread}
    )
