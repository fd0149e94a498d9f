import json
import random
from importlib.resources import files

import pytest

from dre import score
from dre.evaluation.correction import prediction_powered, stratified
from dre.evaluation.judge_errors import MEASUREMENTS, evidence_in, measured_errors
from dre.evaluation.observations import Observation
from dre.evaluation.outcomes import Counted, flagged, proportion
from dre.evaluation.stratified_sample import draw_sample
from dre.judges.cells import CellsJudge
from scripts.quality.rates import spread
from tests.dre.evaluation.samples import judged, response, run
from tests.fake_server import prompt_of, verdict
from tests.simulation import coverage, study
from tests.support import dre, dre_json, write_jsonl


def with_labels(responses, truths, rng):
    for at in rng.sample(range(len(responses)), 100):
        responses[at].label = truths[at]
    return prediction_powered(responses)


def with_a_strong_judge(responses, truths, _rng):
    draw_sample(responses, 100)
    for each, truth in zip(responses, truths, strict=True):
        each.label = truth if each.is_sampled else None
    return stratified(responses)


def with_labels_alone(responses, truths, rng):
    with_labels(responses, truths, rng)
    sample = [each for each in responses if each.label is not None]
    return proportion(sample, lambda each: Counted(each.label)).estimate()


@pytest.mark.parametrize("estimator", [with_labels, with_a_strong_judge])
@pytest.mark.parametrize("judge", [(0.4, 0.05), (0.95, 0.1)])
def test_corrected_intervals_cover(estimator, judge):
    assert 0.92 <= coverage(estimator, *judge)[0] <= 0.985


def test_uncorrected_intervals_do_not_cover():
    assert coverage(lambda x, *_: proportion(x, flagged).estimate(), 0.4, 0.05, 50)[0] < 0.3


def test_a_good_judge_narrows_the_interval_of_a_sample():
    ours, plain = (coverage(x, 0.8, 0.03, 30)[1] for x in (with_a_strong_judge, with_labels_alone))
    assert ours < 0.85 * plain


def test_with_no_labels_the_interval_holds_for_generators_like_the_measured_ones():
    errors, rng, held = measured_errors("cells", CellsJudge().version), random.Random(0), 0

    def draw(spread):
        concentration = spread.mean * (1 - spread.mean) / spread.sd**2 - 1
        return rng.betavariate(spread.mean * concentration, (1 - spread.mean) * concentration)

    for _ in range(200):
        rate = min(max(draw(errors.dre_rate), 0.01), 0.99)
        judge = draw(errors.recall), draw(errors.false_positive_rate)
        responses, truths = study(rng, *judge, rate, tables=60)
        estimate = errors.correct(responses)
        held += estimate.low <= sum(truths) / len(truths) <= estimate.high
    assert 0.87 <= held / 200 <= 0.98


def test_this_version_of_cells_has_been_measured():
    measured = json.loads((files("dre.evaluation") / MEASUREMENTS).read_bytes())
    assert CellsJudge().version in measured["cells"], "run scripts/quality/rates.py --write"


def corrected(records):
    return score(records).groups[0].get("dre_rate_corrected")


def test_more_responses_do_not_narrow_away_the_judges_error():
    (group,) = score(run(400, 2000)).groups
    rate, share = group["dre_rate_corrected"], group["dre_rate"]
    assert (share["value"], group["corrected_by"]) == (0.2, "measured_errors")
    assert rate["high"] - rate["low"] > 4 * (share["high"] - share["low"])
    assert rate["low"] < 0.2 < rate["value"] < rate["high"]


def test_the_ends_of_the_scale_can_be_reached():
    assert corrected(run(0, 200))["low"] == 0
    assert corrected(run(0, 200))["high"] < 0.1
    assert corrected(run(200, 200))["high"] == 1
    assert corrected(run(200, 200))["low"] > 0.8


def test_unchecked_responses_are_no_evidence_of_a_low_rate():
    unchecked = [judged(n, response(coverage={"values": 5, "checked": 0})) for n in range(300)]
    assert corrected(unchecked) == {"value": 0, "low": 0, "high": 1}
    assert corrected(unchecked + run(0, 5))["high"] > 0.25


@pytest.mark.parametrize("fields", [{"judge": "openai:big"}, {"method": "vote"}])
def test_the_measured_errors_are_not_used_where_they_do_not_apply(fields):
    assert corrected(run(5, 20, **fields)) is None


def labelled(records, is_faulty, **label):
    return [
        each | {"responses": [each["responses"][0] | {"label": {"dre": is_faulty(n), **label}}]}
        for n, each in enumerate(records)
    ]


