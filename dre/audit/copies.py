"""Check a table or chart against the source that it was copied from."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from dre.audit.document import Point
from dre.audit.figures import gives, scale_of
from dre.audit.lookup import Columns, Lookup
from dre.audit.periods import read_label
from dre.audit.sentences import PLANS
from dre.audit.sources import Source, SourceCell
from dre.audit.variants import group_variants, named_in
from dre.grounding.index import Entry, Index
from dre.grounding.lexicon import STOP_WORDS
from dre.tables import Table
from dre.text.tokens import keys_of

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
        self._lookups = {source: Lookup(source) for source in sources}

    def original_of(self, points: list[Point], caption: str) -> Copy | None:
        """The source that agrees most, of those that have its values or its labels."""
        copies = [
            Copy(source, _compare(points, source, self._lookups[source]))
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


def _compare(points: list[Point], source: Source, lookup: Lookup) -> list[Compared]:
    by_series: dict[tuple[str, ...], list[tuple[Point, int, Columns]]] = {}
    for point in points:
        if found := lookup.find(point):
            by_series.setdefault(point.hints, []).append((point, *found))
    index, compared, doubtful = source.index, list[Compared](), list[Compared]()
    for series in by_series.values():
        # Where the words leave the column open, the values that agree settle it.
        votes = Counter(
            column
            for point, row, columns in series
            for column in columns.found or lookup.measures
            if _agree(point, index.entry_at(row, column))
        )
        for point, row, (columns, is_exact) in series:
            column = max(sorted(columns or votes), key=votes.__getitem__, default=None)
            if column is None or (len(columns) != 1 and 2 * votes[column] <= len(series)):
                continue
            entry = index.entry_at(row, column)
            if entry.tokens and (votes[column] or not _differs_in_unit(point, entry)):
                cell = SourceCell(source, row, column)
                pair = Compared(point, cell, _agree(point, entry), len(columns) == 1)
                (compared if votes[column] or is_exact else doubtful).append(pair)
    # Beside columns that agree, one with a similar name and no value in common is another measure.
    return compared if any(each.agrees for each in compared) else compared + doubtful


def _differs_in_unit(point: Point, theirs: Entry) -> bool:
    """Whether one is a percentage and the other is plainly not, as a margin in money is not."""
    entries = _entry(point), theirs
    is_amount = any(not e.is_percent and (e.scale or abs(e.value) > 100) for e in entries)
    return is_amount and any(each.is_percent for each in entries)


def _entry(point: Point) -> Entry:
    return point.entry or Index([Table(header=[""], rows=[[point.value]])]).entry_at(0, 0)


def _agree(point: Point, theirs: Entry) -> bool:
    ours = _entry(point)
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
    if math.isclose(abs(float(written.other_reading)), abs(original.value)):  # 1.450 for 1450
        written = written._replace(value=written.other_reading)
    readings = [written._replace(scale=copy.scale, is_percent=copy.is_percent)]
    if not (copy.is_scale_local and copy.scale and scale_of(original) is not None):
        readings.append(written._replace(scale=0, is_percent=False))
    if original.is_percent and 0 < abs(copy.value) < 1 and not copy.is_percent:
        readings.append(written._replace(value=written.value.scaleb(2), is_percent=True))
    return any(
        gives(each, original.value, scale_of(original), original.is_percent) for each in readings
    )
