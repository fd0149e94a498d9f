"""The data inside Vega-Lite and Plotly charts."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from dre.audit.document import Chart, Locate, Place, Point
from dre.audit.points import points_of
from dre.io.files import WrittenNumber
from dre.tables.structured import table_from_data
from dre.tables.table import cell_text

_OPENING = re.compile(r'\{\s*"|\[\s*\{\s*"')
_MAX_OPENINGS = 200
_VIEWS = ("layer", "hconcat", "vconcat", "concat")


def charts_in(source: str, locate: Locate) -> list[Chart]:
    """Every chart that stands as JSON in a script or code block."""
    decoder, charts, position = json.JSONDecoder(parse_float=WrittenNumber), [], 0
    for _ in range(_MAX_OPENINGS):
        if not (opening := _OPENING.search(source, position)):
            break
        try:
            spec, position = decoder.raw_decode(source, opening.start())
            if isinstance(spec, list):  # Plotly.newPlot(id, traces, layout)
                spec = {"data": spec}
                with suppress(ValueError):
                    spec["layout"] = decoder.raw_decode(source, source.index("{", position))[0]
        except (ValueError, RecursionError):
            position = opening.end()
            continue
        if chart := chart_of(spec, locate(opening.start())):
            charts.append(chart)
    return charts


def chart_of(spec: Any, place: Place) -> Chart | None:
    """None if it is no chart."""
    if not isinstance(spec, dict):
        return None
    traces = spec.get("data")
    try:
        if isinstance(traces, list) and any({"x", "y", "values", "z"} & set(t) for t in traces):
            layout = spec.get("layout") or {}
            return Chart(
                place, _title(layout), [p for t in traces for p in _trace(t, layout, place)]
            )
        if "vega" in str(spec.get("$schema")) or {"mark", *_VIEWS} & spec.keys():
            chart = Chart(place, _title(spec))
            for data in _data_in(spec):
                rows = data.get("values") or spec.get("datasets", {}).get(data.get("name"))
                if rows and isinstance(rows, list):
                    points = points_of(table_from_data(rows), lambda _: place, chart.title)
                    chart.points += (_under_axis_title(each, spec) for each in points)
                elif "url" in data:
                    chart.why_unchecked = "its data is at a URL, and none is fetched"
            return chart
    except (TypeError, ValueError, AttributeError, KeyError):
        return Chart(place)
    return None


def _under_axis_title(point: Point, spec: dict[str, Any]) -> Point:
    """The reader sees the axis's title, whatever the field is called."""
    for channel in spec.get("encoding", {}).values():
        if isinstance(channel, dict) and channel.get("field") == point.hints[0]:
            title = _title(channel) or _title(channel.get("axis") or {})
            return point._replace(hints=(title, *point.hints)) if title else point
    return point


def _data_in(view: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if isinstance(view.get("data"), dict):
        yield view["data"]
    for inner in [*(each for key in _VIEWS for each in view.get(key, [])), view.get("spec")]:
        yield from _data_in(inner) if inner else ()


def _trace(trace: dict[str, Any], layout: dict[str, Any], place: Place) -> Iterator[Point]:
    across, up = ("y", "x") if trace.get("orientation") == "h" else ("x", "y")
    labels, values = (
        _array(trace.get(a, trace.get(b))) for a, b in ((across, "labels"), (up, "values"))
    )
    hints = str(trace.get("name") or ""), _title(layout.get(f"{up}axis") or {}), _title(layout)
    for label, value in zip(labels, values, strict=False):
        if value is not None:
            yield Point((cell_text(label),), cell_text(value), place, hints)


def _array(values: Any) -> list[Any]:
    if isinstance(values, dict):  # Plotly packs NumPy's arrays
        return list(np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"]).tolist())
    return list(values or [])


def _title(holder: dict[str, Any]) -> str:
    title = holder.get("title") or ""
    return str(title.get("text") or "" if isinstance(title, dict) else title)
