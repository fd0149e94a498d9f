import random

import pytest

from dre import score
from dre.evaluation.differences import paired
from dre.report.wording import dre_verdict
from tests.dre.evaluation.samples import judged, response, run
from tests.support import write_jsonl


def test_paired_intervals_cover():
    rng, covered = random.Random(0), 0
    for _ in range(1000):
        first, second = {}, {}
        for table in range(40):
            ease, gain = rng.uniform(0.1, 0.7), rng.uniform(0, 0.2)
            for question in range(4):
                luck = rng.random()
                first[str(table), question] = [luck < ease]
                second[str(table), question] = [(luck if question else rng.random()) < ease + gain]
        estimate = paired(first, second)
        covered += estimate.low <= 0.1 <= estimate.high
    assert 930 <= covered <= 975


@pytest.mark.parametrize(
    ("flagged", "judge", "words"),
    [
        (41, "cells", "could be chance"),
        (70, "cells", "could be the judge's error"),
        (360, "cells", "a real rise"),
        (360, "unmeasured", "could be the judge's error"),
    ],
)
def test_a_difference_is_real_only_if_the_judges_error_cannot_explain_it(flagged, judge, words):
    records = run(40, 400, judge=judge) + run(flagged, 400, model="b", judge=judge)
    (difference,) = score(records, compare=True)["differences"]
    assert difference["dre_rate"]["value"] == pytest.approx((flagged - 40) / 400)
    assert (dre_verdict(difference), difference["real"]["dre_rate"]) == (words, "real" in words)


def test_many_samples_of_one_question_show_no_real_difference():
    records = [judged(0, *[response(x)] * 50, model=x) for x in ("clean", "dre")]
    assert not score(records, compare=True)["differences"][0]["real"]["dre_rate"]


def test_labels_can_show_a_difference_that_the_judge_alone_cannot(tmp_path):
    records = run(20, 200) + run(50, 200, model="b")
    for each in records:
        each["responses"][0]["label"] = {"dre": each["responses"][0]["status"] == "dre"}
    labels = write_jsonl(tmp_path / "labels.jsonl", records)
    assert not score(records, compare=True)["differences"][0]["real"]["dre_rate"]
    assert score(records, compare=True, labels=labels)["differences"][0]["real"]["dre_rate"]


def test_unjudged_responses_cannot_make_a_difference():
    gaps = [
        judged(n, response("dre" if n < 20 else "clean", gap=n >= 10), model="b")
        for n in range(100)
    ]
    (difference,) = score(run(20, 100) + gaps, compare=True)["differences"]
    assert difference["dre_rate"]["value"] == 0
    assert difference["dre_rate"]["low"] < 0 < 0.8 < difference["dre_rate"]["high"]


def test_each_run_is_compared_with_its_own_counterpart():
    records = [x for model in "ab" for name in "12" for x in run(1, 4, model=model, run=name)]
    pairs = [
        "".join(each[side][field] for side in "ab" for field in ("model", "run"))
        for each in score(records, compare=True)["differences"]
    ]
    assert pairs == ["a1a2", "a1b1", "a2b2", "b1b2"]
