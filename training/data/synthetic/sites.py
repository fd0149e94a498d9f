"""The places in a clean segment where an error can be inserted: cited values, and lists of rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from dre.text.sentences import sentence_spans
from training.data.citations import Citation, Passage
from training.data.synthetic.styles import Style, style_of

_SUPPORTED = 0.5
_SHORTEST_LIST = 3
# A wrong value here would be a guess, a rounding, a step of arithmetic or a quotation.
_NOT_ASSERTED = re.compile(
    r"(?i)\b(?:maybe|perhaps|might|if|suppose|assum\w+|about|around|roughly|approx\w*|nearly"
    r"|claims?|statement|not|than)\b|[?=≈~<>]"
)
_LIST_SEPARATOR = re.compile(r"""["'*]*(?:,? and |, )["'*]*""")


@dataclass(frozen=True)
class Anchor:
    """A citation whose row the other words fix, so that another value there would be wrong."""

    citation: Citation
    style: Style
    names_column: bool
    rivals: frozenset[int]  # other rows that the sentence could be read as speaking of


@dataclass(frozen=True)
class ListedRow:
    start: int
    end: int
    row: int


@dataclass(frozen=True)
class RowList:
    """A list within the segment, each of whose items is one row."""

    items: list[ListedRow]
    column: int
    is_inline: bool


class Sites(Passage):
    @cached_property
    def anchors(self) -> list[Anchor]:
        spans = sentence_spans(self.segment)
        loose = [(a, b) for a, b in spans if _NOT_ASSERTED.search(self.segment, a, b)]
        return [
            Anchor(each, style, self._names_column(each), self._rivals(each))
            for each in self.citations
            if each.subject and each.support >= _SUPPORTED
            if not any(start <= each.start < end for start, end in loose)
            if (style := style_of(each.said, self.cell(each.row, each.column)))
        ]

    @cached_property
    def lists(self) -> list[RowList]:
        return [
            found
            for found in (*self._lists_of_lines(), *self._inline_lists())
            if len({item.row for item in found.items}) == len(found.items) >= _SHORTEST_LIST
        ]

    def table_rows(self, row: int) -> set[int]:
        """The rows of this row's table, without its totals."""
        rows = self.index.rows_of(self.index.table_of(row))
        return {each for each in rows if not self.index.is_total(each)}

    def is_only_cited(self, value: str) -> bool:
        """Whether the value stands nowhere but at anchors, so that no echo betrays an edit."""
        pattern = re.compile(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", re.IGNORECASE)
        starts = {anchor.citation.start for anchor in self.anchors}
        turns = (turn.text for turn in self.case.history)
        elsewhere = "\n".join([self.case.question, self.case.context, *turns, self.before])
        return not pattern.search(elsewhere) and all(
            found.start() in starts for found in pattern.finditer(self.segment)
        )

    def rows_named(self, *, outside: tuple[int, int] = (0, 0)) -> set[int]:
        """The rows without which some value in the text might no longer be in the table."""
        start, end = outside
        text = f"{self.before}{self.segment[:start]}\n{self.segment[end:]}"
        rows = {each.row for each in self.citations if not start <= each.start < end}
        for mention in self.grounder.read(text).mentions:
            best = max(mention.matches.values(), default=0)
            entries = [self.index.entries[at] for at, fit in mention.matches.items() if fit == best]
            holders = {row for entry in entries for row in entry.rows}
            rows |= holders if mention.is_value and len(holders) <= 2 else set()
        return rows

    def _naming(self, citation: Citation) -> list[Citation]:
        """The other citations of its row in its sentence."""
        return [
            each
            for each in self.citations
            if (each.sentence, each.row) == (citation.sentence, citation.row)
            and each.column != citation.column
        ]

    def _names_column(self, citation: Citation) -> bool:
        header = self.index.headers[citation.column]
        return any(m.matches.get(header, 0) > 0.7 for m in self.mentions_in(citation.sentence))

    def _rivals(self, citation: Citation) -> frozenset[int]:
        keys = self.index.key_columns[self.index.table_of(citation.row)][:1]
        columns = [each.column for each in self._naming(citation)] or keys
        alike = (set(self.index.entry_at(citation.row, column).rows) for column in columns)
        return frozenset(set.intersection(*alike))

    def _lists_of_lines(self) -> list[RowList]:
        """Runs of lines that each cite one row."""
        lines: list[tuple[ListedRow, int] | None] = []
        for line in re.finditer(r"[^\n]*\S[^\n]*", self.segment):
            cited = [each for each in self.citations if line.start() <= each.start < line.end()]
            is_item = len({each.row for each in cited}) == 1
            lines.append(
                (ListedRow(*line.span(), cited[0].row), cited[0].column) if is_item else None
            )
        runs = (list(filter(None, run)) for is_item, run in groupby(lines, bool) if is_item)
        return [RowList([item for item, _ in run], run[0][1], is_inline=False) for run in runs]

    def _inline_lists(self) -> list[RowList]:
        """Runs of one column's values, as in "Heron, Osprey and Wigeon"."""
        runs = [self.citations[:1]]
        for first, second in pairwise(self.citations):
            is_joined = _LIST_SEPARATOR.fullmatch(self.segment, first.end, second.start)
            if is_joined and first.column == second.column:
                runs[-1].append(second)
            else:
                runs.append([second])
        return [
            RowList([ListedRow(c.start, c.end, c.row) for c in run], run[0].column, is_inline=True)
            for run in runs
            if run
        ]
