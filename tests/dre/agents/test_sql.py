import sys

import pytest

from dre import Table
from dre.agents import require_extra, sandbox
from dre.agents.columns import typed_columns
from dre.agents.sandbox import ToolError
from dre.agents.sql import Database
from dre.errors import InputError
from tests.support import CREWS

DATABASE = Database([Table(**CREWS)])


def columns_of(*cells):
    return typed_columns(Table(header=["x"], rows=[[cell] for cell in cells]))


@pytest.mark.parametrize(
    ("cells", "kind", "values", "note"),
    [
        (["1,204", "9", ""], "BIGINT", [1204, 9, None], ""),
        (["$3.5", "(2)", "n/a"], "DOUBLE", [3.5, -2, None], "in $"),
        (["12%", "−4.5%", "-"], "DOUBLE", [12, -4.5, None], "in %"),
        (["1.2 million", "900 thousand"], "BIGINT", [1_200_000, 900_000], ""),
        (["1.2 million", "3 million"], "DOUBLE", [1.2, 3], "in million"),
        (["1.234", "12,5"], "DOUBLE", [1234, 12.5], ""),
        (["1e30", "2"], "DOUBLE", [1e30, 2], ""),
    ],
)
def test_written_numbers_become_numbers(cells, kind, values, note):
    (column,) = columns_of(*cells)
    assert (column.type, column.note) == (kind, note)
    assert [value and float(value) for value in column.values] == values


@pytest.mark.parametrize(
    "cells",
    [["007", "012"], ["3 May", "4 May"], ["one", "two"], ["2020-01-02"], ["-", ""], ["8944" * 5]],
)
def test_what_only_looks_like_a_number_stays_text(cells):
    assert [column.type for column in columns_of(*cells)] == ["VARCHAR"]


@pytest.mark.parametrize("cells", [["1", "2", "DNF"], ["5 km", "800 m"], ["5k", "3m"]])
def test_a_mixed_column_keeps_its_text_too(cells):
    text, numbers = columns_of(*cells)
    assert (text.values, numbers.name, numbers.type) == (cells, "x (number)", "BIGINT")


def test_a_query_computes_on_typed_columns():
    result = DATABASE.query("SELECT sum(Points) AS p, sum(Rating) AS r FROM t WHERE Wins > 11;")
    assert (result.table().rows, result.has_literals) == ([["2555", "1.626"]], False)


def test_names_and_cells_stay_data():
    header = ['a"); DROP TABLE t1; --', "A", "a", ""]
    odd = Table(header=header, rows=[["'); --", "x", "y", "z"]])
    database = Database([odd, Table(header=["n"], rows=[])])
    result = database.query("SELECT * FROM t1 LEFT JOIN t2 ON true")
    assert result.header == [header[0], "A", "a_2", "column 4", "n"]
    assert result.rows == [["'); --", "x", "y", "z", None]]


@pytest.mark.parametrize(
    "sql", ["DELETE FROM t", "SELECT 1; SELECT 2", "SET enable_external_access = true", "LOAD json"]
)
def test_only_one_select_runs(sql):
    with pytest.raises(ToolError, match="one SELECT"):
        DATABASE.query(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "FROM '{folder}/private.csv'",
        "FROM read_text('{folder}/private.csv')",
        "FROM glob('{folder}/*')",
        "COPY t TO '{folder}/written.csv'",
        "FROM read_csv('{url}/private.csv')",
        "FROM sqlite_scan('{folder}/private.csv', 'x')",
    ],
)
def test_no_file_network_or_extension_is_reached(sql, tmp_path, server):
    (tmp_path / "private.csv").write_text("word\nhidden\n")
    with pytest.raises(ToolError) as refusal:
        DATABASE.query(sql.format(folder=tmp_path, url=server.url))
    assert "hidden" not in str(refusal.value)
    assert [each.name for each in tmp_path.iterdir()] == ["private.csv"]
    assert not server.all_headers


@pytest.mark.parametrize(
    ("limit", "value", "sql", "cause"),
    [
        ("MAX_SECONDS", 2, "SELECT sum(range) FROM range(10000000000000)", "2 seconds"),
        ("MAX_MEGABYTES", 150, "SELECT length(repeat(Crew, 100000000)) FROM t", "150 MB"),
    ],
)
def test_time_and_memory_are_bounded(limit, value, sql, cause, monkeypatch):
    monkeypatch.setattr(sandbox, limit, value)
    with pytest.raises(ToolError, match=f"limit of {cause}"):
        DATABASE.query(sql)


def test_no_setting_names_a_folder_of_the_users():
    settings = DATABASE.query("SELECT value FROM duckdb_settings()").rows
    assert settings and not any(str(value).startswith("/") for (value,) in settings)


def test_rows_and_characters_are_bounded():
    result = DATABASE.query("FROM range(10000000000)", 3)
    assert (result.rows, result.table().title) == ([[0], [1], [2]], "Some rows are not shown.")
    with pytest.raises(ToolError, match="4,000,000 characters"):
        DATABASE.query("SELECT repeat('x', 5000000)")
    with pytest.raises(ToolError, match="10,000 characters"):
        DATABASE.query("SELECT 1" + " " * 10_000)


@pytest.mark.parametrize(
    ("sql", "has_literals"),
    [
        ("SELECT (704 + 5) / 2", True),
        ("SELECT Crew, 9 AS Wins FROM t", True),
        ("SELECT CASE WHEN Crew = 'Tern' THEN '9' ELSE Wins END FROM t", True),
        ("SELECT v.* FROM t, (VALUES ('Tern', 9)) v", True),
        ("SELECT CASE WHEN Wins > 9 THEN '10 or more' END, '1921', Wins FROM t", False),
        ("SELECT 'all', count(*) * 100, sum(CASE WHEN Wins > 9 THEN 1 ELSE 0 END) FROM t", False),
        ("SELECT round(Wins / (SELECT max(Wins) FROM t), 2) FROM t LIMIT 3", False),
    ],
)
def test_typed_numbers_are_noticed(sql, has_literals):
    assert DATABASE.query(sql).has_literals == has_literals


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(InputError, match=r"vl_convert.*dre\[agents\]"):
        require_extra()
