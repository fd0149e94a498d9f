"""The rows and periods that a sentence has in view."""

import re
from collections import defaultdict
from collections.abc import Container
from itertools import groupby

from dre.audit.layout import Layout
from dre.audit.periods import read_label
from dre.grounding.lines import Role
from dre.grounding.links import Cell
from dre.grounding.mentions import Mention
from dre.grounding.passage import Passage
from dre.text.numbers import is_year
from dre.text.tokens import keys_of

# How much a cell counts for, by where its row or period was last named.
_HERE, _JUST_BEFORE, _EARLIER, _UNNAMED = 1.0, 0.15, 0.04, 0.01
_LOOKED_BACK_AT = 0.7  # an unnamed period, after "from" or "a year earlier"
_WHOLE_NAME = 0.3  # of a cell's text
_AROUND = 80  # characters
_MAX_EARLIER = 120  # mentions
_MAX_BETWEEN = 6  # mentions, from a period to its figure
_MAX_CELLS = 64  # that one mention names

# A row named after one of these is not the subject, but what that is compared with.
_ASIDE = re.compile(r"(?i)\b(?:than|against|versus|vs|compared|times|its?|they|their|there|s?he)\b")
_PERIOD_AFTER = re.compile(r"\**(?: [a-z]+)? (?:in|for|of|during) ((?:Q\d )?[12]\d{3}|Q\d)\b")
_LOOKS_BACK = re.compile(
    r"(?i)\b(?:from|earlier|ago|previous\w*|prior|before|last|against|versus|vs|compared?|than"
    r"|since|peak\w*|low(?:est)?|high(?:est)?|record"
    r"|start\w*|beg[au]n|then|first|(?:up|down) on|after)\b"
)


class Focus:
    """A report names a row before it quotes it, and leaves only the latest period unnamed."""

    def __init__(self, passage: Passage, layout: Layout, start: int, end: int) -> None:
        self._passage, self._layout, self._span = passage, layout, (start, end)
        self._subjects = defaultdict[int, float](float)
        self._row_periods = defaultdict[int, float](float)
        self._column_periods = defaultdict[int, float](float)
        first = passage.first_from(start)
        mentions = passage.mentions[first : passage.first_from(end)]
        for mention in mentions:
            if not self._is_aside(mention, start):
                self._add(mention, _HERE)
        # With no subject of its own in a table, a sentence goes on about the last one there.
        numbers = reversed(range(max(first - _MAX_EARLIER, 0), first))
        for back, (sentence, group) in enumerate(groupby(numbers, passage.sentence_of.__getitem__)):
            settled = frozenset(map(layout.index.table_of, self.subjects))
            for number in group:
                mention, line = passage.mentions[number], passage.lines[passage.line_of[number]]
                weight = _JUST_BEFORE if line.role is Role.HEADING or not back else _EARLIER
                is_aside = self._is_aside(mention, passage.sentence_span(sentence)[0])
                self._add(mention, weight, range(len(layout.index.tables)) if is_aside else settled)
        for mention in mentions:
            self._add(mention, _HERE)

    def _is_aside(self, mention: Mention, sentence_start: int) -> bool:
        start = max(sentence_start, mention.start - 3 * _AROUND)
        return _ASIDE.search(self._passage.text, start, mention.start) is not None

    @property
    def subjects(self) -> list[int]:
        """The rows that the sentence is about."""
        return [row for row, weight in self._subjects.items() if weight == _HERE]

    @property
    def opening(self) -> str:
        """The sentence's first few words, which may govern all of it, as "We propose" does."""
        start, end = self._span
        return " ".join(self._passage.text[start : min(start + _AROUND, end)].split()[:4])

    def around(self, mention: Mention) -> tuple[str, str]:
        """The words of the sentence just before a mention, and just after."""
        text, (start, end) = self._passage.text, self._span
        before = text[max(mention.start - _AROUND, start) : mention.start]
        return before, text[mention.end : min(mention.end + _AROUND, end)]

    def weight(self, cell: Cell, figure: Mention) -> float:
        """How much the cell is in view, from 1 down."""
        return self._subject_weight(cell[0]) * self._period_weight(cell, figure)

    def _subject_weight(self, row: int) -> float:
        """A total needs no name, nor does the row of a table that has only one subject."""
        index = self._layout.index
        own, height = (
            self._layout.row_series.get(row, [row]),
            len(index.rows_of(index.table_of(row))),
        )
        if index.is_total(row) or 2 * len(own) > height:
            return _HERE
        return max(self._subjects[row], self._row_periods[row] * (len(own) == 1), _UNNAMED)

    def _period_weight(self, cell: Cell, figure: Mention) -> float:
        index, series = self._layout.index, self._layout.series(cell)
        if len(series) == 1:
            return _HERE
        is_by_columns, (before, after) = cell[1] in self._layout.column_series, self.around(figure)
        if stated := _PERIOD_AFTER.match(after):
            row = (
                index.entry_at(cell[0], c).text
                for c in index.columns_of(index.table_of(cell[0]))[:2]
            )
            label = index.column_name(cell[1]) if is_by_columns else " ".join(row)
            return _HERE if set(keys_of(stated[1])) <= set(keys_of(label)) else _EARLIER
        named = [
            self._column_periods[c] if is_by_columns else self._row_periods[r] for r, c in series
        ]
        own = named[series.index(cell)]
        if cell == series[-1] or self._layout.is_plan(series[-1]):
            is_other = own < _HERE == max(named) and self._follows_period(figure)
            return _EARLIER if is_other else _HERE
        looks_back = _LOOKS_BACK.search(f"{before[-45:]} {after[:40]}")
        return max(own, _LOOKED_BACK_AT if looks_back else _UNNAMED)

    def _follows_period(self, figure: Mention) -> bool:
        """Whether the figure is the first after a period that is no point of comparison."""
        first, at = map(self._passage.first_from, (self._span[0], figure.start))
        earlier = reversed(self._passage.mentions[max(first, at - _MAX_BETWEEN) : at])
        last = next((each for each in earlier if each.number or _is_period(each)), None)
        is_compared = _LOOKS_BACK.search(self.around(figure)[0])
        return last is not None and not last.is_amount and not is_compared

    def _add(self, mention: Mention, weight: float, settled: Container[int] = ()) -> None:
        """Note what a mention names. It gives no subject to the tables that are `settled`."""
        if mention.is_amount:
            return
        index, is_period, rows = self._layout.index, _is_period(mention), dict(mention.rows)
        for number, share in mention.matches.items():
            if not (entry := index.entries[number]).is_label:
                for row in entry.rows[:_MAX_CELLS]:
                    rows[row] = max(rows.get(row, 0), min(share / _WHOLE_NAME, 1))
            elif is_period or share > 0.9:
                for column in entry.columns:
                    _raise(self._column_periods, column, max(weight, _JUST_BEFORE))
        for row, part in rows.items():
            if is_period:
                _raise(self._row_periods, row, part * max(weight, _JUST_BEFORE))
            else:
                _raise(
                    self._subjects,
                    row,
                    part * (weight if index.table_of(row) in settled else _HERE),
                )


def _raise(weights: defaultdict[int, float], key: int, weight: float) -> None:
    weights[key] = max(weights[key], weight)


def _is_period(mention: Mention) -> bool:
    is_named = read_label(mention.key.lstrip("@")).period is not None
    return is_named or bool(mention.dates) or bool(mention.number and is_year(mention.number))
