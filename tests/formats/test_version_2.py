"""Records of format version 2, and the migration to it."""

import copy
import json
from pathlib import Path

import pytest

from dre import Record, read_records
from tests.support import CREWS, dre, read_jsonl, record, write_jsonl

STORED = Path(__file__).with_name("v2") / "records.jsonl"


def test_records_are_written_back_byte_for_byte():
    several, one = read_records(STORED)
    assert several.to_line() + one.to_line() == STORED.read_bytes()
    assert [table.title for table in several.tables] == ["Actuals", "Targets"]
    (finding,) = several.responses[0].findings
    assert (several.table.title, finding.table, finding.type) == ("Targets", 1, "wrong_row")
    assert (several.history[1].text, len(one.tables)) == ("Héron.", 1)


def with_own_fields(**version):
    finding = {"kind": "incorrect_citation", "start": 0, "end": 1, "table": 3, "type": "number"}
    segment = {"start": 0, "end": 1, "status": "dre", "findings": [finding]}
    response = {"text": "x", "graded": "by Ann", "segments": [segment]}
    own = {
        "tables": ["sales", "staff"],
        "history": [["q", "a"]],
        "user_history": 1,
        "run": {"n": 1},
    }
    return record(id="a", responses=[response], **own, **version)


@pytest.mark.parametrize("version", [{}, {"version": 1}])
def test_a_version_1_record_that_used_the_new_names_opens_whole(version):
    line = with_own_fields(**version)
    before = copy.deepcopy(line)
    opened = Record.model_validate(line)
    assert line == before
    (finding,) = opened.responses[0].findings
    assert (len(opened.tables), opened.history, finding.table, finding.type) == (1, [], 0, None)
    assert (finding.user_table, finding.user_type) == (3, "number")
    written = json.loads(opened.to_line())
    assert (written["table"], written["tables"], written["user_run"]) == (
        CREWS,
        line["tables"],
        {"n": 1},
    )
    assert (written["user_history"], written["user_user_history"]) == (1, [["q", "a"]])
    assert written["responses"][0]["user_graded"] == "by Ann"
    assert Record.model_validate(written) == opened
    opened.tables = opened.tables * 2
    assert (opened.to_dict()["tables"], opened.user_tables) == ([CREWS] * 2, line["tables"])


def test_without_a_version_a_history_of_our_shape_is_ours():
    line = record(history=[{"role": "user", "text": "Hello"}])
    assert Record(**line).history[0].text == "Hello"
    assert Record(**line, version=1).user_history == line["history"]


def test_the_first_annotator_is_known_to_have_seen_gold():
    signed = {"version": 1, "judge": "openai:m", "prompt_version": "annotator-1"}
    assert Record(**record(gold=["7"], **signed)).judge_saw_gold
    assert not Record(**record(**signed)).judge_saw_gold


def test_a_mark_against_blank_gold_is_dropped():
    line = record(version=1, judge="cells", gold=[""], responses=[{"text": "x", "correct": False}])
    assert Record(**line).responses[0].correct is None


def test_a_run_resumes_when_its_input_is_rewritten_as_version_2(server, tmp_path):
    command = ("generate", tmp_path / "in", "-o", tmp_path / "out", "--model", server.model)
    for version in (1, 2):
        write_jsonl(tmp_path / "in", [record(version=version, question="Who?")])
        dre(*command, "--no-cache")
    assert (len(server.bodies), len(read_jsonl(tmp_path / "out"))) == (1, 1)
