from xml.etree import ElementTree

import pytest

from critic.measuring.statistics import Outcome, figures
from critic.measuring.truth import read_examples
from tests.fake_server import prompt_of, verdict
from tests.support import dre, dre_json, read_jsonl, record, write_jsonl

FAULTY, CLEAN = "Tern has 9 wins. Wait, fine.", "Tern has 7 wins. Wait, fine."


def test_figures():
    cases = [(True, True, 0.9, True), (True, True, 0.6, False), (True, False, 0.2, None)]
    cases += [(False, True, 0.6, None), (False, False, 0.1, None), (True, None, 0, None)]
    result = figures([Outcome(str(n), *case) for n, case in enumerate(cases)])
    values = {name: each["value"] for name, each in result.items() if isinstance(each, dict)}
    assert values == pytest.approx(
        {"precision": 2 / 3, "recall": 2 / 3, "false_alarms": 0.5, "f1": 2 / 3}
        | {"balanced_f1": 8 / 13, "auroc": 4.5 / 6, "kind_accuracy": 0.5}
    )
    assert (result["n"], result["unknown"]) == (6, 1)


def test_a_perfect_recall_is_only_as_sure_as_its_own_tables():
    outcomes = [Outcome(str(n), n < 2, n < 2, float(n < 2), None) for n in range(100)]
    result = figures(outcomes)
    assert result["recall"] == pytest.approx({"value": 1, "low": 0.342, "high": 1}, abs=0.001)
    assert result["false_alarms"]["high"] == pytest.approx(0.038, abs=0.001)


def test_judges_are_compared_with_labels(server, tmp_path):
    span = {"start": 9, "end": 10, "kind": "incorrect_citation"}
    faulty = {"text": "Tern has 9 wins. Wait, fine.", "label": {"dre": True, "spans": [span]}}
    clean = {"text": "Tern has 7 wins. Wait, fine.", "label": {"dre": False}}
    lines = [record(model=model) | {"responses": [faulty, clean]} for model in "ab"]
    server.script = lambda body: "<judgment>clean</judgment>"
    command = ("critic", "eval", write_jsonl(tmp_path / "l.jsonl", lines), "--judge", "cells")
    command += ("--judge", f"critic:{server.model}", "--chart", tmp_path / "c.svg")
    always, cells, model = dre_json(*command)["judges"]
    assert always["response"]["f1"]["value"] == pytest.approx(2 / 3)
    assert (cells["response"]["f1"]["value"], cells["response"]["kind_accuracy"]["value"]) == (1, 1)
    assert cells["segment"]["n"] == 6  # a faulty response's unmarked segment is unlabelled
    assert [group["model"] for group in cells["groups"]] == ["a", "b"]
    assert (model["calls"], model["prompt_tokens"], model["response"]["recall"]["value"]) == (
        4,
        44,
        0,
    )
    drawn = {each.text for each in ElementTree.parse(tmp_path / "c.svg").iter()}
    assert {"F1 by segment", "cells", "67", "Truth, by responses: labels (4)"} <= drawn
    assert 'always "DRE"' in dre(*command).stdout
    (tmp_path / "c.svg").write_text("<svg>mine</svg>")
    dre(*command, expect=2)


@pytest.fixture
def annotated(tmp_path):
    dre(
        "annotate",
        write_jsonl(tmp_path / "in.jsonl", [record(FAULTY, CLEAN)]),
        "-o",
        tmp_path / "a",
    )
    return tmp_path / "a"


def test_a_judge_is_never_measured_against_its_own_verdicts(server, annotated):
    for flags in ([], ["--judge", f"cascade:critic:{server.model}"]):
        assert "against itself" in dre("critic", "eval", annotated, *flags, expect=2).stderr
    assert server.bodies == []


def test_the_truth_is_named_and_so_is_a_judge_that_saw_gold(server, annotated):
    server.script = lambda body: verdict()
    lines = [line | {"gold": "7"} for line in read_jsonl(annotated)]
    command = ("critic", "eval", write_jsonl(annotated, lines), "--judge", server.model)
    document = dre_json(*command)
    assert document["truth"] == {
        "kind": "verdicts",
        "sources": {"verdicts of cells": 2},
        "unused": 0,
    }
    assert [each["saw_gold"] for each in document["judges"]] == [False, True]
    shown = dre(*command).stdout
    assert "verdicts of cells (2)" in shown
    assert "(shown gold)" in shown


def test_labels_alone_measure_but_training_takes_the_verdicts_too(annotated):
    (line,) = read_jsonl(annotated)
    line["responses"][1]["label"] = {"dre": False, "by": "people"}
    write_jsonl(annotated, [line])
    truth = dre_json("critic", "eval", annotated)["truth"]
    assert truth == {"kind": "labels", "sources": {"labels by people": 1}, "unused": 1}
    faulty, labelled = read_examples(annotated, mixed=True)
    assert (faulty.annotator, labelled.annotator) == ("cells", None)
    assert faulty.truths[0].findings[0].cells == [(4, 3)]


def test_a_partly_judged_response_is_left_out_whatever_its_other_verdicts(server, tmp_path):
    def script(body):
        segment = prompt_of(body).partition("<segment>")[2]
        word = "incorrect_citation" if "9 wins" in segment else "clean"
        return "No idea." if "Wait" in segment else f"<judgment>{word}</judgment>"

    server.script = script
    texts = (FAULTY, "Tern has 8 wins. Wait, fine.", "Tern has 6 wins.")
    lines = [record() | {"responses": [{"text": text, "label": {"dre": True}} for text in texts]}]
    command = (
        "critic",
        "eval",
        write_jsonl(tmp_path / "l", lines),
        "--judge",
        f"critic:{server.model}",
    )
    result = dre_json(*command, expect=3)["judges"][1]["response"]
    assert (result["unknown"], result["recall"]["value"]) == (2, 0)
