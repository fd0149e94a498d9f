import random

import pytest

from dre import Record
from dre.evaluation.intervals import Proportion
from dre.evaluation.metrics import Scores
from tests.support import CREWS


def summary(*responses):
    fields = [{"text": "", "answer": ["a"], "correct": c, "status": s} for c, s in responses]
    return Scores([Record.model_validate({"table": CREWS, "responses": fields})]).summary()[0]


def test_the_four_metrics_leave_unknown_verdicts_out():
    group = summary(
        *[(True, "clean")] * 4,
        (True, "dre"),
        *[(False, "dre")] * 2,
        (False, "clean"),
        (False, "unknown"),
    )
    assert (group["n"], group["unknown"]) == (9, 1)
    assert group["accuracy"]["value"] == 5 / 9
    assert group["dre_rate"]["value"] == 3 / 8
    assert group["dre_in_incorrect"]["value"] == 2 / 3
    assert group["correct_in_dre"]["value"] == 1 / 3


def test_an_undefined_ratio_is_null():
    group = summary((True, "clean"))
    assert group["dre_in_incorrect"] == {"value": None, "low": None, "high": None}
    assert group["dre_rate"]["value"] == 0 < group["dre_rate"]["high"]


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
