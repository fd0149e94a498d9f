import gzip
import json

import pytest

from dre import InputError, Record, annotate, read_records, write_records
from tests.support import CREWS, record, write_jsonl

LINES = [record("Café", id="a"), record("two")]
TEXT = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        gzip.compress(TEXT.encode(), mtime=0),
        json.dumps(LINES, indent=2).encode(),
        (TEXT + "\n\n").encode(),
    ],
)
def test_records_read_the_same_however_they_were_saved(tmp_path, content):
    (tmp_path / "r.jsonl").write_bytes(content)
    records = list(read_records(tmp_path / "r.jsonl"))
    assert [(r.id, r.responses[0].text) for r in records] == [("a", "Café"), ("2", "two")]


def test_unknown_fields_pass_through_at_every_level(tmp_path):
    line = {
        "id": 7,
        "mine": {"deep": [1.5, None]},
        "table": CREWS | {"source": "x"},
        "responses": [{"text": "half an emoji \ud83d", "label": {"dre": True}}],
    }
    (parsed,) = read_records(write_jsonl(tmp_path / "r.jsonl", [line]))
    assert json.loads(parsed.to_line()) == line | {"version": 2}


def test_numbers_in_cells_and_gold_keep_their_digits(tmp_path):
    (tmp_path / "r.jsonl").write_text('{"table": {"header": [1], "rows": [[1.50]]}, "gold": 2.50}')
    (parsed,) = read_records(tmp_path / "r.jsonl")
    assert (parsed.table.rows, parsed.gold) == ([["1.50"]], ["2.50"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"question": "q"}', "line 2: field 'table': it is missing"),
        ('{"table": ', "line 2, column 10: not valid JSON"),
        ('{"table": "t.csv"}', "line 2: field 'table': it must hold the table's cells"),
        ('{"tables": []}', "line 2: field 'tables': it must be a list of one or more"),
        ('{"tables": ["t.csv"]}', r"line 2: field 'tables\[0\]': it must hold the table's cells"),
        ("3", "line 2: expected a JSON object"),
        (json.dumps(record(None)), r"line 2: field 'responses\[0\].text'"),
        (json.dumps(record(version=3)), "line 2: this record has version 3"),
    ],
)
def test_errors_give_file_line_and_field(tmp_path, line, message):
    (tmp_path / "r.jsonl").write_text(json.dumps(record()) + "\n" + line + "\n")
    with pytest.raises(InputError, match=f"r.jsonl: {message}"):
        list(read_records(tmp_path / "r.jsonl"))


def test_a_cut_gzip_file_is_refused(tmp_path):
    (tmp_path / "r.jsonl.gz").write_bytes(gzip.compress(TEXT.encode(), mtime=0)[:-20])
    with pytest.raises(InputError, match="damaged or cut short"):
        list(read_records(tmp_path / "r.jsonl.gz"))


@pytest.mark.parametrize("gold", ["", " ", float("nan"), "nan", ["NaN"], "<NA>", [None], [""], []])
def test_blank_gold_is_no_gold(tmp_path, gold):
    (parsed,) = read_records(write_jsonl(tmp_path / "r.jsonl", [record(gold=gold)]))
    assert parsed.gold is None


def test_zero_is_gold():
    assert Record(table=CREWS, gold=0).gold == ["0"]


def test_several_tables_are_written_as_tables_and_one_as_table():
    several = Record(tables={"Boats": [{"Boat": "Gull", "Seats": 1}], "Crews": CREWS})
    written = json.loads(several.to_line())
    assert ([each["title"] for each in written["tables"]], "table" in written) == (
        ["Boats", "Crews"],
        False,
    )
    assert (Record(**written), several.table.title) == (several, "Crews")
    assert json.loads(Record(tables=[CREWS]).to_line()) == {"version": 2, "table": CREWS}


def test_a_users_field_with_a_name_of_ours_and_another_shape_is_kept():
    own = {"tokens": ["a", "b"], "attempts": 3, "plain": "text"}
    (response,) = Record(version=2, table=CREWS, responses=[own | {"text": "x"}]).to_dict()[
        "responses"
    ]
    assert response == {"text": "x"} | {f"user_{name}": value for name, value in own.items()}


def test_writing_replaces_only_the_same_records(tmp_path):
    path = write_jsonl(tmp_path / "r.jsonl", [{"version": 1, "id": "a", "table": CREWS}])
    records = list(read_records(path))
    assert write_records(records, path) == 1
    with pytest.raises(InputError, match="exists"):
        write_records(records * 2, path)
    assert write_records(records * 2, str(path), overwrite=True) == 2


@pytest.mark.parametrize(
    "table",
    [
        {"columns": ["Crew", "Wins"], "rows": [["Tern", 7]]},
        {"header": ["Crew", "Wins"], "rows": [{"crew": "Tern", "wins": 7}]},
        {"rows": [{"Crew": "Tern", "Wins": 7}]},
    ],
)
def test_a_record_takes_the_shapes_that_a_table_file_does(table):
    parsed = Record(table=table).table
    assert (parsed.header, parsed.rows) == (["Crew", "Wins"], [["Tern", "7"]])


def test_marks_of_a_users_own_judge_are_kept():
    response = {"text": "Answer: Tern", "answer": "mine", "correct": True}
    given = Record(table=CREWS, gold="Heron", judge="my grader", responses=[response])
    (done,) = annotate([given])
    assert (done.judge, done.to_dict()["user_judge"]) == ("cells", "my grader")
    kept = done.responses[0].to_dict()
    assert (kept["correct"], kept["user_correct"], kept["user_answer"]) == (False, True, ["mine"])
