"""What programs really print. `printouts/` holds output of psql 15, MySQL 9.6 and SQLite 3.40."""

from pathlib import Path

import duckdb
import pandas
import polars
import pytest
from tabulate import tabulate

from dre.tables import read_tables
from dre.tables.in_text import find_tables
from dre.tables.table import TRUNCATED

PRINTOUTS = Path(__file__).parent / "printouts"
HEADER = ["region", "revenue", "note"]
SALES = pandas.DataFrame(
    {"region": ["EMEA", "EMEA", "North America"], "kind": ["new", "old", "new"], "v": [1, -2, 30]}
)
LONG = pandas.DataFrame({"name": [f"n {n}" for n in range(100)], "x": range(100)})


def cells(text):
    """The one table of a tool's result, which must read the same with its indent stripped."""
    readings = [
        [[each.table.header, *each.table.rows] for each in find_tables(form, is_result=True)]
        for form in (str(text), str(text).strip())
    ]
    assert readings[0] == readings[1]
    (only,) = readings[0]
    return only


def printed(name):
    return (PRINTOUTS / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    "psql psql-border2 psql-unicode psql-expanded psql-html mysql mysql-verbose sqlite-box "
    "sqlite-table sqlite-column".split(),
)
def test_a_shells_cell_may_hold_a_pipe_a_line_break_or_nothing(name):
    header, *rows = cells(printed(name))
    assert header == HEADER
    assert [
        (region, float(revenue), note.replace("NULL", "")) for region, revenue, note in rows
    ] == [
        ("EMEA", 2840.5, "a|b"),
        ("North America", 5120, ""),
        ("北京", 19.6, "two\nlines"),
    ]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("psql-border0", HEADER[:2]),
        ("psql-unaligned", HEADER[:2]),
        ("mysql-vertical", HEADER),
        ("psql-tuples", ["", ""]),
        ("mysql-nohead", ["", ""]),
        ("sqlite-default", ["", ""]),
    ],
)
def test_a_first_row_is_a_header_only_if_one_was_printed(name, header):
    found, *rows = cells(printed(name))
    assert (found, [row[0] for row in rows]) == (header, ["EMEA", "North America", "北京"])


@pytest.mark.parametrize(
    ("text", "table"),
    [
        (printed("psql-count"), [["count"], ["3"]]),
        (printed("mysql-one"), [["sum(revenue)"], ["7980.10"]]),
        (printed("psql-empty"), [HEADER]),
        (printed("psql-empty1"), [["region"]]),
        (printed("mysql-empty"), [[]]),
        (SALES[["v"]].head(1), [["v"], ["1"]]),
        (SALES.head(0), [list(SALES)]),
        (polars.from_pandas(SALES).clear(), [list(SALES)]),
        (duckdb.sql("select 1 a, 2 b where false"), [["a", "b"]]),
        (duckdb.sql("select 12345678901 total"), [["total"], ["12345678901"]]),
        (tabulate([], ["a", "b"], "psql"), [["a", "b"]]),
        (tabulate([], ["a", "b"], "simple"), [["a", "b"]]),
        (tabulate([], ["a", "b"], "github"), [["a", "b"]]),
    ],
    ids=range(13),
)
def test_a_result_may_have_one_cell_or_no_rows(text, table):
    assert cells(text) == table


def test_each_query_of_a_session_titles_its_result():
    tables = read_tables(PRINTOUTS / "psql-two.txt").values()
    assert [(table.title, len(table.rows)) for table in tables] == [
        ("select region,revenue from s", 3),
        ("select sum(revenue) from s", 1),
    ]


