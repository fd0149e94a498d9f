"""A table's cells as amounts with units, and what can be worked out from a few of them."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from dre.audit.figures import POWERS, Figure
from dre.judges.cells import cues
from dre.judges.cells.index import TableIndex
from dre.judges.cells.tokens import is_year, phrase_keys
from dre.records import Cell

_PERCENT = re.compile(r"(?i)%|percent|(?<![a-z])pct\b")
_POWER = re.compile(
    r"(?i)(?<![a-z])(thousand|[mb]illion|bn)s?\b|(?:[$€£¥]|usd|eur|gbp)[ _]?([kmb])\b"
)
_ANY_POWER = (0, 3, 6, 9)


class Amount(NamedTuple):
    cell: Cell
    size: float
    is_percent: bool
    power: int | None  # None if the table does not say
    is_negative: bool = False

    def sizes_for(self, figure: Figure) -> list[float]:
        """In the figure's own unit."""
        if figure.is_percent:
            return [self.size] if self.is_percent else [self.size * 100] * (self.size <= 1)
        if self.power is not None:
            bare = [self.size] * (not figure.power)  # a report may leave the table's unit unsaid
            return [self.size * 10.0 ** (self.power - figure.power), *bare]
        powers = (each for each in _ANY_POWER if each <= figure.power)
        return [self.size * 10.0 ** (each - figure.power) for each in powers]

    def is_given_by(self, figure: Figure) -> bool:
        return any(map(figure.rounds, self.sizes_for(figure)))


def amount_at(index: TableIndex, cell: Cell) -> Amount | None:
    row, column = cell
    size, cells = index.content(row, column).amount, index.table.rows[row]
    if size is None or column not in index.measures:
        return None
    labels = f"{cells[column]} {index.column_name(column)} {cells[0]}"
    said = _POWER.search(f"{labels} {index.table.header[0]} {index.table.title or ''}")
    power = POWERS[(said[1] or said[2]).lower()] if said else None
    is_negative = cells[column].lstrip("$€£¥ ")[:1] in ("-", "−", "(")
    return Amount(cell, size, _PERCENT.search(labels) is not None, power, is_negative)


def total_of(amounts: list[Amount]) -> Amount:
    return amounts[0]._replace(size=abs(sum(map(_signed, amounts))), is_negative=False)


def worked_out(first: Amount, second: Amount) -> Iterator[Amount]:
    """Their gap and sum, and one as a share of, a change on, or a multiple of the other."""
    a, b = _signed(first), _signed(second)
    yield first._replace(size=abs(a - b))
    if not first.is_percent and not second.is_percent:
        yield first._replace(size=abs(a + b))
        for top, bottom in permutations((a, b)):
            for ratio in (top / bottom, top / bottom - 1) if bottom else ():
                yield Amount(first.cell, abs(100 * ratio), True, 0)


def are_one_series(index: TableIndex, first: int, second: int) -> bool:
    """Whether two columns are one measure at two times, like "Sales 2024" and "Sales 2025"."""
    ours, theirs = (
        {key for key in phrase_keys(index.column_name(c))[0] if not _is_of_period(key)}
        for c in (first, second)
    )
    return ours == theirs


def _is_of_period(key: str) -> bool:
    return is_year(key) or key.isdigit() or key in ("q", "h", "fy") or key in cues.COMMON


def _signed(amount: Amount) -> float:
    return -amount.size if amount.is_negative else amount.size
