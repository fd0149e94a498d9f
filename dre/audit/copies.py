"""Check a table or chart against the source that it was copied from."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from dre.audit.document import Point
from dre.audit.figures import gives
from dre.audit.periods import read_label
from dre.audit.points import is_measure
from dre.audit.sentences import PLANS
from dre.audit.sources import Source, SourceCell
from dre.audit.variants import group_variants, named_in
from dre.grounding.index import Entry, Index
from dre.grounding.lexicon import STOP_WORDS
from dre.tables import Table
from dre.text.tokens import keys_of

_BRACKETS = re.compile(r"\([^()]*\)|T00:00:00$")
_MIN_SIMILARITY = 85


class Compared(NamedTuple):
    point: Point
    cell: SourceCell
    agrees: bool
    is_named: bool  # its labels alone lead to the cell, with no help from the values


@dataclass
class Copy:
    source: Source
    compared: list[Compared]

    @property
    def agreeing(self) -> int:
        return sum(each.agrees for each in self.compared)

    @property
    def named(self) -> int:
        return sum(each.is_named for each in self.compared)


class CopyFinder:
    def __init__(self, sources: list[Source]) -> None:
        self._groups = group_variants(sources)
        self._lookups = {source: _Lookup(source) for source in sources}

    def original_of(self, points: list[Point], caption: str) -> Copy | None:
        """The source that agrees most, of those that have its values or its labels."""
        copies = [
            Copy(source, self._lookups[source].compare(points))
            for group in self._groups
            for source in named_in(caption, group) or group
        ]
        likely = [each for each in copies if _is_copy(each, len(points), caption)]
        return max(likely, key=lambda each: (each.agreeing, each.named), default=None)


def _is_copy(copy: Copy, size: int, caption: str) -> bool:
    """A table with a source's labels is a copy even if all of it is wrong, as a stale one is."""
    if 2 * copy.agreeing >= max(len(copy.compared), 1):
        return True
    return 2 * copy.named >= max(size, 1) and not _is_set_apart(caption, copy.source)


def _is_set_apart(caption: str, source: Source) -> bool:
    """Whether a caption speaks of plans, or of a period, that the source is not about."""
    title = source.titled.title or ""
    if PLANS.search(caption) and not PLANS.search(" ".join([title, *source.table.header])):
        return True
    ours, theirs = (set(keys_of(text)) - read_label(text).measure for text in (caption, title))
    ours, theirs = ours - STOP_WORDS, theirs - STOP_WORDS
    return not (ours <= theirs or theirs <= ours)


class _Lookup:
    """Finds the cell that a point's labels lead to. The source may be transposed, or long."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._columns_named = lru_cache(4096)(self._match_columns)

    def compare(self, points: list[Point]) -> list[Compared]:
        by_series: dict[tuple[str, ...], list[tuple[Point, int, frozenset[int]]]] = {}
        for point in points:
            rows, columns = self._look_up(point)
            if len(rows) == 1:
                by_series.setdefault(point.hints, []).append((point, min(rows), columns))
        index, compared = self._source.index, []
        for series in by_series.values():
            # Where the words leave the column open, the values that agree settle it.
            votes = Counter(
                column
                for point, row, columns in series
                for column in columns or self._measures
                if _agree(point, index.entry_at(row, column))
            )
            for point, row, columns in series:
                column = max(sorted(columns or votes), key=votes.__getitem__, default=None)
                if column is None or (len(columns) != 1 and 2 * votes[column] <= len(series)):
                    continue
                if (entry := index.entry_at(row, column)).tokens:
                    cell = SourceCell(self._source, row, column)
                    compared.append(Compared(point, cell, _agree(point, entry), len(columns) == 1))
        return compared

    def _look_up(self, point: Point) -> tuple[frozenset[int], frozenset[int]]:
        rows: frozenset[int] | None = None
        columns = frozenset[int]()
        names = [*point.labels, *(level for hint in point.hints for level in hint.split(" / "))]
        for at, name in enumerate(names):
            found, named = self._rows_named(name), self._columns_named(name)
            if found and not (named and rows):
                rows = found if rows is None else rows & found
            elif named and (not columns or named & columns):
                columns = columns & named or named
            elif at < len(point.labels):
                return frozenset(), columns
        return frozenset([0] * (self._source.index.height == 1)) if rows is None else rows, columns

    @cached_property
    def _measures(self) -> list[int]:
        index = self._source.index
        return [column for column in range(index.width) if is_measure(index, column)]

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], frozenset[int]]:
        """The rows that each label names. In a table of numbers alone, the first column does."""
        index, rows = self._source.index, defaultdict[tuple[str, ...], set[int]](set)
        labels = set(range(index.width)).difference(self._measures) | {0}
        for entry in index.entries:
            own = [r for r, c in zip(entry.rows, entry.columns, strict=False) if c in labels]
            for spelling in _spellings(entry.text) if own else ():
                rows[spelling].update(own)
        return {spelling: frozenset(found) for spelling, found in rows.items()}

    def _rows_named(self, name: str) -> frozenset[int]:
        return next(filter(None, map(self._rows.get, _spellings(name))), frozenset())

    def _match_columns(self, name: str) -> frozenset[int]:
        """The headers that are this name, or else those that hold all of its words."""
        headers = list(enumerate(map(_spellings, self._source.table.header)))
        for spelling in _spellings(name):
            if same := frozenset(column for column, own in headers if spelling in own):
                return same
        keys = {key for spelling in _spellings(name)[-1:] for key in spelling} - STOP_WORDS
        return frozenset(c for c, own in headers if keys and own and keys <= set(own[0]))


@lru_cache(maxsize=50_000)
def _spellings(name: str) -> tuple[tuple[str, ...], ...]:
    """Its keys, and those without any unit in brackets."""
    texts = (name, _BRACKETS.sub("", name))
    return tuple(dict.fromkeys(filter(None, map(keys_of, texts))))


def _agree(point: Point, theirs: Entry) -> bool:
    ours = point.entry or Index([Table(header=[""], rows=[[point.value]])]).entry_at(0, 0)
    if ours.dates and theirs.dates:
        return any(date.fits(other) for date in ours.dates for other in theirs.dates)
    if ours.number and theirs.number:
        # Either may be the rounded one: a chart often holds more digits than its table.
        is_longer = ours.number.places > theirs.number.places + 2
        is_same_size = _rounds(ours, theirs) or (is_longer and _rounds(theirs, ours))
        return is_same_size and (ours.value * theirs.value >= 0)
    own, other = ([token.key for token in each.tokens] for each in (ours, theirs))
    if [key for key in own if key[0].isdigit()] != [key for key in other if key[0].isdigit()]:
        return False
    return fuzz.token_set_ratio(" ".join(own), " ".join(other)) >= _MIN_SIMILARITY


def _rounds(copy: Entry, original: Entry) -> bool:
    """Whether one cell is another, rounded or in another unit. A caption's scale may not apply."""
    assert copy.number
    written = copy.number
    if not math.isclose(abs(float(written.value)), abs(copy.value)):  # a decimal comma
        written = written._replace(value=written.other_reading)
    readings = [written._replace(scale=copy.scale, is_percent=copy.is_percent)]
    if not (copy.is_scale_local and copy.scale and original.scale):
        readings.append(written._replace(scale=0, is_percent=False))
    if original.is_percent and 0 < abs(copy.value) < 1 and not copy.is_percent:
        readings.append(written._replace(value=written.value.scaleb(2), is_percent=True))
    return any(
        gives(each, original.value, original.scale, original.is_percent) for each in readings
    )
