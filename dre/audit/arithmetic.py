"""The values that follow from the cells which a sentence is about, each with its working."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from dre.audit.layout import Layout
from dre.grounding.index import Index
from dre.grounding.links import Cell

_MAX_SUMMED = 2000  # cells
_MAX_NAMED = 6  # rows, columns or quoted cells


class Value(NamedTuple):
    size: float
    scale: int
    is_percent: bool
    cells: tuple[Cell, ...]
    working: str


def derivable(
    layout: Layout, quoted: Sequence[Cell], rows: Sequence[int], columns: Sequence[int]
) -> Iterator[Value]:
    """The likeliest first: from quoted cells, then named rows and columns, then totals."""
    index = layout.index
    quoted, rows, columns = (list(dict.fromkeys(x))[:_MAX_NAMED] for x in (quoted, rows, columns))
    for pair in combinations(quoted, 2):
        yield from _of_pair(index, *pair)
    named = [c for c in product(rows, columns) if c[1] in index.columns_of(index.table_of(c[0]))]
    focus = list(dict.fromkeys([*quoted, *named]))
    for cell in focus:
        series = layout.series(cell)
        at = series.index(cell)
        # The period before, the same quarter or month a year before, and the first of all.
        for earlier in dict.fromkeys(at - step for step in (1, 4, 12, at) if 0 < step <= at):
            yield from _of_pair(index, cell, series[earlier])
    for first, second in combinations(focus, 2):
        if first[0] == second[0] or first[1] == second[1]:
            yield from _of_pair(index, first, second)
    for column in dict.fromkeys([*(cell[1] for cell in quoted), *columns]):
        yield from _of_column(layout, column, [cell for cell in focus if cell[1] == column])
    totals = filter(None, (_total(index, _body(index, column)) for column in columns))
    for one, other in combinations(totals, 2):
        yield from _combined(one, other)
    for row in rows:
        columns_over_time = (c for c in columns if c in layout.column_series)
        for cells in {tuple(layout.series((row, c))) for r, c in named if r == row and c in columns_over_time}:
            if len(cells) > 2 and (total := _total(index, cells)):
                yield from (total, _mean(total))


def _of_pair(index: Index, first: Cell, second: Cell) -> Iterator[Value]:
    one, other = _value(index, first), _value(index, second)
    if one and other:
        yield from _combined(one, other)


def _of_column(layout: Layout, column: int, parts: list[Cell]) -> Iterator[Value]:
    index = layout.index
    if not (total := _total(index, _body(index, column))):
        return
    yield _mean(total)
    if total.is_percent:
        return
    yield total
    for part in filter(None, [*(_value(index, cell) for cell in parts), _total(index, parts)]):
        yield from [part] * (len(part.cells) > 1)
        yield from _ratios(part, total)
    series = layout.column_series.get(column, [column])
    for earlier in series[: series.index(column)][-4:]:
        if other := _total(index, _body(index, earlier)):
            yield from (other, *_combined(total, other))


def _combined(one: Value, other: Value) -> Iterator[Value]:
    if one.is_percent != other.is_percent:
        return
    cells, (high, low) = one.cells + other.cells, sorted((one, other), reverse=True)
    if one.scale == other.scale:
        difference = f"{high.working} − {low.working}"
        yield one._replace(size=high.size - low.size, cells=cells, working=difference)
        addition = f"{one.working} + {other.working}"
        yield one._replace(size=one.size + other.size, cells=cells, working=addition)
    for top, bottom in ((one, other), (other, one)):
        for ratio in _ratios(top, bottom):
            yield ratio
            if ratio.is_percent:
                yield ratio._replace(size=ratio.size - 100, working=f"{ratio.working} − 1")


def _ratios(top: Value, bottom: Value) -> Iterator[Value]:
    if bottom.size:
        ratio = top.size / bottom.size * 10.0 ** (top.scale - bottom.scale)
        cells, working = top.cells + bottom.cells, f"{top.working} ÷ {bottom.working}"
        yield from [Value(100 * ratio, 0, True, cells, working)] * (not top.is_percent)
        yield from [Value(ratio, 0, False, cells, working)] * (ratio > 1)


def _value(index: Index, cell: Cell) -> Value | None:
    entry = index.entry_at(*cell)
    if math.isnan(entry.value) or cell[1] in index.key_columns[index.table_of(cell[0])]:
        return None
    return Value(entry.value, entry.scale, entry.is_percent, (cell,), entry.text.strip())


def _body(index: Index, column: int) -> list[Cell]:
    rows = index.rows_of(index.table_of_column(column))
    return [(row, column) for row in rows if not index.is_total(row)] if len(rows) <= _MAX_SUMMED else []


def _total(index: Index, cells: Sequence[Cell]) -> Value | None:
    values = list(filter(None, (_value(index, cell) for cell in cells)))
    if len(values) < 2:
        return None
    size, summed = sum(each.size for each in values), tuple(each.cells[0] for each in values)
    return values[0]._replace(size=size, cells=summed, working=f"the sum of {len(values)} cells")


def _mean(total: Value) -> Value:
    count = len(total.cells)
    return total._replace(size=total.size / count, working=f"the mean of {count} cells")
