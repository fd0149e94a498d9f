"""The values that follow from the cells which a sentence is about, each with its working."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal, NamedTuple

from dre.audit.layout import Layout
from dre.grounding.links import Cell

Operation = Literal["cell", "difference", "sum", "total", "mean", "share", "change", "ratio"]

_MAX_SUMMED = 2000  # cells
_MAX_NAMED = 6  # rows, columns or quoted cells
_MAX_BESIDE = 12  # cells of a quoted cell's row or column
_PERIODS_BACK = (1, 4, 12)  # the one before, and the same quarter or month a year before


class Value(NamedTuple):
    size: float
    scale: int
    is_percent: bool
    cells: tuple[Cell, ...]
    working: str
    operation: Operation = "cell"


@dataclass
class Topic:
    """What a sentence is about, the surest first."""

    quoted: list[Cell]  # by it, and then by the sentence before
    rows: list[int]
    columns: list[int]


class Arithmetic:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._index = layout, layout.index
        self._totals: dict[int, Value | None] = {}

    def derivable(self, topic: Topic) -> Iterator[Value]:
        """The likeliest first: from quoted cells, then from named rows and columns."""
        index = self._index
        quoted = list(dict.fromkeys(topic.quoted))[:_MAX_NAMED]
        rows, columns = (list(dict.fromkeys(x))[:_MAX_NAMED] for x in (topic.rows, topic.columns))
        crossed = product(dict.fromkeys([*rows, *(row for row, _ in quoted)]), columns)
        named = [(r, c) for r, c in crossed if c in index.columns_of(index.table_of(r))]
        focus = list(dict.fromkeys([*quoted, *named]))

        pairs = [*combinations(quoted, 2), *self._over_time(quoted)]
        pairs += ((a, b) for a, b in combinations(focus, 2) if b in named and _in_line(a, b))
        yield from self._of_pairs(pairs)
        for column in dict.fromkeys([*columns, *(column for _, column in quoted)]):
            yield from self._of_column(column, [cell for cell in focus if cell[1] == column])
        yield from self._of_pairs(self._over_time([*named, *self._latest(rows)]))
        for one, other in combinations(filter(None, map(self._column_total, columns)), 2):
            if one.cells[0][0] == other.cells[0][0]:
                yield from _combined(one, other, are_alike=False)
        for series in dict.fromkeys(tuple(self._layout.series(cell)) for cell in focus):
            if len(series) > 2 and (total := self._total(series)):
                yield from (total, _mean(total))
        yield from self._of_pairs([(a, b) for a in quoted for b in self._beside(a)])

    def _over_time(self, cells: list[Cell]) -> list[tuple[Cell, Cell]]:
        pairs = []
        for cell in cells:
            series = self._layout.series(cell)
            at, last = series.index(cell), len(series) - 1
            others = [*(at - step for step in _PERIODS_BACK), 0, last, min(at + 1, last)]
            pairs += [(cell, series[other]) for other in others if 0 <= other != at]
        return pairs

    def _latest(self, rows: list[int]) -> list[Cell]:
        """The last cell of each series in these rows."""
        ends = sorted({series[-1] for series in self._layout.column_series.values()})
        index = self._index
        return [(r, c) for r in rows for c in ends if c in index.columns_of(index.table_of(r))]

    def _beside(self, cell: Cell) -> list[Cell]:
        """The other measures of a cell's subject and period."""
        (row, column), table = cell, self._index.table_of(cell[0])
        if len(self._layout.column_series.get(column, ())) > len(self._index.columns_of(table)) / 2:
            return [(each, column) for each in self._index.rows_of(table)[:_MAX_BESIDE]]
        return [(row, each) for each in self._index.columns_of(table)[:_MAX_BESIDE]]

    def _of_pairs(self, pairs: list[tuple[Cell, Cell]]) -> Iterator[Value]:
        for first, second in dict.fromkeys((min(pair), max(pair)) for pair in pairs):
            one, other = self._value(first), self._value(second)
            if one and other and first != second:
                are_alike = first[1] == second[1] or second in self._layout.series(first)
                yield from _combined(one, other, are_alike)

    def _of_column(self, column: int, parts: list[Cell]) -> Iterator[Value]:
        if not (total := self._column_total(column)):
            return
        yield _mean(total)
        if total.is_percent:
            return
        yield total
        for part in filter(None, [*map(self._value, parts), self._total(parts)]):
            yield from [part] * (part.operation == "total")
            yield from _quotients(part, total, are_alike=False)
        series = self._layout.column_series.get(column, [column])
        for earlier in reversed(series[: series.index(column)][-4:]):
            if other := self._column_total(earlier):
                yield from (other, *_combined(total, other, are_alike=True))

    def _column_total(self, column: int) -> Value | None:
        if column not in self._totals:
            rows = self._index.rows_of(self._index.table_of_column(column))
            body = (row for row in rows if not self._index.is_total(row))
            cells = [(row, column) for row in body] if len(rows) <= _MAX_SUMMED else []
            self._totals[column] = self._total(cells)
        return self._totals[column]

    def _total(self, cells: Sequence[Cell]) -> Value | None:
        values = list(filter(None, map(self._value, cells)))
        if len(values) < 2:
            return None
        summed = tuple(each.cells[0] for each in values)
        size = sum(each.size * 10.0 ** (each.scale - values[0].scale) for each in values)
        row, column = summed[0]
        name = self._index.column_name(column) if summed[1][0] != row else self._index.row_name(row)
        working = f"the sum of {len(values)} cells of {name}"
        return values[0]._replace(size=size, cells=summed, working=working, operation="total")

    def _value(self, cell: Cell) -> Value | None:
        entry = self._index.entry_at(*cell)
        if math.isnan(entry.value) or self._layout.is_label(cell):
            return None
        return Value(entry.value, entry.scale, entry.is_percent, (cell,), entry.text.strip())


def _in_line(one: Cell, other: Cell) -> bool:
    return one[0] == other[0] or one[1] == other[1]


def _combined(one: Value, other: Value, are_alike: bool) -> Iterator[Value]:
    """Two measures are added or subtracted only if they are of about one size."""
    if one.is_percent != other.is_percent:
        return
    high, low = sorted((one, other), reverse=True)
    are_alike = one.scale == other.scale and (are_alike or 3 * low.size > high.size)
    if are_alike:
        unit = one.scale, one.is_percent, high.cells + low.cells
        yield Value(
            high.size - low.size,
            *unit,
            f"{high.working} − {low.working}".replace("− -", "+ "),
            "difference",
        )
        yield Value(high.size + low.size, *unit, f"{high.working} + {low.working}", "sum")
    for top, bottom in ((other, one), (one, other)):
        yield from _quotients(top, bottom, are_alike)


def _quotients(top: Value, bottom: Value, are_alike: bool) -> Iterator[Value]:
    if not bottom.size:
        return
    ratio = top.size / bottom.size * 10.0 ** (top.scale - bottom.scale)
    cells, working = top.cells + bottom.cells, f"{top.working} ÷ {bottom.working}"
    if are_alike and ratio > 0:
        yield Value(100 * (ratio - 1), 0, True, cells, f"{working} − 1", "change")
    if abs(ratio) < 2 and not top.is_percent:
        yield Value(100 * ratio, 0, True, cells, working, "share")
    yield Value(ratio, 0, False, cells, working, "ratio")


def _mean(total: Value) -> Value:
    working = total.working.replace("the sum", "the mean", 1)
    return total._replace(size=total.size / len(total.cells), working=working, operation="mean")
