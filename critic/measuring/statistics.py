"""A judge's figures, with bootstrap intervals over tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dre.evaluation.intervals import Estimate, wilson

FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "false_alarms": "False alarms",
    "f1": "F1",
    "balanced_f1": "F1, balanced",
    "auroc": "AUROC",
    "kind_accuracy": "Kind",
}
_RESAMPLES = 1000

_Array = NDArray[np.float64]


class Outcome(NamedTuple):
    table: str
    has_dre: bool
    is_flagged: bool | None  # None where the judge failed
    score: float
    has_right_kind: bool | None  # None unless both sides name a kind


def figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """`unknown` verdicts are counted, and left out of the figures."""
    known = [outcome for outcome in outcomes if outcome.is_flagged is not None]
    counts = {
        "n": len(outcomes),
        "faulty": sum(o.has_dre for o in outcomes),
        "unknown": len(outcomes) - len(known),
    }
    if not known:
        return counts | {name: asdict(Estimate()) for name in FIGURES}
    _, tables = np.unique([outcome.table for outcome in known], return_inverse=True)
    size = int(tables.max()) + 1
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    weights = np.vstack([np.ones(size), draws])  # the first row is the sample itself
    with np.errstate(divide="ignore", invalid="ignore"):
        values = _values(known, tables, weights)
    return counts | {name: asdict(_estimate(each, size)) for name, each in values.items()}


def _values(known: list[Outcome], tables: NDArray[np.intp], weights: _Array) -> dict[str, _Array]:
    def total(marks: list[bool]) -> _Array:
        return np.asarray(weights @ np.bincount(tables, marks, weights.shape[1]))

    faulty, clean = total([o.has_dre for o in known]), total([not o.has_dre for o in known])
    caught = total([bool(o.has_dre and o.is_flagged) for o in known])
    alarms = total([bool(o.is_flagged and not o.has_dre) for o in known])
    recall, false_alarms = caught / faulty, alarms / clean
    named = total([o.has_right_kind is not None for o in known])

    _, ranks = np.unique([outcome.score for outcome in known], return_inverse=True)
    is_faulty = np.array([outcome.has_dre for outcome in known])
    ordered_pairs = np.empty(len(weights))
    for at, row in enumerate(weights):
        high, low = (np.bincount(ranks, row[tables] * side) for side in (is_faulty, ~is_faulty))
        ordered_pairs[at] = high @ (low.cumsum() - low / 2)  # a tie counts half
    return {
        "precision": caught / (caught + alarms),
        "recall": recall,
        "false_alarms": false_alarms,
        "f1": 2 * caught / (caught + alarms + faulty),
        "balanced_f1": 2 * recall / (1 + recall + false_alarms),
        "auroc": ordered_pairs / (faulty * clean),
        "kind_accuracy": total([bool(o.has_right_kind) for o in known]) / named,
    }


def _estimate(values: _Array, tables: int) -> Estimate:
    if np.isnan(values[0]):
        return Estimate()
    if tables == 1 or values[0] in (0, 1):  # every resample would give the same
        return Estimate(float(values[0]), *wilson(float(values[0]), tables))
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return Estimate(float(values[0]), float(low), float(high))
