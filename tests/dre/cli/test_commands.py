import csv
import json

import pytest

from tests.support import CREWS, dre, dre_json, read_jsonl, record, write_jsonl


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(CREWS))
    return tmp_path / "t.json"


def test_check_marks_the_words_beside_the_cell_and_exits_1(table):
    shown = dre("check", table, "-", input="[bold]Marlin has a rating of 0.704.\x1b[2J", expect=1)
    assert "[bold]Marlin has a rating of «0.704»[1]" in shown.stdout
    assert "»0.714«" in shown.stdout
    assert "\x1b" not in shown.stdout


def test_check_prints_the_annotated_response(table):
    response = dre_json("check", table, "-", "--gold", "7", input="Tern has 7 wins. Answer: 7")
    score, coverage = response["score"], {"values": 3, "checked": 2}
    assert 0 < score < 0.2
    assert response == {
        "text": "Tern has 7 wins. Answer: 7",
        "answer": ["7"],
        "correct": True,
        "status": "clean",
        "score": score,
        "coverage": coverage,
        "segments": [
            {
                "start": 0,
                "end": 26,
                "status": "clean",
                "score": score,
                "coverage": coverage,
                "findings": [],
            }
        ],
    }


def test_bad_input_exits_2_with_nothing_on_stdout(table, tmp_path):
    failed = dre("check", table, tmp_path / "absent.txt", expect=2)
    assert "absent.txt: cannot be read" in failed.stderr
    assert not failed.stdout
    assert "no such file" in dre("annotate", "absent", "-o", tmp_path / "o", expect=2).stderr


def test_annotate_then_score(tmp_path):
    lines = [
        record("Tern has 9 wins. Answer: 9", "Answer: 7", model="a", gold=["7"], mine=1),
        record("<think>Hmm", model="b"),
    ]
    output = tmp_path / "out.jsonl"
    counts = dre_json("annotate", write_jsonl(tmp_path / "in.jsonl", lines), "-o", output)
    assert (counts["responses"], counts["dre"]) == (3, 1)
    first = read_jsonl(output)[0]
    assert (first["version"], first["id"], first["mine"], first["judge"]) == (2, "1", 1, "cells")

    a, b = dre_json("score", output)["groups"]
    assert (a["model"], a["dre_rate"]["value"], a["dre_in_incorrect"]["value"]) == ("a", 0.5, 1)
    assert a["by_kind"]["incorrect_citation"]["value"] == 0.5
    assert (b["accuracy"]["value"], b["no_answer"], b["cut_off"]) == (None, 1, 1)
    assert "50.0 [" in dre("score", output).stdout


def test_report_does_not_replace_records(tmp_path):
    first, second = (write_jsonl(tmp_path / name, [record("x")]) for name in ("a.jsonl", "b.jsonl"))
    dre("report", second, "-o", first, expect=2)
    assert read_jsonl(first) == [record("x")]


def test_demo_finds_both_kinds_and_can_run_twice(tmp_path):
    dre("demo", cwd=tmp_path)
    assert "made up" in dre("demo", cwd=tmp_path).stdout
    page = (tmp_path / "dre-demo" / "report.html").read_text()
    assert '"kind":"omitted_information"' in page
    assert '"kind":"incorrect_citation"' in page


def test_scores_show_what_was_not_checked_and_keep_names_as_text(tmp_path):
    line = record("Tern has 7 wins.", "Answer: Tern", model="=a\x1b[31m")
    source, output = write_jsonl(tmp_path / "in.jsonl", [line]), tmp_path / "out.jsonl"
    dre("annotate", source, "-o", output)
    (row,) = csv.DictReader(dre("score", output, output, "--format", "csv").stdout.splitlines())
    assert (row["model"], row["n"], row["nothing_checked"]) == ("'=a\ufffd[31m", "2", "1")