@pytest.mark.parametrize(
    ("frame", "table"),
    [
        (
            SALES.set_index(["region", "kind"]),
            [list(SALES), *SALES.astype(str).to_numpy().tolist()],
        ),
        (
            SALES.groupby("region").v.sum(),
            [["region", "v"], ["EMEA", "-1"], ["North America", "30"]],
        ),
        (
            SALES.groupby("region")[["v"]].agg(["min", "max"]),
            [["region", "v / min", "v / max"], ["EMEA", "-2", "1"], ["North America", "30", "30"]],
        ),
        (
            SALES.pivot(index="region", columns="kind", values="v"),
            [["region", "new", "old"], ["EMEA", "1.0", "-2.0"], ["North America", "30.0", "NaN"]],
        ),
        (SALES[SALES.v > 1], [list(SALES), ["North America", "new", "30"]]),
        (pandas.DataFrame({"a": [1, 2]}, [2019, 2020]), [["", "a"], ["2019", "1"], ["2020", "2"]]),
        (
            pandas.DataFrame({"at": pandas.to_datetime(["2024-01-01 10:30"]), "v": [-1.5]}),
            [["at", "v"], ["2024-01-01 10:30:00", "-1.5"]],
        ),
        (polars.Series("a", ["x", "y"]), [["a"], ["x"], ["y"]]),
        (
            tabulate([["a\nb", 1], ["c", 2]], ["x", "y"], "grid"),
            [["x", "y"], ["a\nb", "1"], ["c", "2"]],
        ),
    ],
    ids=range(9),
)
def test_an_index_or_a_wrapped_cell_stays_with_its_row(frame, table):
    assert cells(frame) == table


@pytest.mark.parametrize(
    "text",
    [LONG, LONG.x, LONG._repr_html_(), polars.from_pandas(LONG), duckdb.from_df(LONG)],
    ids=range(5),
)
def test_rows_that_were_left_out_are_no_rows_and_the_title_says_so(text):
    ((table, _, _),) = find_tables(str(text), is_result=True)
    assert table.title == TRUNCATED
    assert table.header in (["name", "x"], ["x"])
    assert all(row[-1].isdigit() for row in table.rows)
    assert (table.rows[0][-1], table.rows[-1][-1]) == ("0", "99")


def test_frames_and_a_series_printed_one_after_another():
    text = f"{SALES}\n{LONG.head(2)}\n{SALES.groupby('region').v.sum()}"
    headers = [each.table.header for each in find_tables(text, is_result=True)]
    assert headers == [list(SALES), list(LONG), ["region", "v"]]


def test_a_last_row_with_only_its_label_is_a_row():
    assert cells(tabulate([["a", 1], ["b", None]], ["x", "y"]))[1:] == [["a", "1"], ["b", ""]]


def test_polars_wraps_a_wide_frames_names_and_cells():
    frame = polars.DataFrame(
        {f"a long name {n}": ["some longer text to wrap"] if n % 2 else [n] for n in range(10)}
    )
    header, row = cells(frame)
    assert (
        dict(zip(header, row, strict=True)).items()
        <= {name: str(frame[name][0]) for name in frame.columns}.items()
    )
    assert len(header) == 8


@pytest.mark.parametrize("style", ["mediawiki", "textile", "moinmoin"])
def test_wiki_markup_is_no_part_of_a_cell(style):
    table = [["Town name", "Cap"], ["New Ash", ""], ["Brook", "-340"]]
    assert cells(tabulate([["New Ash", None], ["Brook", -340]], table[0], style)) == table


def test_mediawiki_with_a_cell_on_each_line():
    lines = ["{|", "|+ Caps", "! Town", "! Cap", "|-", "| [[Ash (town)|Ash]]", "| rowspan=2 | 7"]
    (found,) = find_tables("\n".join([*lines, "|-", "| Brook", "|}"]))
    assert (found.table.title, found.table.rows) == ("Caps", [["Ash", "7"], ["Brook", "7"]])


def test_a_row_that_is_out_of_line_does_not_end_the_table():
    text = "town    cap\n------  ---\nAsh     210\nNew Brook  340\nCove    120"
    assert cells(text)[1:] == [["Ash", "210"], ["New Brook", "340"], ["Cove", "120"]]


def test_a_joins_repeated_column_name_loses_no_column(tmp_path):
    text = '[{"name":"Ann","name":"Ops","n":1},\n{"name":"Bo","name":"Dev","n":2}]'
    table = [["name", "name.1", "n"], ["Ann", "Ops", "1"], ["Bo", "Dev", "2"]]
    (tmp_path / "t.json").write_text(text)
    (read,) = read_tables(tmp_path / "t.json").values()
    assert cells(text) == [read.header, *read.rows] == table
