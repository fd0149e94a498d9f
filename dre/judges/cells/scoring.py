"""From candidates to findings: each check's trees, a calibration on real labels, a threshold."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate
from pathlib import Path

import numpy as np

from dre.judges.cells.candidates import Candidate
from dre.judges.cells.trees import Trees

WEIGHTS = Path(str(files(__package__) / "verifier.npz"))
LEARNED = {"values": 0.0, "lists": 0.6, "claims": 0.2}  # each check's offset, in logits
_SHORT = 90  # characters of the response so far
_SUBJECT_LEAD = 0.02  # by which a subject must be likelier to be wrong than what is said of it
_CONFLICT = 200  # characters; errors this close may be one


class Verifier:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._trees = {check: Trees(weights, check) for check in LEARNED}
        self._calibration = weights["calibration"].tolist()
        self._segments = weights["segments"].tolist()
        self.threshold = float(weights["threshold"])

    def score(self, candidates: Mapping[str, Sequence[Candidate]], length: int) -> None:
        """Set the score of each of a segment's candidates: the chance that it is a real error."""
        learned = {check: [c for c in candidates[check] if c.features] for check in LEARNED}
        logits = [
            (check, candidate.start, logit)
            for check, found in learned.items()
            if found
            for candidate, logit in zip(
                found, self._trees[check].logits([c.features for c in found]), strict=True
            )
        ]
        ordered = (candidate for found in learned.values() for candidate in found)
        for candidate, each in zip(ordered, evidence(logits, length), strict=True):
            candidate.score = _logistic(self._calibration, each)

    def segment_score(self, strongest: float, values: int) -> float:
        """Beside its strongest candidate, a segment may hold an error that no check sees."""
        intercept, *slopes = self._segments
        logit = float(np.dot(slopes, segment_features(strongest, values)))
        return round(_logistic((intercept, 1), logit), 3)


def segment_features(strongest: float, values: int) -> list[float]:
    return [math.log((strongest + 0.03) / (1.01 - strongest)), math.log1p(values)]


@cache
def shipped_verifier() -> Verifier:
    return Verifier(dict(np.load(WEIGHTS, allow_pickle=False)))


def evidence(logits: Sequence[tuple[str, int, float]], length: int) -> list[float]:
    """Adjust the logits of one segment's candidates, each given with its check and its start.

    Errors cluster, so other likely ones nearby add to a candidate. A response of one short
    sentence has few chances of a false alarm. The constants were chosen out of fold.
    """
    likely = sorted((start, _logistic((0, 1), logit)) for _, start, logit in logits if logit > -3.4)
    starts, sums = [start for start, _ in likely], [0, *accumulate(p for _, p in likely)]

    def within(start: int, reach: int) -> float:
        return sums[bisect_right(starts, start + reach)] - sums[bisect_left(starts, start - reach)]

    return [
        logit
        + LEARNED[check]
        + 1.2 * (length < _SHORT)
        + 1.3 * math.log1p(max(within(at, 1200) - within(at, 60), 0))
        for check, at, logit in logits
    ]


def _logistic(line: Sequence[float], value: float) -> float:
    intercept, slope = line
    return 1 / (1 + math.exp(-intercept - slope * value))


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """One finding for each error, in the order of the text.

    A wrong name makes the values beside it look wrong too, and a wrong value its list look short.
    """
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: each.start):
        twins = [each for each in kept[-8:] if _are_one(each, candidate)]
        if all(_outranks(candidate, each) for each in twins):
            kept[-8:] = [each for each in kept[-8:] if all(each is not twin for twin in twins)]
            kept.append(candidate)
    return kept


def _outranks(later: Candidate, earlier: Candidate) -> bool:
    """In "Tern has 9 wins" either could be wrong, and the plain reading blames the number."""
    return (not later.features, later.score + _SUBJECT_LEAD) > (not earlier.features, earlier.score)


def _are_one(first: Candidate, second: Candidate) -> bool:
    if second.start - first.end > _CONFLICT:
        return False
    rows, other_rows = ({row for row, _ in each.cells} for each in (first, second))
    if second.start < first.end:
        return (
            first.type in (second.type, "false_absence")
            or second.type == "false_absence"
            or not rows.isdisjoint(other_rows)
        )
    if first.source is None or second.source is None:
        return False
    # Each points at the other's row, or column. In one row or column, they are two errors.
    (meant,), (other,) = first.cells, second.cells
    return any(
        (first.source[axis], second.source[axis]) == (other[axis], meant[axis])
        and meant[0] != other[0]
        and meant[1] != other[1]
        for axis in (0, 1)
    )
