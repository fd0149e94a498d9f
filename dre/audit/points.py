"""Take a table apart into points, which can be looked up in a source of any layout."""

from collections.abc import Callable

from dre.audit.document import Place, Point
from dre.judges.cells.contents import content_of
from dre.judges.cells.index import TableIndex
from dre.records import Cell
from dre.tables import Table


def points_of(table: Table, place_of: Callable[[Cell], Place], title: str) -> list[Point]:
    index = TableIndex(table)
    keys = _key_columns(index)
    return [
        Point(
            tuple(cells[key] for key in keys if cells[key].strip()),
            cells[column],
            place_of((row, column)),
            (index.column_name(column), title),
        )
        for row in sorted(index.rows)
        if not index.is_section(row)
        for cells in [table.rows[row]]
        for column in range(len(cells))
        if column not in keys and not content_of(cells[column]).is_blank and table.header[column]
    ]


def _key_columns(index: TableIndex) -> list[int]:
    """The fewest columns of labels that tell the rows apart. Ranks are of this table alone."""
    table = index.table
    others = [c for c in range(len(table.header)) if c not in index.measures]
    # Numbers in the first column are labels only if nothing else is.
    others.sort(
        key=lambda c: c in index.counters or (c in index.numeric and not _are_years(index, c))
    )
    for count in range(1, len(others) + 1):
        keys = {tuple(table.rows[row][c] for c in others[:count]) for row in index.rows}
        if len(keys) == len(index.rows):
            return others[:count]
    return others[:1] or [0]


def _are_years(index: TableIndex, column: int) -> bool:
    return all(1700 <= (index.content(row, column).amount or 0) <= 2100 for row in index.body[:20])
