"""`dre train run`: from a recipe to a trained, exported and measured critic."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dre.errors import InputError, WorkerDied
from dre.llm import CallOptions
from training.calls import COLLECTING
from training.data.building import build_data
from training.data.lengths import Lengths
from training.export.export import MEASUREMENTS, Measurements, default_target
from training.export.model_card import figure_table
from training.recipes.recipe import Recipe
from training.runner import progress, sources
from training.runner.commands import export_stage
from training.runner.comparing import COMPARISON, read_comparison, run_comparison
from training.runner.planning import check_run, chosen_stages, has_data
from training.runner.smoke import smoke
from training.runner.stages import gpus_of, plan_stage, train
from training.runner.trial import run_trial
from training.stages.folder import StageFolder
from training.stages.preflight.checks import refuse
from training.stages.resuming import file_digest

_FILES = "the files"


@dataclass(frozen=True)
class Result:
    output: Path
    critic: Path | None  # the exported critic, if the run came that far
    comparison: dict[str, Any] | None
    has_failed_calls: bool  # in the trial; the same call retries them


def run(
    recipe: Recipe | str | Path,
    *,
    start: str | None = None,
    until: str | None = None,
    calls: CallOptions = COLLECTING,
) -> Result:
    """Run a recipe's stages in order. What has finished is skipped, and the rest resumes.

    Args:
        recipe: A recipe, a shipped one's name, or a YAML file.
        start: The first stage: fetch, smoke, collect, data, sft, grpo, export, trial or compare.
        until: The last stage.
        calls: How the generator and the annotator are called.
    """
    recipe = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
    stages = chosen_stages(start, until)
    refuse(check_run(recipe, stages), "failed", "lacking")
    runner = _Runner(recipe, calls)
    for name in stages:
        print(f"== {name}", file=sys.stderr)
        getattr(runner, name)()
    return Result(
        recipe.output,
        runner.critic if (runner.critic / MEASUREMENTS).exists() else None,
        read_comparison(recipe) if "compare" in stages else None,
        runner.has_failed_calls,
    )


class _Runner:
    """A method for each stage."""

    def __init__(self, recipe: Recipe, calls: CallOptions) -> None:
        self._recipe, self._calls = recipe, calls
        self.critic, self.has_failed_calls = default_target(recipe, None), False

    def fetch(self) -> None:
        sources.fetch(self._recipe)

    def smoke(self) -> None:
        def work() -> None:
            report = smoke(self._recipe)
            print(report.to_text(), file=sys.stderr)
            if any(step.outcome != "ok" for step in report.steps):
                raise WorkerDied("the smoke test did not pass, so nothing more was started")

        if StageFolder(self._recipe, "grpo").is_done:
            return
        sizes = ("batch", "micro_batch", "lora", "rollouts", "backend", "rollout_memory")
        settings = self._settings("model", "toy", "processes", "nodes", "data.max_", "grpo.verl_")
        settings |= self._settings(
            *(f"{stage}.{size}" for stage in ("sft", "grpo") for size in sizes)
        )
        settings["GPUs"] = [gpu.total_bytes for gpu in gpus_of(self._recipe)]
        self._once("smoke", settings, work)

    def collect(self) -> None:
        if not self._keeps_data("collect"):
            settings = self._data_settings() | _digests(list(sources.own_files(self._recipe)))
            self._once("collect", settings, lambda: sources.collect(self._recipe, self._calls))

    def data(self) -> None:
        if self._keeps_data("data"):
            return
        recipe, (paths, tests) = self._recipe, sources.collected_files(self._recipe)
        if not paths:
            raise InputError(f"{recipe.output}: nothing is collected yet; run --from collect")

        def work() -> None:
            folder, lengths = recipe.data_folder, Lengths.of_model(recipe.base_model)
            is_ours = progress.changes_since(recipe, "data", {}) is not None
            card = build_data(paths, folder, recipe, lengths, overwrite=is_ours, test_paths=tests)
            print(card.summary(), card.checks(), card.shortage or "", sep="\n", file=sys.stderr)

        settings = self._data_settings() | _digests(paths + tests)
        self._once("data", settings, work, has_output=has_data(recipe))

    def sft(self) -> None:
        train(plan_stage(self._recipe, "sft"))

    def grpo(self) -> None:
        train(plan_stage(self._recipe, "grpo"))

    def export(self) -> None:
        critic, measured = export_stage(self._recipe, None)
        print(figure_table(measured.figures), file=sys.stderr)
        if not measured.readable_verdicts:
            raise WorkerDied(f"{critic}: the model loads, but none of its verdicts could be read")

    def trial(self) -> None:
        if not (trial := self._recipe.trial):
            return
        settings = self._settings("trial", "collect.generator") | self._critic_settings()
        if progress.changes_since(self._recipe, "trial", settings) == []:
            print("trial: done before", file=sys.stderr)
        elif run_trial(self._recipe, trial, self.critic):
            progress.mark_done(self._recipe, "trial", settings)
        else:
            self.has_failed_calls = True

    def compare(self) -> None:
        recipe, settings = self._recipe, self._settings("compare") | self._critic_settings()
        if not StageFolder(recipe, "grpo").is_done:
            raise InputError(f"{recipe.output}: GRPO has not finished; run --from grpo")
        work = partial(run_comparison, recipe, self._calls)
        self._once("compare", settings, work, has_output=(recipe.output / COMPARISON).exists())

    def _once(
        self,
        stage: str,
        settings: dict[str, Any],
        work: Callable[[], None],
        has_output: bool = True,
    ) -> None:
        if has_output and progress.changes_since(self._recipe, stage, settings) == []:
            print(f"{stage}: done before", file=sys.stderr)
        else:
            work()
            progress.mark_done(self._recipe, stage, settings)

    def _keeps_data(self, stage: str) -> bool:
        """Whether the data must stay as it is: training has begun on it, or it was made by hand."""
        recipe, now = self._recipe, self._data_settings()
        changes = progress.changes_since(recipe, "data", now)
        if not has_data(recipe) or (
            changes is not None and not StageFolder(recipe, "sft").started_with
        ):
            return False
        if changed := [key for key in changes or [] if key != _FILES]:
            raise InputError(
                f"{recipe.data_folder}: training has begun on this data, so it cannot follow a "
                f"change in {', '.join(changed)}. Name another --output"
            )
        print(f"{stage}: done before", file=sys.stderr)
        return True

    def _data_settings(self) -> dict[str, Any]:
        sampled = ("benchmark", "split", "generator", "annotator", "most_responses")
        return self._settings(
            "model", "toy", "mode", "seed", "data", *(f"collect.{n}" for n in sampled)
        )

    def _critic_settings(self) -> dict[str, Any]:
        if not (self.critic / MEASUREMENTS).exists():
            raise InputError(f"{self.critic}: there is no critic yet; run --from export")
        return {"the critic": Measurements.read(self.critic / MEASUREMENTS).made_from}

    def _settings(self, *prefixes: str) -> dict[str, Any]:
        settings = progress.flattened(self._recipe.model_dump(mode="json"))
        return {key: value for key, value in settings.items() if key.startswith(prefixes)}


def _digests(paths: list[Path]) -> dict[str, list[str]]:
    return {_FILES: list(map(file_digest, paths))}
