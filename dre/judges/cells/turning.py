"""A table with a thing in each column is turned round, since the checks expect one a row."""

import re

from dre.judges.cells.contents import content_of
from dre.judges.cells.headers import count_subheaders
from dre.judges.cells.tokens import is_year, phrase_keys, words
from dre.records import Cell
from dre.tables import Table

_CORNERS = words("attribute spec specification feature property field characteristic")
_MOST_ATTRIBUTES = 60
_MOST_THINGS = 50
_MARKS = re.compile(r"[$€£¥%]")


def is_on_its_side(table: Table) -> bool:
    """Whether each row holds one kind of value, and the kinds differ from row to row."""
    if not (1 < len(table.rows) <= _MOST_ATTRIBUTES and 2 < len(table.header) <= _MOST_THINGS):
        return False
    things = [phrase_keys(name)[0] for name in table.header[1:]]
    attributes = [content_of(row[0]) for row in table.rows]
    if not all(things) or len(set(things)) < len(things) or count_subheaders(table):
        return False
    if any(is_year(key) for keys in things for key in keys):
        return False  # accounts, which are read by line and period
    if any(not each.keys or each.amount is not None or each.dates for each in attributes):
        return False
    kinds = [{_kind(cell) for cell in row[1:] if content_of(cell).keys} for row in table.rows]
    if not all(len(each) == 1 for each in kinds):
        return False
    found = set().union(*kinds)
    is_mixed = len(found) > 1 and not found.isdisjoint(("date", "name"))
    return is_mixed or not _CORNERS.isdisjoint(phrase_keys(table.header[0])[0])


def turned(table: Table) -> Table:
    header, *rows = map(list, zip(table.header, *table.rows, strict=True))
    return Table(title=table.title, header=header, rows=rows)


def turned_back(cell: Cell) -> Cell:
    """A thing's name was in the header, which has no cells, so its first value stands for it."""
    row, column = cell
    return max(column - 1, 0), row + 1


def _kind(cell: str) -> str:
    content = content_of(cell)
    if content.amount is None:
        return "date" if content.dates else "name"
    return "".join(_MARKS.findall(cell)[:1])
