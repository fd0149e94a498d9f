"""What could have picked a set of rows: a value, a section, a threshold, two columns or a rank."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple

from dre.grounding.mentions import Mention
from dre.grounding.passage import Passage
from dre.judges.cells.cues import bound_before
from dre.judges.cells.sheet import Rows, Sheet, as_rows, limits_of, members

_MAX_COMPARED = 8  # columns, so that their pairs stay few
_MAX_JOINED = 5  # conditions, likewise
_BY_ORDER = ("range", "top")


class Condition(NamedTuple):
    kind: str
    rows: Rows
    naming: float  # how much of it the text states, 0 to 2
    column: int = -1
    direction: int = 0  # 1 for above, -1 for below
    is_joined: bool = False  # with a second condition


@dataclass
class Explainer:
    """`scope` is what was asked or said of a list, and `cited` the columns that it quotes."""

    sheet: Sheet
    passage: Passage
    listed: Rows
    scope: Sequence[Mention]
    cited: Sequence[int] = ()

    @cached_property
    def _rows(self) -> list[int]:
        return list(members(self.listed))

    @cached_property
    def _named(self) -> dict[int, float]:
        named = self.sheet.named_columns(self.scope)
        for column in self.cited:
            named[column] = min(named.get(column, 0) + 0.7, 1.3)
        return named

    def conditions(self) -> Iterator[Condition]:
        """Those that all the listed rows meet."""
        listed = self.listed
        body = within = self.sheet.body | listed
        naming = 0.0
        for mention in self.scope:
            holders = self.sheet.rows_of(mention, 0.2)
            if holders & listed == listed and (mention.digits != 1 or len(self._rows) > 1):
                if within & ~holders:
                    quality = max(mention.matches.values())
                    naming = max(naming, min(0.5 + 2 * quality, 2) - 0.7 * _may_count(mention))
                within &= holders
        yield Condition("all", body, 0) if within == body else Condition("value", within, naming)
        found = [
            each._replace(rows=each.rows & within | listed)
            for each in (*self._sections(), *self._shared(), *self._ordered())
            if each.rows & within != within
        ]
        yield from found
        stated = sorted((e for e in found if e.kind not in _BY_ORDER), key=lambda e: -e.naming)
        for first, second in combinations(stated[:_MAX_JOINED], 2):
            rows = first.rows & second.rows
            is_new = rows not in (first.rows, second.rows) and first.column != second.column
            if is_new and second.naming >= 0.5:
                yield second._replace(rows=rows, is_joined=True)

    def _sections(self) -> Iterator[Condition]:
        for rows, names in self.sheet.sections:
            if rows & self.listed == self.listed:
                naming = sum(bool(self.sheet.rows_of(m) & names) for m in self.scope)
                yield Condition("section", rows, min(naming, 2), -2)

    def _shared(self) -> Iterator[Condition]:
        sheet, rows = self.sheet, self._rows
        if len(rows) > 2:
            yield Condition("range", (2 << rows[-1]) - (1 << rows[0]), 0)
        for number, column in enumerate(sheet.columns):
            held, naming = {column[row] for row in rows}, self._named.get(number, 0)
            if len(held) == 1:
                naming += max((m.related.get(column[rows[0]], 0) for m in self.scope), default=0)
                if naming or len(rows) > 1:
                    yield Condition(
                        "shared", sheet.holders(column[rows[0]], number), naming, number
                    )
            if number not in sheet.measures and len(column) < 200:
                usual = max(set(column), key=column.count)
                # "Which have not been paid?" names the value that the listed rows lack.
                for entry in set(column) - held if len(set(column)) < 5 else {usual} - held:
                    denied = any(entry in mention.matches for mention in self.scope)
                    if denied or (naming and entry == usual and column.count(usual) > 1):
                        yield Condition(
                            "other", ~sheet.holders(entry, number), naming + denied, number
                        )
                if 1 < len(held) < min(len(rows), len(set(column)), 4) and len(set(column)) < 7:
                    among = sum(sheet.holders(entry, number) for entry in held)
                    yield Condition("among", among, naming, number)

    def _ordered(self) -> Iterator[Condition]:
        usable = {}
        for number, column in self.sheet.measures.items():
            values = [column[row] for row in self._rows]
            if not any(map(math.isnan, values)):
                usable[number] = values
                yield from self._limited(number, column, min(values), max(values))
        named = self._named
        compared = sorted(usable, key=lambda number: -named.get(number, 0))[:_MAX_COMPARED]
        for a, b in permutations(compared, 2):
            sizes = zip(map(abs, usable[a]), map(abs, usable[b]), strict=True)
            if all(0 < y < x < 8 * y or y == 0 < x for x, y in sizes):
                pairs = enumerate(zip(self.sheet.measures[a], self.sheet.measures[b], strict=True))
                rows = as_rows(row for row, (x, y) in pairs if abs(x) > abs(y))
                naming = min(named.get(a, 0), 1) + min(named.get(b, 0), 1) + 0.5 * (abs(a - b) == 1)
                yield Condition("comparison", rows, naming, a)
        for a, b in combinations(compared[:4], 2):
            yield from self._paired(a, b, min(named.get(a, 0), 1) + min(named.get(b, 0), 1))

    def _paired(self, a: int, b: int, naming: float) -> Iterator[Condition]:
        """Two columns are equal, or differ, or their ratio is past a stated share."""
        pairs = list(zip(self.sheet.measures[a], self.sheet.measures[b], strict=True))
        equal = as_rows(row for row, (x, y) in enumerate(pairs) if x == y)
        for rows in (equal, ~equal) if equal.bit_count() > 1 else ():
            if rows & self.listed == self.listed:
                yield Condition("comparison", rows, naming, a)
        shares = [limit for limit in self._limits if 0 < limit[0] < 1 and limit[1]]
        for limit, side, _ in shares[:2] if naming else ():
            for order in (1, -1):
                ratios = [x / y if y else math.nan for x, y in (pair[::order] for pair in pairs)]
                rows = as_rows(r for r, each in enumerate(ratios) if side * (each - limit) > 0)
                if rows & self.listed == self.listed:
                    yield Condition("ratio", rows, naming, a, side)

    @cached_property
    def _limits(self) -> list[tuple[float, int, bool]]:
        """Each number in the scope, the side of it that is meant, and whether it may be a count."""
        return [
            (limit, bound_before(self.passage.words, mention.position), _may_count(mention))
            for mention in self.scope
            for limit in limits_of(mention)
        ]

    def _limited(
        self, number: int, column: list[float], low: float, high: float
    ) -> Iterator[Condition]:
        sheet, naming = self.sheet, self._named.get(number, 0)
        known = [value for value in column if not math.isnan(value)]
        least, most = min(known), max(known)
        sides = []
        for limit, side, may_count in self._limits:
            stating = naming + (1.5 if side else 0.3 if may_count else 1)
            if side >= 0 and least <= limit <= low:
                sides.append(Condition("threshold", _above(column, limit, low), stating, number, 1))
            if side <= 0 and high <= limit <= most:
                below = ~_above(column, limit, math.inf if high == limit else limit)
                sides.append(Condition("threshold", below, stating, number, -1))
        yield from dict.fromkeys(sides)
        for first, second in combinations(sides[:4], 2):
            if first.direction != second.direction:
                yield first._replace(rows=first.rows & second.rows, direction=0)
        if len(known) < len(column) and naming:
            yield Condition("other", _above(column, -math.inf, low), naming, number)
        # Zero and 100% are limits that go without saying.
        is_share = sheet.index.entries[sheet.columns[number][self._rows[0]]].is_percent
        for par in (0, 100) if is_share else (0, 1) if 0.3 < least < most < 2 else (0,):
            if least <= par < low:
                yield Condition("sign", _above(column, par, low), naming, number, 1)
            if high < par <= most:
                yield Condition("sign", ~_above(column, par, par), naming, number, -1)
        if len(self._rows) > 1 and (naming or len(self._rows) > 3):
            yield Condition("top", _above(column, low, low), naming, number, 1)
            yield Condition("top", ~_above(column, high, math.inf), naming, number, -1)


def _may_count(mention: Mention) -> bool:
    return mention.key.isdigit() and len(mention.key) == 1


def _above(column: list[float], limit: float, included: float) -> Rows:
    """The rows past a limit, and those at it if that is the value `included`."""
    return sum(1 << row for row, value in enumerate(column) if value > limit or value == included)
