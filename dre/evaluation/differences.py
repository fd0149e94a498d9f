"""Paired differences between groups that answered the same questions."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations
from statistics import fmean
from typing import Any

from dre.evaluation.intervals import Estimate, t_quantile
from dre.evaluation.metrics import GROUPED_BY, Outcomes, Scores

COMPARED = {"accuracy": "Accuracy", "dre_rate": "DRE rate"}


def differences(scores: Scores) -> Iterator[dict[str, Any]]:
    """`b` minus `a`, for each two groups that differ in one thing, other than the dataset."""
    for (first_key, first), (second_key, second) in combinations(scores.groups.items(), 2):
        a, b = (dict(zip(GROUPED_BY, key, strict=True)) for key in (first_key, second_key))
        differing = [field for field in GROUPED_BY if a[field] != b[field]]
        if differing == ["method", "judge"]:  # a method may bring its own judge
            differing.pop()
        shared = max(len(first.outcomes[m].keys() & second.outcomes[m].keys()) for m in COMPARED)
        if len(differing) == 1 and differing != ["dataset"] and shared:
            rates = {m: asdict(paired(first.outcomes[m], second.outcomes[m])) for m in COMPARED}
            yield {"differs_in": differing[0], "a": a, "b": b, "questions": shared, **rates}


def paired(first: Outcomes, second: Outcomes) -> Estimate:
    by_table: dict[str, list[float]] = defaultdict(list)
    for question, outcomes in first.items():
        if question in second:
            by_table[question[0]].append(fmean(second[question]) - fmean(outcomes))
    size, tables = sum(map(len, by_table.values())), len(by_table)
    if not size:
        return Estimate()
    value = sum(map(sum, by_table.values())) / size
    if tables == 1:
        return Estimate(value, -1.0, 1.0)
    squares = sum((sum(gaps) - value * len(gaps)) ** 2 for gaps in by_table.values())
    # One more disagreement than was seen, so that agreeing on a few questions proves little.
    error = math.sqrt(tables / (tables - 1) * squares + 1) / size
    half = t_quantile(tables - 1) * error
    return Estimate(value, max(value - half, -1.0), min(value + half, 1.0))
