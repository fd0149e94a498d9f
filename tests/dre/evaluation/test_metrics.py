import pytest
from sklearn.metrics import f1_score

from dre import score
from tests.dre.evaluation.samples import judged, response, run


def summary(records):
    (group,) = score(records).groups
    return group


def one_each(responses):
    return summary([judged(number, each) for number, each in enumerate(responses)])


def test_the_four_metrics():
    group = one_each(
        [
            *[response("clean")] * 4,
            response("dre"),
            *[response("dre", "9")] * 2,
            response("clean", "9"),
            response("unknown", "9"),
        ]
    )
    assert (group["n"], group["unknown"], group["left_out"]) == (9, 1, 1)
    assert group["accuracy"]["value"] == 5 / 9
    assert group["dre_rate"]["value"] == 3 / 8
    assert group["dre_in_incorrect"]["value"] == 2 / 3
    assert group["correct_in_dre"]["value"] == 1 / 3


def test_an_undefined_ratio_is_null():
    group = one_each([response("clean")])
    assert group["dre_in_incorrect"] == {"value": None, "low": None, "high": None}
    assert group["dre_rate"]["value"] == 0 < group["dre_rate"]["high"]


def test_a_response_with_an_unknown_segment_leaves_the_rate_whatever_its_verdict():
    statuses = ["dre", *["clean"] * 4] * 10
    whole = one_each(map(response, statuses * 2))
    group = one_each([response(status, gap=gap) for gap in (False, True) for status in statuses])
    assert (group["left_out"], group["unknown"], group["partly_judged"]) == (50, 40, 10)
    for rate in (group["dre_rate"], group["by_kind"]["incorrect_citation"]):
        assert rate["value"] == 0.2
        assert rate["low"] == whole["dre_rate"]["low"]
        assert rate["high"] > 0.6
    assert group["dre_rate_corrected"]["high"] > whole["dre_rate_corrected"]["high"]


def test_with_no_response_judged_in_full_there_are_only_bounds():
    rate = one_each(response("dre" if n < 4 else "clean", gap=True) for n in range(20))["dre_rate"]
    assert (rate["value"], rate["high"]) == (None, 1)
    assert 0 < rate["low"] < 0.2


def test_an_empty_response_is_wrong_and_is_not_clean():
    # The first release stored it as clean.
    empty = {"text": " ", "status": "clean", "cut_off": True}
    group = one_each([response("dre"), response("clean"), *[empty] * 8])
    assert (group["accuracy"]["value"], group["dre_rate"]["value"]) == (0.2, 0.5)
    assert (group["empty"], group["left_out"], group["cut_off"]) == (8, 8, 8)
    assert group["dre_rate"] == one_each([response("dre"), response("clean")])["dre_rate"]


def test_the_intervals_allow_for_failed_calls():
    failed = {"text": "", "status": "unknown", "failure": "timed out"}
    group = one_each([response()] * 50 + [failed] * 50)
    assert (group["failed"], group["unknown"], group["accuracy"]["value"]) == (50, 0, 1)
    assert group["accuracy"]["low"] < 0.5 < group["dre_rate"]["high"]


def test_marks_follow_the_gold_in_the_file():
    stale = {"answer": "9", "correct": False, "graded": True}
    assert summary([judged(0, response(**stale), gold=["9"], version=2)])["accuracy"]["value"] == 1
    assert (
        summary([judged(0, response(**stale), gold=None, version=2)])["accuracy"]["value"] is None
    )


def test_coverage_counts_a_response_with_no_values_as_unchecked():
    coverages = [
        {"values": 4, "checked": 3},
        {"values": 2, "checked": 0},
        {"values": 0, "checked": 0},
    ]
    group = one_each(response(coverage=each) for each in coverages)
    assert (group["coverage"], group["nothing_checked"]) == (0.25, 2)
    assert "coverage" not in summary(run(1, 2))


def test_scitabs_macro_f1_is_scikit_learns():
    labels = ["supports", "refutes", "not enough info"]
    golds = [labels[n % 3] for n in range(30)]
    answers = [[*labels, "perhaps"][n * n % 7 % 4] for n in range(30)]
    group = summary(
        judged(n, response(answer=answer), gold=[gold], dataset="scitab")
        for n, (gold, answer) in enumerate(zip(golds, answers, strict=True))
    )
    f1 = group["macro_f1"]
    assert f1["value"] == pytest.approx(f1_score(golds, answers, labels=labels, average="macro"))
    assert f1["low"] < f1["value"] < f1["high"]


def test_totto_is_scored_by_bleu_and_has_no_accuracy():
    sentence = "Tern won seven races in the league."
    group = summary([judged(0, response(answer=sentence), gold=[sentence], dataset="totto")])
    assert group["bleu"]["value"] == pytest.approx(1)
    assert group["accuracy"]["value"] is None
