"""What scores can be broken down by: a field of the records, the tables' size, or the findings."""

import json
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from statistics import quantiles
from typing import Any, get_args

from pydantic import BaseModel

from dre.records import Cell, Finding, FindingType, Kind, Record, Response
from dre.tables import Table

Value = str | int | float | bool | None
Trait = tuple[str, str]  # a facet of a finding, and its level

SIZE = "table.size"
_THIRDS = ("first_third", "middle_third", "last_third")
# A response may have findings at several levels, so a facet does not split a group.
FACETS: dict[str, tuple[str, ...]] = {
    "kind": get_args(Kind),
    "type": (*get_args(FindingType), "other"),
    "row": _THIRDS,
    "column": _THIRDS,
}
_SIZES = {
    50: "up to 50 cells",
    200: "51 to 200 cells",
    1000: "201 to 1,000 cells",
    math.inf: "over 1,000 cells",
}
_MAX_LEVELS = 20  # a numeric field with more values is cut at its quartiles


def traits_of(record: Record, response: Response) -> frozenset[Trait]:
    tables = [*record.tables, *response.results]

    def traits() -> Iterator[Trait]:
        for finding in response.findings:
            yield "kind", finding.kind
            yield "type", finding.type or "other"
            for row, column in cells_of(finding, tables):
                table = tables[finding.table]
                yield "row", _third(row, len(table.rows))
                yield "column", _third(column, len(table.header))

    return frozenset(traits())


def cells_of(finding: Finding, tables: Sequence[Table]) -> list[Cell]:
    """Those of a finding's cells that exist. A table may have been edited since it was judged."""
    return [
        (row, column)
        for table in tables[finding.table : finding.table + 1]
        for row, column in finding.cells
        if 0 <= row < len(table.rows) and 0 <= column < len(table.header)
    ]


def _third(index: int, count: int) -> str:
    return _THIRDS[int(3 * (index + 0.5) / count)]


def field_value(record: Record, response: Response, path: str) -> Value:
    """A field of the record, or else of the response. Dots reach into nested objects."""
    value = _lookup(record, path)
    value = _lookup(response, path) if value is None else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _lookup(parent: Any, path: str) -> Any:
    if not isinstance(parent, BaseModel | dict):
        return None
    fields = dict(parent)
    if path in fields or "." not in path:
        return fields.get(path)
    head, rest = path.split(".", 1)
    return _lookup(fields.get(head), rest)


def size_level(cells: int) -> tuple[int, Value]:
    """The rank and the name of a size's range."""
    rank = bisect_left(list(_SIZES), cells)
    return rank, list(_SIZES.values())[rank]


def levels(values: Sequence[Value]) -> list[tuple[int, Value]]:
    """The rank and the level of each of a field's values. Numbers come first, and None last."""
    distinct = set(values) - {None}
    numbers = sorted(value for value in distinct if isinstance(value, int | float))
    if len(numbers) == len(distinct) > _MAX_LEVELS:
        return _quartiles(values, numbers)
    order = [*numbers, *sorted(value for value in distinct if isinstance(value, str)), None]
    ranks = {value: rank for rank, value in enumerate(order)}
    return [(ranks[value], value) for value in values]


def _quartiles(values: Sequence[Any], distinct: list[float]) -> list[tuple[int, Value]]:
    cuts = quantiles([value for value in values if value is not None])
    parts = [[each for each in distinct if bisect_left(cuts, each) == rank] for rank in range(4)]
    names = [f"{part[0]:.10g} to {part[-1]:.10g}" if part else None for part in parts] + [None]
    ranks = (4 if value is None else bisect_left(cuts, value) for value in values)
    return [(rank, names[rank]) for rank in ranks]
