"""Find the cell of a source that a point's labels lead to."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from dre.audit.document import Point
from dre.audit.points import is_measure
from dre.audit.sources import Source
from dre.grounding.lexicon import STOP_WORDS
from dre.text.numbers import SCALES
from dre.text.tokens import keys_of, words

_BRACKETS = re.compile(r"\([^()]*\)|T00:00:00$")
_UNITS = words("usd eur gbp dollars pct percent m b mm 000 000s in") | SCALES.keys()
_MIN_SHARE = 0.33  # of a label, for a part of it to name its row

Keys = tuple[str, ...]


class Columns(NamedTuple):
    found: frozenset[int] = frozenset()
    is_exact: bool = False  # the header is the name, but for its unit


class Lookup:
    """A label may name rows or columns, so the source may be transposed, or in long form."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._rows_named = lru_cache(4096)(self._match_rows)
        self._columns_named = lru_cache(4096)(self._match_columns)

    def find(self, point: Point) -> tuple[int, Columns] | None:
        """The point's one row, and the columns that it may be in."""
        rows: frozenset[int] | None = None
        columns = Columns()
        names = [*point.labels, *(level for hint in point.hints for level in hint.split(" / "))]
        for at, name in enumerate(names):
            named, is_label = self._columns_named(name), at < len(point.labels)
            found = self._rows_named(name, is_label and not named.found)
            if found and not (named.found and rows):
                rows = found if rows is None else rows & found
            elif shared := named.found & (columns.found or named.found):
                columns = Columns(shared, columns.is_exact or named.is_exact)
            elif is_label:
                return None
        if rows is None and self._source.index.height == 1:
            return 0, columns
        return (min(rows), columns) if rows and len(rows) == 1 else None

    @cached_property
    def measures(self) -> list[int]:
        index = self._source.index
        return [column for column in range(index.width) if is_measure(index, column)]

    @cached_property
    def _rows(self) -> dict[Keys, frozenset[int]]:
        """The rows that each label names. In the first column, numbers are labels too."""
        index, rows = self._source.index, defaultdict[Keys, set[int]](set)
        labels = set(range(index.width)).difference(self.measures) | {0}
        for entry in index.entries:
            own = [r for r, c in zip(entry.rows, entry.columns, strict=False) if c in labels]
            for spelling in _spellings(entry.text) if own else ():
                rows[spelling].update(own)
        return {spelling: frozenset(found) for spelling, found in rows.items()}

    def _match_rows(self, name: str, may_be_partial: bool) -> frozenset[int]:
        """By the label itself, or else by a short form or synonym that fits only one."""
        if found := next(filter(None, map(self._rows.get, _spellings(name))), None):
            return found
        keys = [key for key in keys_of(name) if key not in STOP_WORDS]
        if not may_be_partial or not keys or not all(map(str.isalpha, keys)):
            return frozenset()
        matches = [self._source.grounder.matcher.word(key) for key in keys]
        shares = {
            number: sum(each[number] for each in matches)
            for number in set(matches[0]).intersection(*matches)
        }
        entries = [
            self._source.index.entries[n] for n, share in shares.items() if share > _MIN_SHARE
        ]
        return frozenset(entries[0].rows if len(entries) == 1 else ())

    def _match_columns(self, name: str) -> Columns:
        """The headers that are this name, or else those that hold all of its words."""
        header, own = self._source.table.header, _without_units(name)
        for key in (str.casefold, _without_units):
            if own and (same := [c for c, each in enumerate(header) if key(each) == key(name)]):
                return Columns(frozenset(same), is_exact=True)
        keys = set(_without_units(_BRACKETS.sub("", name))) - STOP_WORDS
        holders = (c for c, each in enumerate(header) if keys and keys <= set(_without_units(each)))
        return Columns(frozenset(holders))


@lru_cache(maxsize=50_000)
def _spellings(name: str) -> tuple[Keys, ...]:
    """Its keys, and those without anything in brackets."""
    texts = (name, _BRACKETS.sub("", name))
    return tuple(dict.fromkeys(filter(None, map(keys_of, texts))))


@lru_cache(maxsize=50_000)
def _without_units(name: str) -> Keys:
    return tuple(key for key in keys_of(name) if key not in _UNITS)
