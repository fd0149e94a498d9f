"""Take a table apart into points, which can be looked up in a source of any layout."""

from collections.abc import Callable

from dre.audit.document import Place, Point
from dre.grounding.index import Index
from dre.records import Cell
from dre.tables import Table
from dre.text.numbers import is_year


def points_of(table: Table, place_of: Callable[[Cell], Place], title: str) -> list[Point]:
    index = Index([table.model_copy(update={"title": title})])
    keys = _key_columns(index)
    return [
        Point(
            tuple(cells[key] for key in keys if cells[key].strip()),
            cells[column],
            place_of((row, column)),
            (table.column_name(column), title),
            entry,
        )
        for row, cells in enumerate(table.rows)
        if len(set(cells)) > 1  # a row of one merged cell heads a section
        for column in range(len(cells))
        for entry in [index.entry_at(row, column)]
        if column not in keys and entry.tokens and table.header[column]
    ]


def is_measure(index: Index, column: int) -> bool:
    """Whether a column holds mostly amounts, and not names, years or dates."""
    entries = [index.entry_at(row, column) for row in range(min(index.height, 200))]
    amounts = sum(bool(each.number and not is_year(each.number)) for each in entries)
    return 2 * amounts > sum(bool(each.tokens) for each in entries)


def _key_columns(index: Index) -> list[int]:
    """The fewest columns of labels that tell the rows apart, or else the first column."""
    rows = index.tables[0].rows
    labels = [column for column in range(index.width) if not is_measure(index, column)]
    for count in range(1, len(labels) + 1):
        if len({tuple(cells[c] for c in labels[:count]) for cells in rows}) == len(rows):
            return labels[:count]
    return labels[:1] or [0]
