"""The Python entry points for scoring. `dre score` and `dre eval` run on these."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dre.concurrency import run_blocking
from dre.errors import InputError, describe_invalid
from dre.evaluation.config import EvalConfig
from dre.evaluation.gates import Gate
from dre.evaluation.grid import Grid
from dre.evaluation.labels import Labels
from dre.evaluation.scoring import DEFAULT_SAMPLE, Scoring
from dre.evaluation.sources import Records, as_sources
from dre.io.configs import read_config
from dre.judges import Judge
from dre.judges.shared import SharedJudge
from dre.llm import CallOptions, Session
from dre.report.results import results_folder, run_grid
from dre.report.scores import Scores

_Path = str | os.PathLike[str]


def score(
    records: Records,
    *,
    by: str | Sequence[str] = (),
    compare: bool = False,
    labels: _Path | None = None,
    correct_with: str | Judge | None = None,
    sample: int | None = None,
    fail_above: float | None = None,
    baseline: Records | None = None,
    min_coverage: float | None = None,
) -> Scores:
    """Give accuracy and DRE rates, with intervals. The keywords are the flags of `dre score`.

    Args:
        records: Annotated records, dictionaries in their format, or the paths of files.
        by: Fields to break the scores down by.
        compare: Add the paired differences between groups.
        labels: A file with a labelled random sample, to correct the DRE rate.
        correct_with: A strong judge, which labels a sample to correct the DRE rate.
        sample: How many responses of each group it labels; 100 by default.
        fail_above: Fail the gate if a greater share of a group is flagged.
        baseline: Fail the gate if the share flagged has risen from these records'.
        min_coverage: Fail the gate if a smaller share of values could be checked.
    """
    if labels and correct_with:
        raise InputError("give labels or a judge to correct with, not both")
    if sample is not None and not correct_with:
        raise InputError("a sample needs a judge to label it: --correct-with JUDGE")
    before = None if baseline is None else Scoring(as_sources(baseline, "the baseline")).groups
    gate = Gate(fail_above, min_coverage, before)
    fields = [by] if isinstance(by, str) else by
    scoring = Scoring(as_sources(records), fields, Labels(Path(labels)) if labels else None)
    verdict = {"gate": gate.check(scoring.groups)} if gate else {}  # before any call is paid for
    if isinstance(correct_with, str):
        correct_with = SharedJudge(correct_with, CallOptions())
    if correct_with:
        run_blocking(
            scoring.correct_with(correct_with, DEFAULT_SAMPLE if sample is None else sample)
        )
    return Scores(scoring.document(compare=compare) | verdict, scoring)


def evaluate(
    config: _Path | Mapping[str, Any],
    *,
    output: _Path | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Scores:
    """Run a grid, write its folder of results, and return its scores.

    Args:
        config: The YAML file of `dre eval`, or the same settings as a dictionary.
        output: The folder, in place of the config's.
        overwrite: Redo finished stages too.
        **options: `concurrency`, `timeout`, `retries`, `cache` (a path) and `no_cache`.
    """
    if isinstance(config, Mapping):
        path = Path("dre")  # paths start from the current folder, and results go to dre-results
        try:
            settings = EvalConfig.model_validate(dict(config))
        except ValidationError as error:
            raise InputError(describe_invalid(error)) from None
    else:
        path = Path(config)
        settings = read_config(path, EvalConfig)
    if options.get("cache"):
        options["cache"] = Path(options["cache"])
    folder = Path(output) if output else results_folder(settings, path)

    async def run() -> Scores:
        async with Session(CallOptions(**options)) as session:
            return await run_grid(Grid(settings, path.parent, folder, session, overwrite))

    return run_blocking(run())
