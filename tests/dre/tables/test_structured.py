import datetime
import json
from collections import namedtuple
from decimal import Decimal

import numpy
import pandas
import pytest

from dre import InputError, Table
from dre.tables import as_table, as_tables
from dre.tables.in_text import find_tables
from dre.tables.table import TRUNCATED

HEADER, ROWS = ["Crew", "Wins"], [["Tern", "7"], ["Heron", "9"]]
RECORDS = [{"Crew": "Tern", "Wins": 7}, {"Crew": "Heron", "Wins": 9}]
TYPED = [{"name": "Crew", "type": "text"}, {"name": "Wins", "type": "int"}]
FRAME = pandas.DataFrame(RECORDS)


def in_result(text):
    return [[each.table.header, *each.table.rows] for each in find_tables(text, is_result=True)]


@pytest.mark.parametrize(
    "data",
    [
        {"columns": TYPED, "data": RECORDS},
        {"header": HEADER, "rows": [{"crew": "Tern", "WINS": 7}, {"crew": "Heron", "WINS": 9}]},
        {"schema": {"fields": TYPED}, "rows": [{"f": [{"v": v} for v in row]} for row in ROWS]},
        {"resultSetMetaData": {"rowType": TYPED}, "data": ROWS},
        {"manifest": {"schema": {"columns": TYPED}}, "result": {"data_array": ROWS}},
        {"meta": TYPED, "data": RECORDS, "rows": 2},
        {"range": "A1:B3", "values": [HEADER, *ROWS]},
        {"records": [{"fields": record} for record in RECORDS]},
        {"data": {"crews": {"edges": [{"node": record} for record in RECORDS]}}},
        {"result": [{"results": RECORDS, "success": True}], "errors": []},
        {"statusCode": 200, "body": json.dumps({"results": RECORDS})},
        {"content": [{"type": "text", "text": json.dumps(record)} for record in RECORDS]},
        {
            "content": [{"type": "text", "text": json.dumps(RECORDS)}],
            "structuredContent": {"result": RECORDS},
        },
        [{"page_content": f"Crew: {crew}\nWins: {wins}", "metadata": {}} for crew, wins in ROWS],
        json.dumps(RECORDS),
    ],
    ids=range(15),
)
def test_a_table_is_found_in_its_envelope(data):
    assert in_result(json.dumps(data)) == in_result(repr(data)) == [[HEADER, *ROWS]]


@pytest.mark.parametrize(
    ("value", "table"),
    [
        (
            [("A", Decimal("1.50"), datetime.date(2024, 1, 2), None)],
            [[""] * 4, ["A", "1.50", "2024-01-02", ""]],
        ),
        ([("Ann", "Ops"), ("Raj", "Sales")], [["", ""], ["Ann", "Ops"], ["Raj", "Sales"]]),
        ([["Tern", 7], ["Heron", 9]], [["", ""], *ROWS]),
        ("('Tern', 7)\n('Heron', 9)", [["", ""], *ROWS]),
        ([namedtuple("Row", HEADER)(*row) for row in ROWS], [HEADER, *ROWS]),
        ([{"a": numpy.float64(1.5), "b": float("nan")}], [["a", "b"], ["1.5", ""]]),
        ([(42,)], [[""], ["42"]]),
        ('{"total": 42.50}', [["total"], ["42.50"]]),
        ("1,412", [[""], ["1,412"]]),
        ([], [[]]),
        ({"rows": [], "row_count": 0}, [[]]),
        ({"columns": HEADER, "rows": []}, [HEADER]),
    ],
    ids=range(12),
)
def test_what_python_prints_for_a_querys_result(value, table):
    assert in_result(str(value)) == [table]


@pytest.mark.parametrize(
    "text",
    [
        '{"error": "no such table", "code": 1}',
        "Error: no such column: foo\n[SQL: SELECT foo, bar FROM t]",
        'Traceback:\n  File "a.py", line 3, in f\n    g(1, 2)\n  File "a.py", line 1, in g',
        '[{"type": "function", "function": {"name": "sql", "parameters": {}}}]',
        "[__import__('os').getcwd() + 'x', 1]",
        "OK",
    ],
)
def test_a_result_that_is_no_table(text):
    assert in_result(text) == []


def test_a_list_that_was_cut_short_keeps_its_whole_records():
    ((table, _, _),) = find_tables(json.dumps({"rows": RECORDS * 2})[:-30], is_result=True)
    assert (table.title, table.rows[:2]) == (TRUNCATED, ROWS)


@pytest.mark.parametrize("orient", ["split", "columns", "table"])
@pytest.mark.parametrize("labels", [["Tern", "Heron"], [2019, 2020], [101, 105]])
def test_pandas_row_labels_are_the_first_column(orient, labels):
    text = pandas.DataFrame({"Wins": [7, 9]}, labels).to_json(orient=orient)
    assert as_table(text).rows == [[str(labels[0]), "7"], [str(labels[1]), "9"]]


@pytest.mark.parametrize("names", [("type", "text"), ("role", "content"), ("type", "parameters")])
def test_records_may_have_the_keys_of_a_message_or_a_tool(names):
    assert as_table([dict.fromkeys(names, "x") | {"n": 1}]).rows == [["x", "x", "1"]]


def test_a_key_that_the_header_lacks_loses_nothing():
    table = as_table({"header": ["Crew"], "rows": RECORDS})
    assert (table.header, table.rows) == (HEADER, ROWS)


def test_several_tables_take_their_names_as_titles(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    mine = Table(header=HEADER, rows=ROWS)
    tables = as_tables({"a": FRAME, "b": RECORDS, "c": mine, "d": str(tmp_path / "t.csv")})
    assert [(table.title, table.rows) for table in tables] == [(name, ROWS) for name in "abcd"]
    assert mine.title is None
    assert [table.title for table in as_tables({"a": RECORDS, "b": RECORDS})] == ["a", "b"]
    assert len(as_tables([FRAME, mine])) == 2
    assert len(as_tables({"Crew": ["Tern"], "Wins": [7]})) == 1


def test_a_benchmarks_table_as_the_datasets_library_gives_it():
    datasets = pytest.importorskip("datasets")
    example = {"question": "Who?", "table": {"header": HEADER, "rows": ROWS, "name": "csv/1.tsv"}}
    row = datasets.Dataset.from_list([example]).to_pandas().iloc[0]
    for source in (
        row["table"],
        row,
        f"Table:\n{row['table']}",
        datasets.Dataset.from_list(RECORDS),
    ):
        table = as_table(source)
        assert (table.header, table.rows) == (HEADER, ROWS)
    assert Table(**row["table"]).rows == ROWS


def test_data_that_holds_itself_is_refused():
    data = {}
    data["data"] = [data]
    with pytest.raises(InputError, match="nested too deeply"):
        as_table(data)
