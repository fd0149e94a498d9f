"""What the cells of the tables are: labels, money, or one quantity at different times."""

import re
from functools import cached_property
from itertools import product

from dre.audit.periods import read_label
from dre.audit.sentences import PLANS
from dre.grounding.index import Index
from dre.grounding.links import Cell
from dre.text.numbers import CURRENCIES, is_year

_MAX_PERIODS = 60
_MONEY = re.compile(rf"(?i)[{CURRENCIES}]|(?<![a-z])(?:usd|eur|gbp|chf|jpy|dollars|euros)\b")


class Layout:
    def __init__(self, index: Index) -> None:
        self.index = index

    def series(self, cell: Cell) -> list[Cell]:
        """The same quantity in every period, the earliest first; or just the cell."""
        row, column = cell
        if columns := self.column_series.get(column):
            return [(row, each) for each in columns]
        return [(each, column) for each in self.row_series.get(row, [row])]

    def is_label(self, cell: Cell) -> bool:
        """Whether a cell names its row, as a year does."""
        (row, column), number = cell, self.index.entry_at(*cell).number
        is_key = column in self.index.key_columns[self.index.table_of(row)]
        return is_key and (not number or is_year(number))

    def is_plan(self, cell: Cell) -> bool:
        """Whether a cell is a target, budget or forecast, and no record of what happened."""
        index, (row, column) = self.index, cell
        title = index.tables[index.table_of(row)].title or ""
        return bool(
            PLANS.search(
                f"{title} {index.column_name(column)} {index.row_name(row)}".replace("_", " ")
            )
        )

    def is_money(self, cell: Cell) -> bool:
        row, column = cell
        table = self.index.table_of(row)
        texts = self.index.entry_at(row, column).text, self.index.column_name(column)
        notes = self.index.row_name(row), self.index.tables[table].header[0]
        return any(map(_MONEY.search, (*texts, *notes)))

    @cached_property
    def states_money(self) -> list[bool]:
        """For each table, whether it marks any of its numbers as money."""
        index = self.index
        return [
            any(map(self.is_money, product(index.rows_of(table)[:30], index.columns_of(table))))
            for table in range(len(index.tables))
        ]

    @cached_property
    def column_series(self) -> dict[int, list[int]]:
        index = self.index
        labels = {
            column: (table, read_label(index.column_name(column)))
            for table in range(len(index.tables))
            for column in index.columns_of(table)
        }
        return _series({c: ((t, each.measure), each.period) for c, (t, each) in labels.items()})

    @cached_property
    def row_series(self) -> dict[int, list[int]]:
        """A row's period is in one of its first two cells, and the other may name its subject."""
        index, rows = self.index, dict[int, tuple[object, float | None]]()
        for table in range(len(index.tables)):
            for row in index.rows_of(table):
                entries = [index.entry_at(row, column) for column in index.columns_of(table)[:2]]
                labels = [read_label(entry.text) for entry in entries]
                periods = [each.period for each in labels if each.period and not each.measure]
                names = [
                    e.text
                    for e, x in zip(entries, labels, strict=True)
                    if x.measure and not e.number
                ]
                rows[row] = (table, *names), sum(periods) if periods else None
        return _series(rows)


def _series(labelled: dict[int, tuple[object, float | None]]) -> dict[int, list[int]]:
    groups: dict[object, dict[int, float]] = {}
    for number, (subject, period) in labelled.items():
        if period is not None:
            groups.setdefault(subject, {})[number] = period
    return {
        number: ordered
        for periods in groups.values()
        if 1 < len(periods) == len(set(periods.values())) <= _MAX_PERIODS
        for ordered in [sorted(periods, key=periods.__getitem__)]
        for number in ordered
    }
