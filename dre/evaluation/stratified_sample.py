"""Draw a random sample for a strong judge to label, stratified by the first judge's score."""

import math
import random
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from dre.evaluation.observations import Observation

_MAX_PARTS = 3  # of the flagged responses, and of the others
_LABELS_PER_PART = 15  # fewer would leave a stratum's variance unknown


def draw_sample(observations: Sequence[Observation], size: int) -> None:
    """Set each response's `stratum`, and `is_sampled` on `size` of them, the same on every run.

    The allocation is Neyman's: a stratum gets more where its scores are less certain.
    """
    responses = [each for each in observations if each.has_text]
    strata = _strata(responses, size) if size >= 4 else [responses]
    weights = [len(stratum) * _expected_sd(stratum) for stratum in strata if stratum]
    counts = [min(2, len(stratum)) for stratum in strata]
    for _ in range(min(size, len(responses)) - sum(counts)):
        unfilled = (at for at, stratum in enumerate(strata) if counts[at] < len(stratum))
        counts[max(unfilled, key=lambda at: weights[at] / (counts[at] + 0.5))] += 1
    for number, stratum in enumerate(strata):
        for each in stratum:
            each.stratum = number
    random.Random(0).shuffle(responses)
    for each in responses:
        each.is_sampled = counts[each.stratum or 0] > 0
        counts[each.stratum or 0] -= 1


def _strata(responses: list[Observation], size: int) -> list[list[Observation]]:
    strata = []
    for is_flagged in (False, True):
        side = [each for each in responses if each.is_flagged == is_flagged]
        if side:
            side.sort(key=lambda each: each.score or 0)
            parts = size * len(side) // (len(responses) * _LABELS_PER_PART)
            parts = min(max(parts, 1), _MAX_PARTS, len(side))
            cuts = [len(side) * part // parts for part in range(parts + 1)]
            strata += [side[start:end] for start, end in pairwise(cuts)]
    return strata


def _expected_sd(stratum: list[Observation]) -> float:
    # Scores are trusted only so far, so that no stratum is starved of labels.
    chance = fmean(each.is_flagged if each.score is None else each.score for each in stratum)
    chance = min(max(chance, 0.1), 0.9)
    return math.sqrt(chance * (1 - chance))
