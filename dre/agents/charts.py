"""Draw a Vega-Lite spec over a query's result. The spec brings no data and fetches nothing."""

import base64
import json
import math
import re
from typing import Any, NamedTuple

from dre.agents.sandbox import ToolError, run_isolated
from dre.agents.sql import Result, objects_in

MAX_SPEC_CHARACTERS = 10_000

_REFUSED = {
    key: reason
    for reason, keys in {
        "a chart fetches and links to nothing": "url href",
        "the data comes from the query alone": "data datasets datum impute lookup",
        "compute it in the query": "calculate expr labelExpr params signal",
    }.items()
    for key in keys.split()
}
_MARKS = (
    "arc area bar boxplot circle errorband errorbar line point rect rule square text tick trail"
)
_VIEWS = {"mark", "layer", "concat", "hconcat", "vconcat", "spec"}
# Transforms that name their outputs themselves.
_OUTPUTS = {"fold": ["key", "value"], "density": ["value", "density"]}
_CONFIG = {"view": {"continuousWidth": 480, "continuousHeight": 280, "discreteWidth": 480}}


class Chart(NamedTuple):
    png: bytes
    svg: str


def draw(spec: object, result: Result) -> Chart:
    """Render `spec`, an object or its JSON, or raise `ToolError`. It blocks, like a query."""
    result.require_evidence()
    values = [dict(zip(result.header, map(_finite, row), strict=True)) for row in result.rows]
    whole = {"config": _CONFIG} | _checked(spec, result) | {"data": {"values": values}}
    drawn = run_isolated("chart", spec=whole)
    return Chart(base64.b64decode(drawn["png"]), drawn["svg"])


def _checked(given: object, result: Result) -> dict[str, Any]:
    try:
        text = given if isinstance(given, str) else json.dumps(given)
        spec = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"the spec is not JSON: {error}") from None
    if len(text) > MAX_SPEC_CHARACTERS:
        raise ToolError(f"the spec is past the limit of {MAX_SPEC_CHARACTERS:,} characters")
    if not isinstance(spec, dict) or not spec.keys() & _VIEWS:
        raise ToolError('the spec must be a Vega-Lite object, with a "mark" and an "encoding"')
    spec = {key: value for key, value in spec.items() if key not in ("$schema", "usermeta")}
    if isinstance(data := spec.get("data"), dict) and not any(
        data[k] for k in data.keys() - {"name"}
    ):
        del spec["data"]  # a placeholder
    nodes = list(objects_in(spec))
    for node in nodes:
        if refused := sorted(node.keys() & _REFUSED):
            raise ToolError(f'the spec may not have "{refused[0]}": {_REFUSED[refused[0]]}')
        is_title = "text" in node and not ("type" in node or isinstance(node["text"], dict))
        label = "" if is_title else node.get("text", "")
        if re.search(r"\d", str(label.get("value", "") if isinstance(label, dict) else label)):
            raise ToolError('a text mark takes its numbers from a "field"')
    if unknown := marks_in(spec) - set(_MARKS.split()):
        raise ToolError(f"there is no mark {min(unknown)!r}, only: {_MARKS}")
    if not any("field" in node or node.get("aggregate") == "count" for node in nodes):
        raise ToolError('the spec draws no column. Write "encoding": {"x": {"field": "NAME"}, …}')
    for name, *cells in zip(result.header, *result.rows, strict=True):
        uses = (node for node in nodes if node.get("field") == name and "aggregate" not in node)
        is_text = not any(re.fullmatch(r"[-+\d.e]+|True|False", str(cell)) for cell in cells)
        if is_text and any(node.get("type") == "quantitative" for node in uses):
            raise ToolError(f"{name!r} holds no numbers, so the chart would be blank")
    _resolve_fields(nodes, result.header)
    return spec


def marks_in(spec: object) -> set[str]:
    """The types of mark that a spec draws, such as "bar"."""
    marks = (node.get("mark") for node in objects_in(spec))
    types = (mark.get("type") if isinstance(mark, dict) else mark for mark in marks)
    return {str(each) for each in types if each}


def _resolve_fields(nodes: list[dict[str, Any]], columns: list[str]) -> None:
    """Vega-Lite draws an empty chart for an unknown field, and reads "No." as a path."""
    known = list(columns)
    for node in nodes:
        named = node.get("as") or [name for key in node for name in _OUTPUTS.get(key, ())]
        known += named if isinstance(named, list) else [named]
    is_pivoted = any("pivot" in node for node in nodes)
    for node in nodes:
        if isinstance(field := node.get("field"), str):
            name = field if field in known else field.replace("\\", "")
            if name not in known and not is_pivoted:
                raise ToolError(f"the query's result has no column {name!r}, only {columns}")
            node["field"] = re.sub(r"""[.\[\]'"\\]""", r"\\\g<0>", name)
            if node["field"] != name and "op" not in node:
                node.setdefault("title", name)


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
