"""A group's counts and rates: the paper's four metrics, and the corrected DRE rate."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from dre.evaluation.benchmark_metrics import estimate_metrics
from dre.evaluation.breakdowns import FACETS, Trait
from dre.evaluation.correction import corrected_rate
from dre.evaluation.effort import MEANS, SHARES
from dre.evaluation.groups import Group
from dre.evaluation.observations import Observation
from dre.evaluation.outcomes import Counted, Outcome, accuracy, flagged, proportion

LEFT_OUT = ("unknown", "partly_judged", "not_judged", "failed", "empty")
COUNTS = (
    "n",
    "questions",
    "left_out",
    *LEFT_OUT,
    "no_answer",
    "cut_off",
    "nothing_checked",
    "labels",
)
RATES = (
    "accuracy",
    "dre_rate_corrected",
    "dre_rate",
    "dre_in_incorrect",
    "correct_in_dre",
    "bleu",
    "macro_f1",
    "tablebench_overall",
)
# Every key that a summary may have, besides the group's names.
FIGURES = (
    *COUNTS,
    *RATES,
    "agent",
    "coverage",
    "corrected_by",
    "pooled_files",
    "repeated_records",
    *(f"by_{x}" for x in FACETS),
)


def summarize(group: Group, facets: Iterable[str] = ()) -> dict[str, Any]:
    """One entry of `groups` in `dre score --json`, with `by_FACET` for each facet."""
    observations = group.observations
    states = Counter[str](each.state for each in observations)
    rates: dict[str, Callable[[Observation], Outcome]] = {
        "accuracy": accuracy,
        "dre_rate": flagged,
        "dre_in_incorrect": lambda each: flagged(each) if each.correct is False else None,
        "correct_in_dre": lambda each: accuracy(each) if each.is_flagged else None,
    }
    summary: dict[str, Any] = {
        **group.names,
        "n": len(observations),
        "questions": len(group.questions),
        "left_out": sum(states[state] for state in LEFT_OUT),
        **{state: states[state] for state in LEFT_OUT},
        "no_answer": sum(not each.answer and each.state != "failed" for each in observations),
        "cut_off": sum(each.cut_off for each in observations),
        **{name: asdict(proportion(observations, rate).estimate()) for name, rate in rates.items()},
    }
    for facet in dict.fromkeys(["kind", *facets]):
        summary[f"by_{facet}"] = {
            level: asdict(proportion(observations, _has((facet, level))).estimate())
            for level in FACETS[facet]
        }
    if (share := coverage(group)) is not None:
        summary["coverage"] = share
        summary["nothing_checked"] = sum(each.nothing_checked for each in observations)
    if labels := sum(each.label is not None and each.has_text for each in observations):
        summary["labels"] = labels
    if corrected := corrected_rate(group):
        summary["dre_rate_corrected"] = asdict(corrected.estimate)
        summary["corrected_by"] = corrected.basis
    credits = ((each.table, each.credit) for each in observations if each.credit)
    summary |= {name: asdict(each) for name, each in estimate_metrics(credits).items()}
    if efforts := [each.effort for each in observations if each.effort]:
        shares = {name: asdict(proportion(observations, _did(name)).estimate()) for name in SHARES}
        means = {name: _mean([getattr(each, name) for each in efforts]) for name in MEANS}
        summary["agent"] = shares | means
    if len(group.files) > 1:
        summary["pooled_files"] = group.files
    return summary | ({"repeated_records": group.repeats} if group.repeats else {})


def coverage(group: Group) -> float | None:
    """The mean share of a response's values that were checked, or None if the judge cannot tell.

    A response with no values counts as 0, since a model that shows no work has no DRE to find.
    """
    if all(each.checked is None for each in group.observations):
        return None
    return fmean(each.checked or 0 for each in group.observations)


def _mean(values: list[int | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _did(name: str) -> Callable[[Observation], Outcome]:
    return lambda each: Counted(getattr(each.effort, name)) if each.effort else None


def _has(trait: Trait) -> Callable[[Observation], Outcome]:
    def outcome(each: Observation) -> Outcome:
        verdict = flagged(each)
        return verdict and verdict._replace(is_hit=trait in each.traits)

    return outcome
