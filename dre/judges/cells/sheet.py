"""One table as sets of rows: its body, its sections, and the rows that hold a value."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from dre.grounding.index import Entry, Index, Matches
from dre.grounding.mentions import Kind, Mention
from dre.text.dates import Date
from dre.text.tokens import TIME

Rows = int  # a set of one table's rows, as bits
MAX_ROWS = 2000  # sets are checked in tables up to this height
_YES = {"yes", "y", "true", "ja", "sí", "oui", "sim", "是", "✓"}
_NO = {"no", "n", "false", "nein", "non", "não", "否", "✗", "-"}
_EMPTY = ("0", "no", "none", "na", "null", "nan", "nil", "false")
_RELATED = 0.6  # what a word of like meaning counts for, beside the word itself
_MAX_COLUMNS = 40
_MAX_SECTION = 15  # rows


def members(rows: Rows) -> Iterator[int]:
    while rows:
        lowest = rows & -rows
        yield lowest.bit_length() - 1
        rows ^= lowest


def as_rows(rows: Iterable[int]) -> Rows:
    return sum(1 << row for row in set(rows))


class Sheet:
    """One table, with its rows and columns counted from 0."""

    def __init__(self, index: Index, table: int) -> None:
        self.index = index
        self.first_row, self.first_column = index.first_rows[table], index.first_columns[table]
        self.height = len(index.tables[table].rows)
        self.grid = index.grid[self.first_row : self.first_row + self.height]
        self.columns = list(zip(*self.grid, strict=True))[:_MAX_COLUMNS]
        self._holders: dict[int, Rows] = {}

    @cached_property
    def body(self) -> Rows:
        """The rows that are neither totals nor headings."""
        entries, first = self.index.entries, self.first_row
        columns = list(self.measures.values()) if self.height > 3 else []
        sums = sum(0 < abs(c[-1]) > 50 * abs(sum(c[:-1]) - c[-1]) for c in columns)
        height = self.height - (sums > 1 or sums == len(columns) == 1)  # under any name
        return as_rows(
            row
            for row, line in enumerate(self.grid[:height])
            if not self.index.is_total(first + row)
            and (len(line) < 2 or any(entries[entry].tokens for entry in line[1:]))
        )

    @cached_property
    def measures(self) -> dict[int, list[float]]:
        """The columns that have an order, as numbers."""
        entries = self.index.entries
        columns = ([_ordinal(entries[entry]) for entry in column] for column in self.columns)
        return {
            number: column
            for number, column in enumerate(columns)
            if 2 * sum(map(math.isnan, column)) < len(column)
        }

    @cached_property
    def sections(self) -> list[tuple[Rows, Rows]]:
        """The rows under a heading or above their sum, each with the rows that name them."""
        borders = [-1, *members(~self.body & (1 << self.height) - 1), self.height]
        spans = [(a + 1, b) for a, b in pairwise(borders) if len(borders) > 3]
        for column in list(self.measures.values())[-2:]:
            for end, total in enumerate(column[:100]):
                sums = accumulate(x if x == x else 0 for x in column[:end][::-1][:_MAX_SECTION])
                spans += [
                    (start + opens, end)
                    for start, each in zip(range(end - 1, -1, -1), sums, strict=False)
                    for opens in (0, 1)  # a bridge opens with a row that is no item of it
                    if abs(each - total) < 1e-3 * abs(total) and abs(total) > 20
                ]
        found = {(1 << b) - (1 << a): 1 << b | 1 << a >> 1 for a, b in spans if b - a > 1}
        return [(rows, names) for rows, names in found.items() if rows != self.body]

    @cached_property
    def categories(self) -> list[tuple[int, ...]]:
        """The columns that put the rows in a few groups."""
        return [
            column
            for number, column in enumerate(self.columns)
            if number not in self.measures and 1 < len(set(column)) <= 0.6 * len(column)
        ]

    @cached_property
    def flags(self) -> dict[int, Rows]:
        """The yes-or-no columns, with the rows that say yes."""
        found = {}
        for number, column in enumerate(self.columns):
            texts = [self.index.entries[entry].text.strip().lower() for entry in column]
            if _YES | _NO | {""} >= set(texts) and not _YES.isdisjoint(texts):
                found[number] = as_rows(row for row, text in enumerate(texts) if text in _YES)
        return found

    def filled(self, column: int) -> Rows:
        """The rows that have something there: no blank, zero or "none"."""
        entries = (self.index.entries[line[column]] for line in self.grid)
        return as_rows(
            r for r, e in enumerate(entries) if e.tokens and e.tokens[0].key not in _EMPTY
        )

    def cells_of(
        self, mention: Mention, matches: Matches, named: dict[int, float]
    ) -> tuple[Rows, int] | None:
        """The rows that hold a value, and its column: one that is named, if any is."""
        by_column: dict[int, Rows] = {}
        floor = 0.6 * max(matches.values(), default=0)
        for number, quality in matches.items():
            entry = self.index.entries[number]
            for row, column in (
                zip(entry.rows, entry.columns, strict=False) if quality >= floor else ()
            ):
                if 0 <= row - self.first_row < self.height:
                    column -= self.first_column
                    by_column[column] = by_column.get(column, 0) | 1 << row - self.first_row
        if not by_column:
            return None
        column = max(by_column, key=lambda each: (named.get(each, 0), by_column[each].bit_count()))
        if (
            not named.get(column)
            and mention.is_amount
            and not self.measures.keys().isdisjoint(named)
        ):
            return 0, column
        return by_column[column], column

    def holders(self, entry: int, column: int = -1) -> Rows:
        if column >= 0:
            return as_rows(row for row, each in enumerate(self.columns[column]) if each == entry)
        if (rows := self._holders.get(entry)) is None:
            found = (row - self.first_row for row in self.index.entries[entry].rows)
            rows = self._holders[entry] = as_rows(row for row in found if 0 <= row < self.height)
        return rows

    def rows_of(self, mention: Mention, least: float = 0.45) -> Rows:
        """The rows with a cell that fits a mention at least `least` times as well as the best."""
        entries = self.index.entries
        cells = {n: quality for n, quality in mention.matches.items() if not entries[n].is_label}
        floor, rows = least * max(cells.values(), default=0), 0
        for number, quality in cells.items():
            if quality >= floor:
                rows |= self.holders(number)
        return rows

    def named_columns(self, mentions: Iterable[Mention]) -> dict[int, float]:
        named: dict[int, float] = {}
        for mention in mentions:
            near = {number: _RELATED * quality for number, quality in mention.related.items()}
            for number, quality in (near | mention.matches).items():
                if (entry := self.index.entries[number]).is_label and len(entry.columns) == 1:
                    column = entry.columns[0] - self.first_column
                    if 0 <= column < len(self.grid[0]):
                        named[column] = min(named.get(column, 0) + 1.5 * quality, 1)
        return named


@lru_cache(maxsize=16)
def sheet_of(index: Index, table: int) -> Sheet | None:
    return Sheet(index, table) if 0 < len(index.tables[table].rows) <= MAX_ROWS else None


def limits_of(mention: Mention) -> list[float]:
    """What a number or date may be in the table's own unit."""
    if mention.dates:
        return [_day(mention.dates[0])]
    if mention.kind is Kind.DATE:
        return [_hour(mention.key)]
    if not (number := mention.number) or not mention.is_value:
        return []
    shifts = (
        {0, -2} if number.is_percent else {number.scale - s for s in (0, 3, 4, 6, number.scale)}
    )
    values = {number.value, number.other_reading} if number.separator == "." else {number.value}
    return [
        float(v.scaleb(s))
        for v in values
        for s in (shifts if number.scale or number.is_percent else (0,))
    ]


def _ordinal(entry: Entry) -> float:
    if entry.dates:
        return _day(entry.dates[0])
    return (
        _hour(entry.tokens[0].key) if entry.tokens and entry.tokens[0].kind == TIME else entry.value
    )


def _hour(key: str) -> float:
    hours, minutes, *_ = key.split(":")
    return int(hours) + float(minutes) / 60


def _day(date: Date) -> float:
    return (date.year or 0) + date.month / 13 + (date.day or 0) / 420
