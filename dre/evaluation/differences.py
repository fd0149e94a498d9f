"""Paired differences between groups that answered the same questions."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from statistics import fmean
from typing import Any

from dre.evaluation.correction import corrected_rate
from dre.evaluation.effort import SHARES, Effort
from dre.evaluation.groups import Group
from dre.evaluation.intervals import Estimate, independent_difference, mean_difference
from dre.evaluation.observations import GroupKey, Observation, Question
from dre.evaluation.outcomes import Outcome, accuracy, flagged

Outcomes = Mapping[Question, Sequence[float]]


def differences(groups: Sequence[Group]) -> Iterator[dict[str, Any]]:
    """`b` minus `a`, for each two groups that differ in one thing, other than the dataset."""
    keys = {group.key for group in groups}
    for a, b in combinations(groups, 2):
        field = _differs_in(a.key, b.key, keys) if a.by == b.by else None
        if field and (shared := a.questions & b.questions):
            names = {"differs_in": field, "a": a.names, "b": b.names, "questions": len(shared)}
            yield names | compare(a.on(shared), b.on(shared))


def compare(a: Group, b: Group) -> dict[str, Any]:
    """The changes in accuracy, in the share flagged and in the DRE rate, and which are real.

    A change in the DRE rate is real only if neither chance nor the judge's error explains it. The
    judge may err differently on each group, so their corrected rates count as independent.
    """
    changes = {"accuracy": _change(a, b, accuracy), "dre_rate": _change(a, b, flagged)}
    first, second = corrected_rate(a), corrected_rate(b)
    sign = 0
    if first and second:
        changes["dre_rate_corrected"] = independent_difference(first.estimate, second.estimate)
        sign = changes["dre_rate_corrected"].sign
        # With no labels the verdicts are the only evidence, so they must show the change too.
        if "measured_errors" in (first.basis, second.basis) and sign != changes["dre_rate"].sign:
            sign = 0
    real = {"accuracy": bool(changes["accuracy"].sign), "dre_rate": bool(sign)}
    compared = {name: asdict(change) for name, change in changes.items()} | {"real": real}
    if all(any(each.effort for each in group.observations) for group in (a, b)):
        compared["agent"] = {name: asdict(_effort_change(a, b, name)) for name in Effort._fields}
    return compared


def _effort_change(a: Group, b: Group, name: str) -> Estimate:
    def values(group: Group) -> Outcomes:
        by_question = defaultdict(list)
        for each in group.observations:
            if (value := getattr(each.effort, name, None)) is not None:
                by_question[each.question].append(value)
        return by_question

    return paired(values(a), values(b), 1.0 if name in SHARES else math.inf)


def _differs_in(a: GroupKey, b: GroupKey, keys: set[GroupKey]) -> str | None:
    differing = {field for field in GroupKey._fields if getattr(a, field) != getattr(b, field)}
    if "judge" in differing:
        differing.discard("prompt_version")
    if "method" in differing:  # a method may bring its own judge
        differing.discard("judge")
    if differing & {"model", "run"}:  # stored responses may not say how they were asked
        unsaid = ("table_format", "prompt_style")
        differing -= {field for field in unsaid if None in (getattr(a, field), getattr(b, field))}
    if len(differing) > 1 and not {a._replace(run=b.run), b._replace(run=a.run)} & keys - {a, b}:
        differing.discard("run")  # neither has a counterpart in the other's run
    return differing.pop() if len(differing) == 1 and "dataset" not in differing else None


def _change(a: Group, b: Group, outcome: Callable[[Observation], Outcome]) -> Estimate:
    """The value is from complete outcomes, and the interval allows for the undecided ones."""
    value = paired(outcomes(a, outcome), outcomes(b, outcome)).value
    if value is None:
        return Estimate()
    least = paired(outcomes(a, outcome, undecided=True), outcomes(b, outcome, undecided=False))
    most = paired(outcomes(a, outcome, undecided=False), outcomes(b, outcome, undecided=True))
    return Estimate(value, min(least.low or 0, value), max(most.high or 0, value))


def outcomes(
    group: Group, outcome: Callable[[Observation], Outcome], undecided: bool | None = None
) -> Outcomes:
    """Each question's outcomes. Undecided ones count as `undecided`, or else are left out."""
    by_question: dict[Question, list[float]] = defaultdict(list)
    for each in group.observations:
        counted = outcome(each)
        if counted and (counted.is_complete or undecided is not None):
            is_hit = counted.is_hit or (not counted.is_complete and bool(undecided))
            by_question[each.question].append(is_hit)
    return by_question


def paired(first: Outcomes, second: Outcomes, bound: float = 1.0) -> Estimate:
    """The mean of `second` minus `first` over the questions that both have."""
    by_table: dict[str, list[float]] = defaultdict(list)
    for question, before in first.items():
        if question in second:
            by_table[question[0]].append(fmean(second[question]) - fmean(before))
    return mean_difference(by_table, bound)
