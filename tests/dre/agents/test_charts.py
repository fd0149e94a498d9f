from dataclasses import replace

import pytest

from dre import Table
from dre.agents.charts import draw
from dre.agents.sandbox import ToolError, run_isolated
from dre.agents.sql import Database

ENCODING = {"x": {"field": "Crew"}, "y": {"field": "No. [won]", "type": "quantitative"}}
BARS = {"mark": "bar", "encoding": ENCODING}


@pytest.fixture(scope="module")
def result():
    table = Table(header=["Crew", "No. [won]"], rows=[["<b>Tern", "1,204"], ["Heron", "9"]])
    return Database([table]).query("FROM t")


def test_the_bars_are_the_querys_numbers(result):
    chart = draw(BARS | {"data": {"name": "t"}, "title": {"text": "In 2024"}}, result)
    assert chart.png.startswith(b"\x89PNG")
    assert "Crew: &lt;b&gt;Tern; No. [won]: 1204" in chart.svg


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": {"values": [{"Crew": "Tern"}]}}, "from the query alone"),
        ({"layer": [BARS | {"data": {"sequence": {"start": 0, "stop": 9}}}]}, "query alone"),
        ({"encoding": {"y": {"datum": 12}}}, "from the query alone"),
        ({"encoding": {"text": {"value": "12"}}}, 'from a "field"'),
        ({"mark": {"type": "text", "text": "12"}}, 'from a "field"'),
        ({"transform": [{"calculate": "12", "as": "y"}]}, "compute it in the query"),
        ({"encoding": {"y": {"field": "Wins"}}}, "no column 'Wins'"),
        ({"encoding": {"y": {"field": "Crew", "type": "quantitative"}}}, "holds no numbers"),
        ({"encoding": {"x": "Crew"}}, "draws no column"),
        ({"title": "x" * 10_000}, "10,000 characters"),
        ({"width": 100_000}, "pixels"),
        ({"mark": "pie"}, "no mark 'pie'.*arc"),
    ],
)
def test_a_bad_spec_is_refused(result, change, cause):
    with pytest.raises(ToolError, match=cause):
        draw(BARS | change, result)


@pytest.mark.parametrize("spec", ["{", "[]", "{}", "[" * 5000])
def test_what_is_no_spec_is_refused(result, spec):
    with pytest.raises(ToolError, match="the spec"):
        draw(spec, result)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"has_literals": True}, "typed"),
        ({"is_truncated": True}, "Aggregate"),
        ({"rows": []}, "no"),
    ],
)
def test_a_result_that_would_mislead_is_refused(result, change, cause):
    with pytest.raises(ToolError, match=cause):
        draw(BARS, replace(result, **change))


def test_nothing_is_fetched(result, server):
    remote = BARS | {"data": {"url": f"{server.url}/rows.json"}}
    picture = {"mark": {"type": "image", "url": f"{server.url}/a.png"}}
    for spec in (remote, picture):
        with pytest.raises(ToolError):
            draw(spec, result)
        with pytest.raises(ToolError):  # the renderer refuses too, without the check before it
            run_isolated("chart", spec={"data": {"values": [{}]}} | spec)
    assert not server.all_headers
