"""Check a finished run of the toy recipe against two controls, and plot it.

Usage: python scripts/prove_grpo.py RUN PLOT.svg    (after `dre train run toy -o RUN`)

Both controls go on from the run's SFT model: GRPO with each step's rewards shuffled among its
rollouts, and more SFT, on as many examples as GRPO had rollouts.
"""

import random
import shutil
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from training.backends.rollouts import METRICS, read_metrics
from training.backends.trl import grpo, sft
from training.data.parquet import read_held_out
from training.export.comparison import accuracy_gain
from training.export.export import TEST_JUDGMENTS
from training.export.measuring import Judged, Judgments
from training.recipes.recipe import Recipe
from training.rewards import trl_verdict_reward
from training.runner.commands import export_stage
from training.stages.checkpoints import checkpoints_in
from training.stages.folder import StageFolder

_SMOOTHING = 10  # steps


def control(recipe: Recipe, name: str) -> Recipe:
    """The recipe in a folder of its own, with a copy of the data and the SFT run."""
    copy = recipe.model_copy(deep=True, update={"output": recipe.output / "controls" / name})
    for part in ("base", "data", "sft"):
        if not (copy.output / part).exists():
            shutil.copytree(recipe.output / part, copy.output / part)
    return copy


def with_shuffled_rewards(recipe: Recipe) -> Recipe:
    rng, recipe = random.Random(recipe.seed), control(recipe, "shuffled")

    def shuffled(**batch: Any) -> list[float]:
        rewards = trl_verdict_reward(**batch)
        return rng.sample(rewards, len(rewards))

    with (folder := StageFolder(recipe, "grpo")).claimed(restart=False):
        if not folder.is_done:
            grpo.train(recipe, shuffled)
            folder.mark_done()
    return recipe


def with_more_sft(recipe: Recipe) -> Recipe:
    recipe = control(recipe, "more-sft")
    rollouts = (recipe.grpo.max_steps or 0) * recipe.grpo.batch * recipe.grpo.rollouts
    folder, recipe.sft.stop_at_accuracy = StageFolder(recipe, "sft"), None
    if not (recipe.output / "critic-sft").exists():
        last = max(checkpoints_in(folder.path, "checkpoint-"))
        recipe.sft.max_steps = last + rollouts // recipe.sft.batch
        sft.train(recipe)
    return recipe


def judgments(recipe: Recipe, choice: str | None) -> list[Judged]:
    return Judgments.read(export_stage(recipe, choice)[0] / TEST_JUDGMENTS).judgments


def series(recipe: Recipe, stage: str, key: str) -> dict[int, float]:
    lines = read_metrics(recipe.output / stage / METRICS)
    return {line["step"]: line[key] for line in lines if key in line}


def plot(runs: dict[str, Recipe], path: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    reward, accuracy = figure.subplots(1, 2, sharey=True)
    for name, recipe in runs.items():
        earned = list(series(recipe, "grpo", "rollouts/reward").values())
        ends = range(_SMOOTHING, len(earned) + 1)
        reward.plot(ends, [fmean(earned[end - _SMOOTHING : end]) for end in ends], label=name)
        *_, start = series(recipe, "sft", "validation/reward").values()
        validated = {0: start} | series(recipe, "grpo", "validation/reward")
        accuracy.plot(list(validated), list(validated.values()), marker=".")
    reward.set(title=f"True reward of the rollouts, mean of {_SMOOTHING} steps", xlabel="GRPO step")
    accuracy.set(title="Validation accuracy, greedy", xlabel="GRPO step")
    reward.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main(run: Path, picture: Path) -> None:
    recipe = Recipe.load(run / "grpo" / "recipe.yaml", [f"output={run}"])
    test, start = read_held_out(recipe.data_folder, "test"), judgments(recipe, "sft")
    shuffled = with_shuffled_rewards(recipe)
    plot({"GRPO": recipe, "Shuffled rewards": shuffled}, picture)
    models = {
        "SFT": start,
        "GRPO": judgments(recipe, None),
        "GRPO, shuffled rewards": judgments(shuffled, None),
        "More SFT": judgments(with_more_sft(recipe), "sft"),
    }
    for name, judged in models.items():
        right = fmean(e.has_dre == j.is_flagged for e, j in zip(test, judged, strict=True))
        gain = {key: 100 * value for key, value in accuracy_gain(test, start, judged).items()}
        failures = fmean(each.judgment is None for each in judged)
        print(
            f"{name:<24}accuracy {right:.1%}   gain {gain['value']:+.1f} "
            f"[{gain['low']:+.1f}, {gain['high']:+.1f}]   format failures {failures:.1%}"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
