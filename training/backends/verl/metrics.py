"""The figures that verl does not log, from the replies that it writes out at each step."""

import json
import sys
import time
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from critic.model.prompt import Mode
from training.rewards.verdict import score_verdict, summarize

_SETTLED_SECONDS = 15  # verl writes from a thread, so a newer file may be unfinished


def rollout_figures(replies: list[dict[str, Any]], mode: Mode) -> dict[str, float]:
    outcomes = [score_verdict(each["output"], each["gts"], mode) for each in replies]
    groups = defaultdict(set)
    for reply, outcome in zip(replies, outcomes, strict=True):
        groups[reply["input"]].add(outcome["score"])
    no_variance = sum(len(scores) == 1 for scores in groups.values()) / len(groups)
    return summarize(outcomes) | {"groups_without_variance": no_variance}


def log_new_steps(folder: Path, mode: Mode, *, has_ended: bool = False) -> None:
    """To stderr, `metrics.jsonl` and TensorBoard. The replies are large, and are then removed."""
    for kind in ("rollouts", "validation"):
        for path in sorted((folder / kind).glob("[0-9]*.jsonl"), key=lambda each: int(each.stem)):
            if not has_ended and time.time() - path.stat().st_mtime < _SETTLED_SECONDS:
                continue
            try:
                replies = [json.loads(line) for line in path.read_bytes().splitlines()]
            except ValueError:
                continue  # torn by a kill; the resumed run writes it again
            if replies:
                figures = rollout_figures(replies, mode)
                if kind == "validation":
                    del figures["groups_without_variance"]
                _log(folder, int(path.stem), {f"{kind}/{k}": v for k, v in figures.items()})
            path.unlink()


def _log(folder: Path, step: int, figures: dict[str, float]) -> None:
    line = json.dumps({"step": step, **figures})
    print(line, file=sys.stderr, flush=True)
    with (folder / "metrics.jsonl").open("a") as file:
        file.write(line + "\n")
    if find_spec("tensorboard"):
        from tensorboard.summary import Writer

        writer = Writer(str(folder / "tensorboard" / "critic"))
        for name, value in figures.items():
            writer.add_scalar(name, value, step)
        writer.close()