def test_labels_correct_each_generator_on_its_own(tmp_path):
    # The judge flags a quarter of a's responses; the labels say that half have a DRE.
    records = [
        judged(n, response("clean" if n % 4 else "dre"), model=m) for m in "ab" for n in range(80)
    ]
    labels = write_jsonl(tmp_path / "l.jsonl", labelled(records[:40], lambda n: n % 2 == 0))
    a, b = score(records, labels=labels).groups
    assert (a["labels"], a["corrected_by"], a["dre_rate"]["value"]) == (40, "labels", 0.25)
    assert a["dre_rate_corrected"]["value"] == pytest.approx(0.5)
    assert b["corrected_by"] == "measured_errors"
    again = [each | {"judge": "other"} for each in records]
    groups = score(records + again, labels=labels).groups
    assert [group.get("labels") for group in groups] == [40, None, 40, None]


def test_labels_on_chosen_responses_stay_out_of_the_sample(tmp_path):
    records, labels = run(0, 40), tmp_path / "l.jsonl"
    source = write_jsonl(tmp_path / "in.jsonl", records)
    chosen = labelled(records[:20], lambda _: True, random=False)
    write_jsonl(labels, chosen + labelled(records[20:], lambda _: False))
    (group,) = dre_json("score", source, "--labels", labels)["groups"]
    assert (group["labels"], group["dre_rate_corrected"]["value"]) == (20, 0)
    for lines, message in [
        (chosen, "only a random sample"),
        (labelled(run(0, 2, model="other"), bool), "match no response"),
    ]:
        assert (
            message in dre("score", source, "--labels", write_jsonl(labels, lines), expect=2).stderr
        )


@pytest.fixture
def half_faulty(server, tmp_path):
    """Of 200 responses, 100 are faulty, and 50 of those are flagged. The server knows which."""
    records = [
        judged(n, response("dre" if n < 50 else "clean", f"{n} {'wrong' if n < 100 else 'right'}"))
        for n in range(200)
    ]
    finding = {"kind": "incorrect_citation", "quote": "wrong", "cells": [], "reason": "r"}
    server.script = lambda body: verdict(*[finding] * (" wrong" in prompt_of(body)[-60:]))
    return write_jsonl(tmp_path / "in.jsonl", records)


def test_a_strong_judge_labels_a_sample_once(server, half_faulty):
    command = "score", half_faulty, "--correct-with", server.model, "--sample", 60
    document = dre_json(*command)
    (group,) = document["groups"]
    rate = group["dre_rate_corrected"]
    assert (group["labels"], group["corrected_by"], len(server.bodies)) == (60, "strong_judge", 60)
    assert group["dre_rate"]["value"] == 0.25 < rate["low"] < 0.5 < rate["high"] < 0.7
    assert (dre_json(*command), len(server.bodies)) == (document, 60)
    shown = dre(*command)
    assert f"sample that {server.model} labelled" in " ".join(shown.stdout.split())
    assert "0 calls, 60 cached" in shown.stderr


def test_a_sample_larger_than_the_group_gives_the_strong_judges_own_rate(server, half_faulty):
    (group,) = score(half_faulty, correct_with=server.model, sample=999).groups
    assert (group["labels"], group["dre_rate_corrected"]["value"]) == (200, pytest.approx(0.5))


def test_the_interval_allows_for_labels_that_failed(server, half_faulty):
    server.script = lambda body: (500, {}) if " wrong" in prompt_of(body)[-60:] else verdict()
    flags = "--correct-with", server.model, "--sample", 40, "--retries", 0
    document = dre_json("score", half_faulty, *flags, expect=3)
    assert document["strong_judge"]["failed"] + document["groups"][0]["labels"] == 40
    assert document["groups"][0]["dre_rate_corrected"]["high"] > 0.5


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--correct-with", "cells"], "cannot correct"), (["--sample", 9], "needs a judge")],
)
def test_a_correction_that_could_not_work_is_refused(half_faulty, flags, message):
    assert message in dre("score", half_faulty, *flags, expect=2).stderr


def test_the_measured_spread_is_that_of_the_generators_and_not_of_their_samples():
    rng = random.Random(0)
    for deviation, most in [(0, 0.05), (0.15, 0.18)]:
        rates = [rng.gauss(0.5, deviation) for _ in range(60)]
        fitted = spread([(sum(rng.random() < rate for _ in range(40)), 40) for rate in rates])
        assert fitted.mean == pytest.approx(0.5, abs=0.05)
        assert 0.8 * deviation < fitted.sd < most


@pytest.mark.parametrize(("unchecked", "kept"), [(0, 0), (6, 6), (100, 8)])
def test_unchecked_responses_are_evidence_up_to_a_ratio(unchecked, kept):
    shares = [0.5, 1] + [0] * unchecked
    observations = [Observation(("t", n), "judged", False, checked=c) for n, c in enumerate(shares)]
    assert len(evidence_in(observations, 4)) == 2 + kept
