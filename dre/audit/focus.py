"""The rows and periods that a sentence has in view."""

import re
from itertools import groupby, islice

from dre.audit.layout import Layout
from dre.grounding.lines import Role
from dre.grounding.links import Cell
from dre.grounding.mentions import Mention
from dre.grounding.passage import Passage

# How much a cell counts for, by where its row or period was last named.
_NAMED_HERE, _NAMED_JUST_BEFORE, _NAMED_EARLIER, _UNNAMED = 1.0, 0.15, 0.04, 0.01
_AROUND = 80  # characters
_MAX_EARLIER = 120  # mentions
_MAX_CELLS = 64  # that one mention names
# A row named after one of these is what the subject is compared with.
_ASIDE = re.compile(r"(?i)\b(?:than|against|versus|vs|compared|times|its?|they|their|there)\b")
_LOOKS_BACK = re.compile(
    r"(?i)\b(?:from|earlier|ago|previous\w*|prior|before|last|against|versus|vs|compared?|than"
    r"|since|peak\w*|low(?:est)?|high(?:est)?|record|start\w*|beg[au]n|then|first)\b"
)


class Focus:
    """A report names a row before it quotes it, and leaves only the latest period unnamed."""

    def __init__(self, passage: Passage, layout: Layout, start: int, end: int) -> None:
        self._passage, self._layout, self._span = passage, layout, (start, end)
        self._rows: dict[int, float] = {}
        self._columns: dict[int, float] = {}
        first, aside = passage.first_from(start), _ASIDE.search(passage.text, start, end)
        mentions = passage.mentions[first : passage.first_from(end)]
        for mention in mentions:
            if not aside or mention.start < aside.start():
                self._add(mention, _NAMED_HERE, is_here=True)
        # With no row of its own, a sentence goes on about the last one that named any.
        earlier = groupby(
            reversed(range(max(first - _MAX_EARLIER, 0), first)), passage.sentence_of.__getitem__
        )
        for back, (_, numbers) in enumerate(earlier):
            weight = _NAMED_EARLIER if back else _NAMED_JUST_BEFORE
            weight = weight if self._has_subject else _NAMED_HERE
            for number in numbers:
                is_heading = passage.lines[passage.line_of[number]].role is Role.HEADING
                least = _NAMED_JUST_BEFORE * is_heading
                self._add(passage.mentions[number], max(weight, least), is_here=False)
        for mention in mentions:
            self._add(mention, _NAMED_HERE, is_here=True)

    @property
    def _has_subject(self) -> bool:
        series = self._layout.row_series
        return any(weight > 0.5 and row not in series for row, weight in self._rows.items())

    @property
    def subjects(self) -> list[int]:
        series = self._layout.row_series
        return [row for row, weight in self._rows.items() if weight > 0.9 and row not in series]

    def around(self, mention: Mention) -> tuple[str, str]:
        """The words of the sentence just before a mention, and just after."""
        text, (start, end) = self._passage.text, self._span
        before = text[max(mention.start - _AROUND, start) : mention.start]
        return before, text[mention.end : min(mention.end + _AROUND, end)]

    def weight(self, cell: Cell, mention: Mention) -> float:
        (row, column), layout = cell, self._layout
        series = layout.series(cell)
        is_by_rows = len(series) > 1 and column not in layout.column_series
        subject = max(self._rows.get(row, 0), _UNNAMED)
        is_alone = len(layout.index.rows_of(layout.index.table_of(row))) == 1
        if is_by_rows or is_alone or layout.index.is_total(row):
            subject = 1
        if cell == series[-1]:
            return subject
        period = self._rows.get(row, 0) if is_by_rows else self._columns.get(column, 0)
        before, after = self.around(mention)
        looks_back = _LOOKS_BACK.search(f"{before[-45:]} {after[:40]}")
        return subject * max(period, 0.7 if looks_back else _NAMED_EARLIER)

    def _add(self, mention: Mention, weight: float, *, is_here: bool) -> None:
        if mention.is_amount:
            return
        index = self._layout.index
        in_time = weight if is_here else min(weight, _NAMED_JUST_BEFORE)
        for number, share in mention.matches.items():
            entry = index.entries[number]
            if not entry.is_label:
                for row in islice(entry.rows, _MAX_CELLS):
                    is_period = row in self._layout.row_series and (mention.number or mention.dates)
                    part = (in_time if is_period else weight) * min(share / 0.3, 1)
                    self._rows[row] = max(self._rows.get(row, 0), part)
            elif mention.number or mention.dates or mention.key.startswith("@") or share > 0.9:
                for column in entry.columns:
                    self._columns[column] = max(self._columns.get(column, 0), in_time)
        for row, belief in mention.rows.items():
            self._rows[row] = max(self._rows.get(row, 0), weight * belief)
