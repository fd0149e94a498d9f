"""Simulated studies with a known DRE rate, for checking how often intervals cover it."""

import random

from dre.evaluation.correction import CorrectedRate
from dre.evaluation.intervals import Proportion

TRUE_RATE = 0.25


def coverage(recall, false_alarms, labels, studies, tables=150, per_table=6):
    """The shares of corrected and of uncorrected intervals that hold the true rate."""
    rng, covered = random.Random(0), [0, 0]
    for _ in range(studies):
        estimators = corrected, plain = CorrectedRate(), Proportion()
        labelled = set(rng.sample(range(tables * per_table), labels))
        for table in range(tables):
            rate = rng.betavariate(1, 3)
            for number in range(table * per_table, (table + 1) * per_table):
                has_dre = rng.random() < rate
                is_flagged = rng.random() < (recall if has_dre else false_alarms)
                corrected.add(str(table), is_flagged, has_dre if number in labelled else None)
                plain.add(str(table), is_flagged)
        for at, estimator in enumerate(estimators):
            estimate = estimator.estimate()
            covered[at] += estimate.low <= TRUE_RATE <= estimate.high
    return covered[0] / studies, covered[1] / studies
