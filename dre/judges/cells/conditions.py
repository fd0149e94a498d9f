"""What could have picked a set of rows: a value, a threshold, two columns or a rank."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import permutations
from typing import NamedTuple

from dre.grounding.index import Entry, Index
from dre.grounding.mentions import Mention
from dre.text.dates import Date

Rows = int  # a set of one table's rows, as bits
MAX_ROWS = 2000  # sets are checked in tables up to this height
_YES = {"yes", "y", "true", "ja", "sí", "oui", "sim", "是", "✓"}
_NO = {"no", "n", "false", "nein", "non", "não", "否", "✗", "-"}
_MAX_COLUMNS = 40
_MAX_COMPARED = 8  # columns, so that their pairs stay few


class Condition(NamedTuple):
    kind: str
    rows: Rows
    naming: float  # how much of it the text states, 0 to 2
    column: int = -1
    direction: int = 0  # of a threshold: 1 for above, -1 for below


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
        return as_rows(
            row
            for row, line in enumerate(self.grid)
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
    def flags(self) -> dict[int, Rows]:
        """The yes-or-no columns, with the rows that say yes."""
        found = {}
        for number, column in enumerate(self.columns):
            texts = [self.index.entries[entry].text.strip().lower() for entry in column]
            if _YES | _NO | {""} >= set(texts) and not _YES.isdisjoint(texts):
                found[number] = as_rows(row for row, text in enumerate(texts) if text in _YES)
        return found

    def cells_of(self, mention: Mention, named: dict[int, float]) -> tuple[Rows, int] | None:
        """The rows that hold a value, and its column: one that is named, if any is."""
        by_column: dict[int, Rows] = {}
        floor = 0.6 * max(mention.matches.values(), default=0)
        for number, quality in mention.matches.items():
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
            for number, quality in mention.matches.items():
                if (entry := self.index.entries[number]).is_label and len(entry.columns) == 1:
                    column = entry.columns[0] - self.first_column
                    if 0 <= column < len(self.grid[0]):
                        named[column] = min(named.get(column, 0) + 1.5 * quality, 1)
        return named

    def conditions(
        self, listed: Rows, scope: Sequence[Mention], cited: Iterable[int] = ()
    ) -> Iterator[Condition]:
        """Those that all the listed rows meet.

        `scope` is what was asked or said of the list, and `cited` the columns that it quotes.
        """
        rows, named = list(members(listed)), self.named_columns(scope)
        for column in cited:
            named[column] = min(named.get(column, 0) + 0.7, 1.3)
        body = within = self.body | listed
        for mention in scope:
            holders = self.rows_of(mention, 0.2)
            if holders & listed == listed and (mention.digits != 1 or len(rows) > 1):
                within &= holders
        yield Condition("all", body, 0) if within == body else Condition("value", within, 2)
        for condition in (*self._shared(rows, scope, named), *self._ordered(rows, scope, named)):
            if condition.rows & within != within:
                yield condition._replace(rows=condition.rows & within | listed)

    def _shared(
        self, rows: list[int], scope: Sequence[Mention], named: dict[int, float]
    ) -> Iterator[Condition]:
        if len(rows) > 2:
            yield Condition("range", (2 << rows[-1]) - (1 << rows[0]), 0)
        for number, column in enumerate(self.columns):
            held, naming = {column[row] for row in rows}, named.get(number, 0)
            if len(held) == 1 and (naming or len(rows) > 1):
                yield Condition("shared", self.holders(column[rows[0]], number), naming, number)
            if naming and number not in self.measures:
                usual = max(set(column), key=column.count) if len(column) < 200 else column[0]
                if usual not in held and column.count(usual) > 1:
                    yield Condition("other", ~self.holders(usual, number), naming, number)

    def _ordered(
        self, rows: list[int], scope: Sequence[Mention], named: dict[int, float]
    ) -> Iterator[Condition]:
        limits = [limit for mention in scope for limit in limits_of(mention)]
        usable = {}
        for number, column in self.measures.items():
            values = [column[row] for row in rows]
            if any(map(math.isnan, values)):
                continue
            usable[number], naming = values, named.get(number, 0)
            low, high = min(values), max(values)
            known = [value for value in column if not math.isnan(value)]
            least, most = min(known), max(known)
            floors = [limit for limit in limits if least <= limit <= low]
            ceilings = [limit for limit in limits if high <= limit <= most]
            above = _above(column, max(floors), low) if floors else -1
            below = (
                ~_above(column, min(ceilings), math.inf if high == min(ceilings) else min(ceilings))
                if ceilings
                else -1
            )
            for direction, meeting in ((1, above), (-1, below), (0, above & below)):
                if meeting != -1 and (direction or (floors and ceilings)):
                    yield Condition("threshold", meeting, 1 + naming, number, direction)
            if len(known) < len(column) and naming:
                yield Condition("other", _above(column, -math.inf, low), naming, number)
            # Zero and 100% are limits that go without saying.
            is_share = self.index.entries[self.columns[number][rows[0]]].is_percent
            for par in (0, 100) if is_share else (0, 1) if 0.3 < least < most < 2 else (0,):
                if least <= par < low:
                    yield Condition("sign", _above(column, par, low), naming, number, 1)
                if high < par <= most:
                    yield Condition("sign", ~_above(column, par, par), naming, number, -1)
            if len(rows) > 1 and (naming or len(rows) > 3):
                yield Condition("top", _above(column, low, low), naming, number, 1)
                yield Condition("top", ~_above(column, high, math.inf), naming, number, -1)
        compared = sorted(usable, key=lambda number: -named.get(number, 0))[:_MAX_COMPARED]
        for a, b in permutations(compared, 2):
            if all(
                0 < y < x < 8 * y or y == 0 < x for x, y in zip(usable[a], usable[b], strict=True)
            ):
                pairs = enumerate(zip(self.measures[a], self.measures[b], strict=True))
                naming = min(named.get(a, 0), 1) + min(named.get(b, 0), 1) + 0.5 * (abs(a - b) == 1)
                yield Condition("comparison", as_rows(r for r, (x, y) in pairs if x > y), naming, a)


@lru_cache(maxsize=16)
def sheet_of(index: Index, table: int) -> Sheet | None:
    return Sheet(index, table) if 0 < len(index.tables[table].rows) <= MAX_ROWS else None


def _above(column: list[float], limit: float, included: float) -> Rows:
    """The rows past a limit, and those at it if that is the value `included`."""
    return sum(1 << row for row, value in enumerate(column) if value > limit or value == included)


def limits_of(mention: Mention) -> list[float]:
    """What a number or date may be in the table's own unit."""
    if mention.dates:
        return [_day(mention.dates[0])]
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
    return _day(entry.dates[0]) if entry.dates else entry.value


def _day(date: Date) -> float:
    return (date.year or 0) + date.month / 13 + (date.day or 0) / 420
