import random

import numpy as np
import pytest

from dre.evaluation.bootstrap import bootstrap
from dre.evaluation.intervals import Estimate, Proportion, independent_difference, wilson


def estimate(pairs):
    proportion = Proportion()
    for cluster, hit in pairs:
        proportion.add(cluster, hit)
    return proportion.estimate()


def test_independent_responses_get_wilsons_interval():
    rate = estimate((n, n < 20) for n in range(100))
    assert (rate.low, rate.high) == pytest.approx((0.1334, 0.2888), abs=1e-4)


def test_intervals_cover_when_responses_share_a_table():
    rng, covered, covered_if_ignored = random.Random(0), 0, 0
    for _ in range(600):
        rates = [rng.betavariate(1, 3) for _ in range(30)]
        pairs = [(t, rng.random() < rate) for t, rate in enumerate(rates) for _ in range(12)]
        clustered, naive = estimate(pairs), estimate(enumerate(hit for _, hit in pairs))
        covered += clustered.low <= 0.25 <= clustered.high
        covered_if_ignored += naive.low <= 0.25 <= naive.high
    assert 0.93 <= covered / 600 <= 0.97
    assert covered_if_ignored / 600 < 0.85


def test_a_difference_of_independent_rates_is_newcombes():
    first, second = Estimate(48 / 80, *wilson(48 / 80, 80)), Estimate(56 / 70, *wilson(56 / 70, 70))
    change = independent_difference(first, second)
    assert (change.value, change.low, change.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_the_bootstrap_of_a_mean_agrees_with_the_normal_interval():
    hits = (np.arange(400) < 100).astype(float)
    estimates = bootstrap(
        lambda weights: {"mean": weights @ hits / 400, "none": weights @ hits * 0 / 0}, 400
    )
    mean = estimates["mean"]
    assert (mean.value, mean.low, mean.high) == pytest.approx((0.25, 0.2076, 0.2924), abs=0.006)
    assert estimates["none"] == Estimate()
