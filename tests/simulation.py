"""Simulated studies with a known DRE rate, for checking how often intervals cover it."""

import random

from dre.evaluation.observations import Observation

TRUE_RATE = 0.25


def study(rng, recall, false_positive_rate, rate=TRUE_RATE, tables=100, per_table=5):
    """Judged responses that share tables, and whether each truly has a DRE."""
    responses, truths = [], []
    for table in range(tables):
        chance = rng.betavariate(4 * rate, 4 * (1 - rate))
        for question in range(per_table):
            has_dre = rng.random() < chance
            is_flagged = rng.random() < (recall if has_dre else false_positive_rate)
            score = (is_flagged + rng.random() ** (1 if has_dre else 2)) / 2
            responses.append(Observation((str(table), question), "judged", is_flagged, score))
            truths.append(has_dre)
    return responses, truths


def coverage(estimator, recall, false_positive_rate, studies=300):
    """The share of intervals that hold the true rate, and their mean width.

    `estimator(responses, truths, rng)` gives one study's estimate.
    """
    rng = random.Random(0)
    estimates = [estimator(*study(rng, recall, false_positive_rate), rng) for _ in range(studies)]
    held = sum(each.low <= TRUE_RATE <= each.high for each in estimates)
    return held / studies, sum(each.high - each.low for each in estimates) / studies
