"""Random tables, written by the real programs in every spelling, read back as they were."""

import json
import shutil
import sqlite3
import subprocess
from io import StringIO

import duckdb
import pandas
import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prettytable import PrettyTable
from rich.console import Console
from rich.table import Table as RichTable
from tabulate import tabulate

from dre.tables import Table, as_table, render_table
from dre.tables.in_text import find_tables
from tests.support import missing

LABELS = [
    "EMEA",
    "North America",
    "South America",
    "Zürich",
    "O'Neil",
    "A-1",
    "Ash, B",
    "x",
    "北京",
]
WORDS = ["open", "on hold", "paid late", "é", "R&D", "yes"]
NAMES = ["revenue", "Net sales", "n", "deals_won", "Share of all units", "Q1", "cost (k)"]
COLUMNS = [
    st.integers(-99, 1799),
    st.integers(2100, 10**7),
    st.integers(-999, 999).map(lambda n: n + 0.5),
    st.integers(1000, 10**7).map("{:,}".format),
    st.dates().filter(lambda day: day.year > 999).map(str),
    st.sampled_from(WORDS),
]


@st.composite
def frames(draw):
    labels = draw(st.lists(st.sampled_from(LABELS), min_size=2, max_size=5, unique=True))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True))
    columns = {draw(st.sampled_from(["region", "Sales area"])): labels}
    for at, name in enumerate(names):
        values = draw(st.sampled_from(COLUMNS if at else COLUMNS[:4]))
        columns[name] = [draw(values) for _ in labels]
    return pandas.DataFrame(columns)


def rows(frame):
    return frame.astype(str).to_numpy().tolist()


def as_text(frame):
    return Table(header=list(frame), rows=rows(frame))


def records(frame):
    return frame.to_dict("records")


def with_tabulate(style):
    def write(frame):
        aligns = ["right" if kind.kind in "if" else "left" for kind in frame.dtypes]
        return tabulate(rows(frame), list(frame), style, disable_numparse=True, colalign=aligns)

    return write


def with_sqlite(*options):
    def write(frame):
        database = sqlite3.connect(":memory:")
        frame.to_sql("t", database, index=False)
        script = "\n".join([*database.iterdump(), "select * from t;"])
        database.close()
        command = ["sqlite3", "-header", *options]
        return subprocess.run(command, input=script, capture_output=True, text=True).stdout

    return write


def with_prettytable(frame):
    table = PrettyTable(list(frame))
    table.add_rows(rows(frame))
    return table.get_string()


def with_rich(frame):
    table, console = RichTable(*frame), Console(file=StringIO(), width=120, force_terminal=True)
    for row in rows(frame):
        table.add_row(*row)
    console.print(table)
    return console.file.getvalue()


def with_pairs(pair, between, after):
    return lambda frame: after.join(
        between.join(pair.format(*each) for each in record.items()) for record in records(frame)
    )


def in_mcp(text):
    return json.dumps({"result": {"content": [{"type": "text", "text": text}], "isError": False}})


TABULATE = "simple plain github pipe grid simple_grid rounded_outline fancy_grid double_outline"
SPELLINGS = {
    **{
        f"render-{kind}": lambda frame, kind=kind: render_table(as_text(frame), kind)
        for kind in ("csv", "json", "markdown")
    },
    **{
        f"tabulate-{style}": with_tabulate(style)
        for style in f"{TABULATE} psql presto pretty orgtbl rst html latex latex_booktabs".split()
    },
    **{
        f"pandas-json-{orient}": lambda frame, orient=orient: frame.to_json(orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    **{f"sqlite{mode}": with_sqlite(mode) for mode in ("-list", "-box", "-column", "-line")},
    "pandas": lambda frame: frame.to_string(),
    "pandas-no-index": lambda frame: frame.to_string(index=False),
    "pandas-named-index": lambda frame: frame.set_index(frame.columns[0]).to_string(),
    "pandas-wrapped": lambda frame: frame.to_string(line_width=40),
    "pandas-csv": lambda frame: frame.to_csv(),
    "pandas-tsv": lambda frame: frame.to_csv(sep="\t", index=False),
    "pandas-semicolons": lambda frame: frame.to_csv(sep=";", index=False),
    "pandas-html": lambda frame: frame.to_html(),
    "pandas-latex": lambda frame: frame.astype(str).to_latex(index=False, escape=True),
    "pandas-lines": lambda frame: frame.to_json(orient="records", lines=True),
    "polars": lambda frame: str(polars.from_pandas(frame)),
    "duckdb": lambda frame: str(duckdb.from_df(frame)),
    "prettytable": with_prettytable,
    "rich": with_rich,
    "python-dicts": lambda frame: str(records(frame)),
    "python-columns": lambda frame: str(frame.to_dict("list")),
    "json-indented": lambda frame: json.dumps(records(frame), indent=2),
    "json-envelope": lambda frame: json.dumps({"ok": True, "data": {"items": records(frame)}}),
    "mcp-json": lambda frame: in_mcp(json.dumps(records(frame))),
    "mcp-printout": lambda frame: in_mcp(frame.to_string()),
    "quoted-pairs": with_pairs('"{}":"{}"', ";", "\n"),
    "bare-pairs": with_pairs("{}: {}", "; ", "\n"),
    "vertical-pairs": with_pairs("{}: {}", "\n", "\n\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@settings(max_examples=8)
@given(frame=frames())
def test_every_spelling_reads_back(spelling, frame):
    if spelling.startswith("sqlite") and not shutil.which("sqlite3"):
        missing("the sqlite3 shell")
    text = SPELLINGS[spelling](frame)
    prompt = f"You are an analyst, so be exact.\n\nActuals:\n{text}\nWell, who sold most?"
    readings = {
        "file": [as_table(text)],
        "result": [each.table for each in find_tables(text.strip(), is_result=True)],
        "prompt": [each.table for each in find_tables(prompt)],
    }
    for place, tables in readings.items():
        cells = [(table.header, table.rows) for table in tables]
        assert cells == [(list(frame), rows(frame))], f"as a {place}:\n{text}"
    assert readings["prompt"][0].title == "Actuals"
