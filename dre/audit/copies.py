"""Check a table or chart against the source that it was copied from."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from dre.audit.document import Point
from dre.audit.sources import Source
from dre.judges.cells.agreement import rounds_to
from dre.judges.cells.contents import ASIDE, content_of
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.tokens import phrase_keys
from dre.records import Cell

_NEGATIVE = re.compile(r"[^\d(−–-]*[(−–-]")
_MOSTLY = 0.5
_SIMILAR = 85


class Compared(NamedTuple):
    point: Point
    cell: Cell
    agrees: bool


@dataclass
class Copy:
    source: Source
    compared: list[Compared]

    @property
    def agreeing(self) -> int:
        return sum(each.agrees for each in self.compared)

    @property
    def held(self) -> int:
        """Values that the source has, if only in the wrong place, as after a shift or a swap."""
        keys = (content_of(each.point.value).keys for each in self.compared if not each.agrees)
        return self.agreeing + sum(bool(k and self.source.index.locate(k).whole) for k in keys)


def find_original(points: list[Point], sources: list[Source]) -> Copy | None:
    """The source that agrees most. One that holds under half of the values is of something else."""
    copies = [Copy(source, _compare(points, source.index)) for source in sources]
    likely = [each for each in copies if each.held >= max(1, _MOSTLY * len(each.compared))]
    return max(likely, key=lambda each: each.agreeing, default=None)


def _compare(points: list[Point], index: TableIndex) -> list[Compared]:
    by_series: dict[tuple[str, ...], list[tuple[Point, int, frozenset[int]]]] = {}
    for point in points:
        rows, columns = _look_up(point, index)
        if len(rows) == 1:
            by_series.setdefault(point.hints, []).append((point, min(rows), columns))
    compared = []
    for series in by_series.values():
        # Where the words leave the column open, the values that agree settle it.
        votes = Counter(
            column
            for point, row, columns in series
            for column in columns or index.numeric
            if _agree(point.value, index.table.rows[row][column])
        )
        for point, row, columns in series:
            column = max(sorted(columns or votes), key=lambda c: votes[c], default=None)
            is_found = column is not None and (len(columns) == 1 or 2 * votes[column] > len(series))
            if column is not None and is_found and not index.content(row, column).is_blank:
                agrees = _agree(point.value, index.table.rows[row][column])
                compared.append(Compared(point, (row, column), agrees))
    return compared


def _look_up(point: Point, index: TableIndex) -> tuple[Rows, frozenset[int]]:
    """A label may name rows or columns, so the source may be turned round, or in long form."""
    rows, columns = index.rows, frozenset[int]()
    names = [*point.labels, *(level for hint in point.hints for level in hint.split(" / "))]
    for at, name in enumerate(names):
        if (named := _columns_named(name, index)) and (not columns or named & columns):
            columns = columns & named or named
        elif found := _rows_named(name, index):
            rows = rows & found
        elif at < len(point.labels):
            return frozenset(), columns
    return rows, columns


def _columns_named(name: str, index: TableIndex) -> frozenset[int]:
    for spelling in (name, ASIDE.sub("", name)):
        node = index.phrases
        for link in phrase_keys(spelling)[1]:
            node = node.following.get(index.aliases.get(link, link)) or type(node)()
        if found := node.columns or node.hinted:
            return found
    return frozenset()


def _rows_named(name: str, index: TableIndex) -> Rows:
    content = content_of(name.removesuffix("T00:00:00"))
    if not content.keys:
        return frozenset()
    located = index.locate_date(content.dates) if content.dates else index.locate(content.keys)
    return frozenset().union(*(r for c, r in located.whole.items() if c not in index.measures))


def _agree(copy: str, original: str) -> bool:
    ours, theirs = content_of(copy), content_of(original)
    if ours.dates and theirs.dates:
        return any(date.fits(other) for date in ours.dates for other in theirs.dates)
    if ours.amount is not None and theirs.amount is not None:
        is_same_sign = bool(_NEGATIVE.match(copy)) == bool(_NEGATIVE.match(original))
        # Either may be the rounded one: a chart often holds more digits than its table.
        pairs = [(a, b) for a in ours.numbers for b in theirs.numbers]
        is_same_size = any(
            rounds_to(b, a) or (len(a) > len(b) + 2 and rounds_to(a, b)) for a, b in pairs
        )
        return is_same_size and (is_same_sign or not ours.amount)
    if ours.numbers != theirs.numbers:
        return False
    return fuzz.token_set_ratio(" ".join(ours.keys), " ".join(theirs.keys)) >= _SIMILAR
