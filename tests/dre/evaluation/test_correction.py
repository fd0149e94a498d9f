import random

import pytest

from dre.evaluation.differences import paired
from tests.simulation import coverage
from tests.support import CREWS, dre, dre_json, record, write_jsonl


@pytest.mark.parametrize(
    ("recall", "false_alarms", "labels"), [(0.4, 0.05, 100), (0.95, 0.1, 100), (0.7, 0.02, 300)]
)
def test_corrected_intervals_cover_and_uncorrected_ones_do_not(recall, false_alarms, labels):
    corrected, uncorrected = coverage(recall, false_alarms, labels, studies=1000)
    assert 0.93 <= corrected <= 0.97
    assert uncorrected < 0.5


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


def test_labels_correct_each_generator_on_its_own(tmp_path):
    def line(model, n, **response):
        table = CREWS | {"header": [str(n)]}
        return record(model=model, table=table) | {"responses": [{"text": "t", **response}]}

    # The judge flags a quarter of a's responses; the labels say that half have a DRE.
    judged = [line(m, n, status="clean" if n % 4 else "dre") for m in "ab" for n in range(80)]
    labels = [line("a", n, label={"by": "people", "dre": n % 2 == 0}) for n in range(40)]
    source = write_jsonl(tmp_path / "in.jsonl", judged)
    a, b = dre_json("score", source, "--labels", write_jsonl(tmp_path / "l.jsonl", labels))[
        "groups"
    ]
    assert (a["labels"], a["dre_rate"]["value"]) == (40, 0.25)
    assert a["dre_rate_corrected"]["value"] == pytest.approx(0.5)
    assert "dre_rate_corrected" not in b
    again = write_jsonl(tmp_path / "again.jsonl", [each | {"judge": "other"} for each in judged])
    groups = dre_json("score", source, again, "--labels", tmp_path / "l.jsonl")["groups"]
    assert [group.get("labels") for group in groups] == [40, None, 40, None]

    write_jsonl(tmp_path / "l.jsonl", [line("c", 0, label={"dre": True})])
    assert (
        "match no response"
        in dre("score", source, "--labels", tmp_path / "l.jsonl", expect=2).stderr
    )
