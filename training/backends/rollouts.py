"""Figures and samples from a step's rollouts, the same for both back ends."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, TypedDict

from critic.model.prompt import Mode
from dre.io.writing import open_output
from training.rewards.verdict import score_verdict, summarize

METRICS = "metrics.jsonl"
_SAMPLED_PROMPTS = 4


class Rollout(TypedDict):
    """As verl writes it."""

    input: str
    output: str
    gts: str


def rollout_figures(rollouts: list[Rollout], mode: Mode) -> dict[str, float]:
    outcomes = [score_verdict(each["output"], each["gts"], mode) for each in rollouts]
    groups = defaultdict(set)
    for rollout, outcome in zip(rollouts, outcomes, strict=True):
        groups[rollout["input"]].add(outcome["score"])
    no_variance = sum(len(scores) == 1 for scores in groups.values()) / len(groups)
    return summarize(outcomes) | {"groups_without_variance": no_variance}


def keep_sample(stage: Path, step: int, rollouts: list[Rollout], mode: Mode) -> None:
    """Save a few prompts with all their rollouts, for reading."""
    groups = defaultdict(list)
    for each in rollouts:
        reward = score_verdict(each["output"], each["gts"], mode)["score"]
        groups[each["input"], each["gts"]].append({"text": each["output"], "reward": reward})
    with open_output(stage / "samples" / f"{step}.jsonl", overwrite=True) as file:
        for (prompt, truth), replies in list(groups.items())[:_SAMPLED_PROMPTS]:
            line = {"prompt": prompt, "truth": truth, "rollouts": replies}
            file.write(json.dumps(line).encode() + b"\n")


def log_figures(stage: Path, step: int, kind: str, figures: dict[str, float]) -> dict[str, float]:
    """Append to the stage's metrics, and return the figures under their logged names."""
    named = {f"{kind}/{name}": value for name, value in figures.items()}
    with (stage / METRICS).open("a") as file:
        file.write(json.dumps({"step": step, **named}) + "\n")
    return named


def read_metrics(path: Path) -> list[dict[str, Any]]:
    """The whole lines of a log. A kill may have torn the last."""
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [
        json.loads(line) for line in lines if line.endswith("}\n") and line.count('"step"') == 1
    ]
