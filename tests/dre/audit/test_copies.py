import json

import altair
import numpy
import pandas
import plotly.graph_objects as plotly
import pytest

REGIONS, WRONG = ["North", "South", "East", "West"], [4210, 3875, 5410, 2960]
NOTE = "is 5,140 in sales.csv, not 5410"


def vega():
    data = pandas.DataFrame({"Region": REGIONS, "Revenue": WRONG})
    return altair.Chart(data).mark_bar().encode(x="Region", y="Revenue")


def bars():
    return plotly.Figure(plotly.Bar(x=REGIONS, y=numpy.array(WRONG), name="Revenue"))


def notebook(kind, spec):
    cell = {"cell_type": "code", "source": ["1 / 0"], "outputs": [{"data": {kind: spec}}]}
    return json.dumps({"cells": [cell], "nbformat": 4}, indent=1)


CHARTS = {
    "vega.md": lambda: f"```vega-lite\n{vega().to_json()}\n```",
    "vega.html": lambda: vega().to_html(),
    "vega.ipynb": lambda: notebook("application/vnd.vegalite.v5+json", vega().to_dict()),
    "plotly.md": lambda: f"```plotly\n{bars().to_json()}\n```",
    "plotly.html": lambda: bars().to_html(include_plotlyjs=True),
    "plotly.ipynb": lambda: notebook(
        "application/vnd.plotly.v1+json", json.loads(bars().to_json())
    ),
}


@pytest.mark.parametrize("name", CHARTS)
def test_charts_as_their_libraries_write_them(audit, name):
    result = audit(CHARTS[name](), name)
    (problem,) = result.problems
    assert (problem.kind, [x[1:] for x in problem.cells], result.values_compared) == (
        "wrong chart value",
        [(2, 1)],
        4,
    )
    assert problem.note.endswith(NOTE)


@pytest.mark.parametrize(
    ("chart", "why"),
    [
        ("![Sales](sales.png)", "it is an image"),
        ('```vega-lite\n{"mark": "bar", "data": {"url": "x.csv"}}\n```', "none is fetched"),
    ],
)
def test_a_chart_without_data_is_listed(audit, chart, why):
    (problem,) = audit(chart, tables=[]).problems
    assert problem.kind == "not checked"
    assert problem.note.endswith(why)


@pytest.mark.parametrize(
    ("table", "wrong"),
    [
        ("| Region | Margin |\n|-|-|\n| West | 11% |\n| East | 14% |\n| South | 10% |", []),
        ("| Region | Margin |\n|-|-|\n| West | 11% |\n| East | 14% |\n| South | 12% |", ["12%"]),
        ("| | North | South |\n|-|-|-|\n| Stores | 38 | 14 |\n| Revenue | 4210 | 3875 |", ["14"]),
        ("| Area | Shops |\n|-|-|\n| North | 38 |\n| South | 41 |\n| East | 25 |", ["25"]),
        ("| Region | Margin |\n|-|-|\n| West | -11.3% |\n| East | 14.1% |", ["-11.3%"]),
        ("| Region | Stores |\n|-|-|\n| North | 41 |\n| South | 52 |", ["41", "52"]),
    ],
)
def test_a_copy_may_be_rounded_transposed_or_renamed(found, table, wrong):
    assert [(kind, words) for kind, _, _, words in found(table)] == [
        ("wrong cell", w) for w in wrong
    ]


@pytest.mark.parametrize(
    ("table", "wrong"),
    [
        ("| Day | Takings ($k) |\n|-|-|\n| Fri | 58.7 |\n| Sat | 96.4 |\n| Sun | 41.0 |", ["96.4"]),
        ("| Day | Takings |\n|-|-|\n| Friday | $58.7k |\n| Saturday | $69.4M |", ["$69.4M"]),
        ("| Day | Margin |\n|-|-|\n| Friday | 21% |\n| Saturday | 62% |", ["62%"]),
        ("| Day | Takings | Margin ($) |\n|-|-|-|\n| Friday | 58,700 | 12,327 |", []),
        ("| Day | Takings | Takings (per head) |\n|-|-|-|\n| Friday | 58,700 | 31 |", []),
    ],
)
def test_a_copy_may_shorten_labels_and_change_units(found, folder, table, wrong):
    rows = "Friday,58700,21%\nSaturday,69400,26%\nSunday,41020,18%\n"
    (folder / "days.csv").write_text(f"Day,Takings ($),Margin\n{rows}")
    problems = found(table, tables=["days.csv"])
    assert [words for kind, *_, words in problems if kind != "not checked"] == wrong


STALE = "| Region | {} |\n|-|-|\n| North | 17 |\n| South | 19 |\n| East | 23 |"


def test_a_table_with_its_sources_labels_is_a_copy_even_if_every_figure_is_wrong(audit):
    assert [each.kind for each in audit(STALE.format("Stores")).problems] == ["wrong cell"] * 3


@pytest.mark.parametrize(
    "text", [STALE.format("Vans"), "Table 1: Targets for next year\n\n" + STALE.format("Stores")]
)
def test_a_table_about_something_else_is_not_checked(audit, text):
    assert [each.kind for each in audit(text).problems] == ["not checked", "uncited source"]


def test_an_axis_title_says_what_is_plotted(found):
    values = [{"Region": "North", "v": 38}, {"Region": "South", "v": 41}]
    spec = {
        "mark": "bar",
        "data": {"values": values},
        "encoding": {"y": {"field": "v", "title": "Revenue"}},
    }
    assert [words for *_, words in found(f"```vega-lite\n{json.dumps(spec)}\n```")] == ["38", "41"]
