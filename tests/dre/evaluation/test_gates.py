import pytest

from tests.dre.evaluation.samples import judged, response, run
from tests.support import dre, dre_json, write_jsonl


@pytest.fixture
def gate(tmp_path):
    def check(records, *flags, baseline=None, expect):
        if baseline:
            flags = *flags, "--baseline", write_jsonl(tmp_path / "base.jsonl", baseline)
        done = dre("score", write_jsonl(tmp_path / "new.jsonl", records), *flags, expect=expect)
        return done.stdout + done.stderr

    return check


@pytest.mark.parametrize(
    ("limit", "code"), [("0.2", 0), ("20%", 0), ("0.19", 1), ("0", 1), ("20", 2)]
)
def test_fail_above_goes_by_the_share_flagged(gate, limit, code):
    said = gate(run(4, 20), "--fail-above", limit, expect=code)
    assert ["Passed: m: 20.0% flagged", "FAILED: m: 20.0% flagged", "such as 0.05"][code] in said


def test_one_bad_group_fails_the_gate_and_json_stays_whole(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", run(0, 90) + run(5, 10, model="b"))
    verdict = dre_json("score", source, "--fail-above", 0.1, expect=1)["gate"]
    assert not verdict["passed"]
    assert [(x["group"]["model"], x["passed"]) for x in verdict["checks"]] == [
        ("m", True),
        ("b", False),
    ]


def test_a_broken_judge_or_model_cannot_pass(gate):
    unjudged = [judged(n, response(gap=n > 0)) for n in range(20)]
    assert "19 with no verdict count as flagged" in gate(unjudged, "--fail-above", 0.5, expect=1)
    gate(unjudged, baseline=run(0, 20), expect=1)
    empty = [judged(0, {"text": "", "status": "unknown"})]
    assert "every response is empty" in gate(empty, "--fail-above", 0.5, expect=1)
    assert "dre annotate" in gate([judged(0, "Tern", judge=None)], "--fail-above", 0.5, expect=2)


@pytest.mark.parametrize(("flagged", "code"), [(0, 0), (20, 0), (22, 0), (35, 1)])
def test_a_baseline_fails_only_a_rise_that_the_interval_shows(gate, flagged, code):
    said = gate(run(flagged, 100, model="new"), baseline=run(20, 100), expect=code)
    assert f"changed by {flagged - 20:.1f} [" in said


def test_each_model_is_held_to_its_own_baseline(gate):
    baseline = run(0, 50, model="a") + run(25, 50, model="b")
    gate(run(25, 50, model="b"), baseline=baseline, expect=0)
    gate(run(25, 50, model="a"), baseline=baseline, expect=1)
    assert "several models" in gate(run(25, 50, model="c"), baseline=baseline, expect=2)


def test_a_baseline_that_cannot_be_compared_is_refused(gate):
    assert "shares no question" in gate(run(0, 5), baseline=run(0, 9)[5:], expect=2)
    assert "another judge" in gate(run(0, 5), baseline=run(0, 5, prompt_version="old"), expect=2)


def test_a_least_coverage_stops_a_model_that_shows_no_work(gate):
    def checked(count):
        return [judged(0, response(coverage={"values": count * 2, "checked": count}))]

    gate(checked(3), "--fail-above", 0, "--min-coverage", "50%", expect=0)
    assert "0.0% of values" in gate(checked(0), "--fail-above", 0, "--min-coverage", 0.1, expect=1)
    assert "does not say" in gate(run(0, 1, judge="other"), "--min-coverage", 0.1, expect=2)
