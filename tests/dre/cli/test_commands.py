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
    (segment,) = response.pop("segments")
    verdict = {name: response.pop(name) for name in ("status", "score", "coverage")}
    assert response == {
        "text": "Tern has 7 wins. Answer: 7",
        "answer": ["7"],
        "correct": True,
        "graded": True,
    }
    assert segment == verdict | {"start": 0, "end": 26, "findings": []}
    assert (verdict["status"], verdict["score"] < 0.5) == ("clean", True)
    assert 0 < verdict["coverage"]["checked"] <= verdict["coverage"]["values"]


def test_check_says_when_it_could_check_nothing(table):
    response = dre_json("check", table, "-", input="The barge weighed 4,471 tonnes.")
    assert (response["status"], response["nothing_checked"]) == ("clean", True)


def test_check_names_the_table_of_a_finding(table, tmp_path):
    (tmp_path / "boats.csv").write_text("Boat,Seats\nGull,11\nSkua,14\nAuk,18\n")
    command = ("check", tmp_path / "boats.csv", "-", "--table", table)
    for text, place in (("Skua has 18 seats.", (0, [1, 1])), ("Tern has 9 wins.", (1, [4, 3]))):
        (finding,) = dre_json(*command, input=text, expect=1)["segments"][0]["findings"]
        assert (finding.get("table", 0), finding["cells"][0]) == place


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


def test_annotate_keeps_a_users_own_marks_and_drops_its_own_when_gold_goes(tmp_path):
    own = {"text": "Answer: Heron", "answer": "the first", "correct": False, "score": 4.5}
    lines = [record(responses=[own]), record(responses=[own], gold="Heron")]
    dre("annotate", write_jsonl(tmp_path / "in.jsonl", lines), "-o", tmp_path / "a.jsonl")
    annotated = read_jsonl(tmp_path / "a.jsonl")
    bare, graded = (line["responses"][0] for line in annotated)
    assert (bare["correct"], bare["user_score"], bare["user_answer"]) == (False, 4.5, ["the first"])
    assert (graded["correct"], graded["user_correct"], graded["answer"]) == (True, False, ["Heron"])

    blanked = write_jsonl(tmp_path / "b.jsonl", [line | {"gold": ""} for line in annotated])
    dre("annotate", blanked, "-o", tmp_path / "c.jsonl")
    again, ungraded = (line["responses"][0] for line in read_jsonl(tmp_path / "c.jsonl"))
    assert (again, ungraded["correct"]) == (bare, None)


def test_annotate_takes_many_files_into_one_or_into_a_folder(tmp_path):
    sources = [write_jsonl(tmp_path / f"{n}.jsonl", [record("x", model=n)]) for n in "ab"]
    assert dre_json("annotate", *sources, "-o", tmp_path / "all.jsonl")["responses"] == 2
    dre("annotate", *sources, "-o", f"{tmp_path}/out/")
    each = [line for n in "ab" for line in read_jsonl(tmp_path / "out" / f"{n}.jsonl")]
    assert each == read_jsonl(tmp_path / "all.jsonl")
    assert "is an input" in dre("annotate", *sources, "-o", tmp_path, expect=2).stderr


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
