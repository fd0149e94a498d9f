"""A judge's figures, with bootstrap intervals over tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dre.evaluation.bootstrap import Array, bootstrap
from dre.evaluation.intervals import Estimate, wilson

FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "false_alarms": "False-positive rate",
    "f1": "F1",
    "balanced_f1": "F1, balanced",
    "auroc": "AUROC",
    "kind_accuracy": "Kind",
}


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
    estimates = bootstrap(lambda weights: _values(known, tables, weights), int(tables.max()) + 1)
    for name, size in _table_counts(known).items():
        value = estimates[name].value
        if value is not None and value in (0, 1):  # every resample gives the same value
            estimates[name] = Estimate(value, *wilson(value, size))
    return counts | {name: asdict(estimate) for name, estimate in estimates.items()}


def _table_counts(known: list[Outcome]) -> dict[str, int]:
    """The tables that each figure rests on. A recall of 100% on two tables shows little."""
    faulty = len({o.table for o in known if o.has_dre})
    clean = len({o.table for o in known if not o.has_dre})
    return {
        "precision": len({o.table for o in known if o.is_flagged}),
        "recall": faulty,
        "false_alarms": clean,
        "f1": len({o.table for o in known if o.has_dre or o.is_flagged}),
        "balanced_f1": min(faulty, clean),
        "auroc": min(faulty, clean),
        "kind_accuracy": len({o.table for o in known if o.has_right_kind is not None}),
    }


def _values(known: list[Outcome], tables: NDArray[np.intp], weights: Array) -> dict[str, Array]:
    def total(marks: list[bool]) -> Array:
        return np.asarray(weights @ np.bincount(tables, marks, weights.shape[1]))

    faulty, clean = total([o.has_dre for o in known]), total([not o.has_dre for o in known])
    true_positives = total([bool(o.has_dre and o.is_flagged) for o in known])
    false_positives = total([bool(o.is_flagged and not o.has_dre) for o in known])
    recall, fpr = true_positives / faulty, false_positives / clean
    named = total([o.has_right_kind is not None for o in known])

    _, ranks = np.unique([outcome.score for outcome in known], return_inverse=True)
    is_faulty = np.array([outcome.has_dre for outcome in known])
    ordered_pairs = np.empty(len(weights))
    for at, row in enumerate(weights):
        high, low = (np.bincount(ranks, row[tables] * side) for side in (is_faulty, ~is_faulty))
        ordered_pairs[at] = high @ (low.cumsum() - low / 2)  # a tie counts half
    return {
        "precision": true_positives / (true_positives + false_positives),
        "recall": recall,
        "false_alarms": fpr,
        "f1": 2 * true_positives / (true_positives + false_positives + faulty),
        "balanced_f1": 2 * recall / (1 + recall + fpr),
        "auroc": ordered_pairs / (faulty * clean),
        "kind_accuracy": total([bool(o.has_right_kind) for o in known]) / named,
    }
