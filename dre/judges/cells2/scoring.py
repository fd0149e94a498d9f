"""From candidates to findings: each check's trees, a calibration on real labels, a threshold."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from dre.judges.cells2.candidates import Candidate
from dre.judges.cells2.trees import Trees

WEIGHTS = Path(str(files(__package__) / "verifier.npz"))
LEARNED = ("values", "lists", "claims")
_CONFLICT = 200  # characters; errors this close may be one


class Verifier:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._trees = {check: Trees(weights, check) for check in LEARNED}
        self._calibration = weights["calibration"]
        self._unseen = weights["unseen"].tolist()
        self.threshold = float(weights["threshold"])

    def score(self, candidates: Mapping[str, Sequence[Candidate]]) -> None:
        """Set the score of each of a segment's candidates: the chance that it is a real error."""
        learned = {check: [c for c in candidates[check] if c.features] for check in LEARNED}
        raw = [
            (check, candidate.start, score)
            for check, found in learned.items()
            if found
            for candidate, score in zip(
                found, self._trees[check].probabilities([c.features for c in found]), strict=True
            )
        ]
        if raw:
            scores = 1 / (1 + np.exp(-calibration_inputs(raw) @ self._calibration))
            ordered = (candidate for found in learned.values() for candidate in found)
            for candidate, score in zip(ordered, scores.tolist(), strict=True):
                candidate.score = score

    def segment_score(self, strongest: float, values: int) -> float:
        """Beside its strongest candidate, a segment may hold an error that no check sees."""
        base, slope = self._unseen
        unseen = 1 / (1 + math.exp(-base - slope * math.log1p(values)))
        return round(1 - (1 - strongest) * (1 - unseen), 3)


@cache
def shipped_verifier() -> Verifier:
    return Verifier(dict(np.load(WEIGHTS, allow_pickle=False)))


def calibration_inputs(raw: Sequence[tuple[str, int, float]]) -> np.ndarray:
    """For each candidate's check, start and raw score. Errors come in company, so its rivals count."""
    inputs = np.zeros((len(raw), 2 * len(LEARNED) + 1))
    leaders = sorted(raw, key=lambda each: -each[2])[:12]
    for at, (check, start, score) in enumerate(raw):
        column = 2 * LEARNED.index(check)
        inputs[at, column : column + 2] = 1, math.log((score + 1e-4) / (1 - score + 1e-4))
        others = (s for c, other, s in leaders if c != check or abs(other - start) > 40)
        inputs[at, -1] = next(others, 0)
    return inputs


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """One finding for each error, in the order of the text.

    A wrong name makes the values beside it look wrong too, and a wrong value its list look short.
    """
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: each.start):
        twins = [each for each in kept[-8:] if _are_one(each, candidate)]
        if all(each.score < candidate.score for each in twins):
            kept[-8:] = [each for each in kept[-8:] if all(each is not twin for twin in twins)]
            kept.append(candidate)
    return kept


def _are_one(first: Candidate, second: Candidate) -> bool:
    if second.start - first.end > _CONFLICT:
        return False
    rows, other_rows = ({row for row, _ in each.cells} for each in (first, second))
    if second.start < first.end:
        return first.type == second.type or not rows.isdisjoint(other_rows)
    return first.source in other_rows and second.source in rows and first.is_name != second.is_name
