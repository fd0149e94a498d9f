"""Stage 2: charts and tables from queries, and the user's images.

The model names a query, a kind of mark and columns. Code writes the Vega-Lite spec, so there is no
place in it for a number of the model's.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dre.agents.charts import draw
from dre.agents.sandbox import ToolError
from dre.agents.sql import Result
from dre.agents.writing.author import Author, Shape, digest_of
from dre.agents.writing.checking import Checker
from dre.agents.writing.materials import Materials, block
from dre.agents.writing.planning import PlannedFigure, Words
from dre.agents.writing.prose import one_line
from dre.audit.readers.pictures import with_spec
from dre.audit.references import CAPTION
from dre.audit.sources import Source
from dre.io.writing import write_tracked
from dre.judges.annotator.prompt import TEXT, strict_object
from dre.llm import Message

MAX_ROWS = 40  # of a table, and groups of bars

_ASK = """Make this {kind} for the report. Its data comes from one DuckDB SELECT over the tables: \
type no number into it. Name the columns in plain words, with units, and order the rows. Reply \
with one JSON object:

"sql": the query
"caption": one sentence that says what is shown, and for which period, with no label or citation"""
_CHART = """
"mark": "bar" to compare, "line" for a series in time, or "point" to relate two measures
"x": the result's column of categories or periods, or for "point" of the first measure
"y": a list of the result's columns to plot, all in one unit
"series": a column whose values get a colour each, or ""; it needs a single "y"
"y_title": the measure, with its unit"""
_TABLE_FIELDS: dict[str, Any] = {"sql": TEXT, "caption": TEXT}
_CHART_FIELDS = _TABLE_FIELDS | {
    "mark": TEXT | {"enum": ["bar", "line", "point"]},
    "x": TEXT,
    "y": {"type": "array", "items": TEXT},
    "series": TEXT,
    "y_title": TEXT,
}


class _TableReply(Shape):
    sql: Words
    caption: Words


class _ChartReply(_TableReply):
    mark: Literal["bar", "line", "point"]
    x: str
    y: Annotated[
        list[str], BeforeValidator(lambda y: [y] if isinstance(y, str) else y), Field(min_length=1)
    ]
    series: str | None = None
    y_title: Words


@dataclass
class Exhibit:
    """A figure or table of the report. A table has no picture, and an image no data."""

    label: str  # such as "Figure 2"
    caption: str
    sources: list[int]
    png: bytes = b""
    data: Source | None = None
    sql: str = ""


async def make_exhibit(
    author: Author,
    task: str,
    materials: Materials,
    checker: Checker,
    label: str,
    planned: PlannedFigure,
) -> Exhibit:
    if planned.kind == "image" and planned.source:
        png = materials.files[planned.source - 1].png
        return Exhibit(label, _caption(planned.shows), [planned.source], png)
    is_chart = planned.kind == "chart"

    async def read(text: str) -> Exhibit:
        reply = (_ChartReply if is_chart else _TableReply).read(text)
        result, caption = materials.query(reply.sql), _caption(reply.caption)
        if not is_chart and len(result.rows) > MAX_ROWS:
            raise ToolError(f"a table may have {MAX_ROWS} rows, and this has {len(result.rows)}")
        data = checker.add_result(one_line(planned.shows), reply.sql)
        if wrong := [n.note for n in await checker.check(caption) if n.status == "contradicted"]:
            raise ToolError(f"the caption is contradicted: {'; '.join(wrong)}")
        png = _picture(reply, result) if isinstance(reply, _ChartReply) else b""
        return Exhibit(label, caption, materials.read_by(result), png, data, reply.sql)

    with_tables = [number for number, file in enumerate(materials.files, 1) if file.tables]
    shared = materials.shown(with_tables) + materials.schema() + block("task", task)
    ask = block("figure", planned.shows) + _ASK.format(kind=planned.kind) + _CHART * is_chart
    name = f"{planned.kind}.{digest_of(planned.shows)}"
    schema = strict_object(**(_CHART_FIELDS if is_chart else _TABLE_FIELDS))
    turns = [Message("user", shared + ask, shared=len(shared))]
    exhibit = await author.produce(f"{name}.json", turns, read, schema)
    if exhibit.png:
        write_tracked(author.folder / f"{name}.png", exhibit.png)
    return exhibit


def _caption(text: str) -> str:
    """Without a label of the model's own, since the polisher numbers the figures."""
    label = CAPTION.match(text)
    return one_line(text[label.end() :].lstrip("* ") if label else text)


def _picture(chart: _ChartReply, result: Result) -> bytes:
    """It carries the columns that it plots, so that `dre audit` can compare them."""
    png, table = draw(*_spec(chart, result)).png, result.table()
    shown = {chart.x, chart.series, *chart.y}
    rows = [
        {k: v for k, v in zip(table.header, row, strict=True) if k in shown} for row in table.rows
    ]
    return with_spec(png, {"mark": chart.mark, "data": {"values": rows}})


def _spec(chart: _ChartReply, result: Result) -> tuple[dict[str, Any], Result]:
    """The spec, and the result in the long form that it draws."""
    for name in (chart.x, *chart.y, *filter(None, [chart.series])):
        if name not in result.header:
            raise ToolError(f"the query's result has no column {name!r}, only {result.header}")
    if chart.series and len(chart.y) > 1:
        raise ToolError('with a "series", "y" must be one column')
    rows = [
        [row[chart.x], str(row[chart.series]) if chart.series else name, row[name]]
        for row in (dict(zip(result.header, each, strict=True)) for each in result.rows)
        for name in chart.y
        if row[name] is not None
    ]
    is_x_number, is_y_number = (all(isinstance(r[c], int | float) for r in rows) for c in (0, 2))
    if not is_y_number or (chart.mark == "point" and not is_x_number):
        raise ToolError("a measure must be a column of numbers")
    if chart.mark != "point" and len({(str(x), series) for x, series, _ in rows}) < len(rows):
        raise ToolError(f"several rows have the same {chart.x!r}. Aggregate them, or give a series")

    has_colours = len({series for _, series, _ in rows}) > 1
    series = {"field": "series", "type": "nominal", "sort": None, "title": None}
    x: dict[str, Any] = {"field": "x", "type": "ordinal", "sort": None, "title": chart.x}
    y: dict[str, Any] = {"field": "y", "type": "quantitative", "title": chart.y_title}
    encoding = {"x": x, "y": y} | ({"color": series} if has_colours else {})
    spec = {"width": 520, "height": 240, "mark": {"type": chart.mark}, "encoding": encoding}
    if chart.mark == "bar":  # lying down, so that long labels can be read
        if len({str(row[0]) for row in rows}) > MAX_ROWS:
            raise ToolError(f"a chart may have {MAX_ROWS} groups of bars")
        encoding |= {"x": y, "y": x} | ({"yOffset": series} if has_colours else {})
        spec["height"] = max(120, (16 if has_colours else 26) * len(rows))
    elif is_x_number:
        axis = {"format": "d", "tickMinStep": 1} if all(r[0] % 1 == 0 for r in rows) else {}
        x |= {"type": "quantitative", "scale": {"zero": False}, "axis": axis}
    else:
        x["axis"] = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8}
        x["axis"]["ticks"] = len(rows) < 100
    if chart.mark == "line":
        spec["mark"] = {"type": "line", "point": len(rows) < 100}
    elif chart.mark == "point":
        spec["mark"] = {"type": "point", "filled": True, "size": 90}
        x["scale"] = y["scale"] = {"zero": False, "padding": 12}
    return spec, replace(result, header=["x", "series", "y"], rows=rows)
