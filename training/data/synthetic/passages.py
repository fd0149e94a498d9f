"""A clean segment, with the places where it surely and rightly cites one cell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dre.judges import Case
from dre.judges.cells import cues
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.mentions import Mention
from dre.judges.cells.reading import Reading
from dre.judges.cells.sentences import split_sentences
from dre.judges.cells.statements import Statement
from dre.records import Finding
from training.data.synthetic.styles import Style, style_of

_SHORTEST_LIST = 3


@dataclass(frozen=True)
class Anchor:
    """Offsets count from the start of the segment."""

    start: int
    end: int
    said: str
    row: int
    column: int
    subject: str
    style: Style
    names_column: bool
    rivals: Rows  # other rows that the sentence could be read as speaking of


@dataclass(frozen=True)
class ListedRow:
    start: int
    end: int
    row: int
    said: str


@dataclass(frozen=True)
class RowList:
    """A list within the segment, each of whose items is one row."""

    items: list[ListedRow]
    column: int
    is_inline: bool


class Passage:
    def __init__(self, case: Case, index: TableIndex, before: str, segment: str, last: bool):
        self.case, self.index = case, index
        self.before, self.segment, self.last = before, segment, last
        reading = Reading(Given(index, case.question, case.context))
        reading.read(before, last=False)
        self.findings: list[Finding] = reading.read(segment, last=last)
        self.anchors = sorted(
            (anchor for each in reading.statements for anchor in self._anchors_in(each)),
            key=lambda anchor: anchor.start,
        )
        self.lists = [found for each in reading.lists if (found := self._row_list(each))]

    def cell(self, row: int, column: int) -> str:
        return self.case.table.rows[row][column].strip()

    def is_only_cited(self, value: str) -> bool:
        """Whether the value stands nowhere but at anchors, so that no echo betrays an edit."""
        pattern = re.compile(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", re.IGNORECASE)
        starts = {anchor.start for anchor in self.anchors}
        elsewhere = f"{self.case.question}\n{self.case.context}\n{self.before}"
        return not pattern.search(elsewhere) and all(
            found.start() in starts for found in pattern.finditer(self.segment)
        )

    @cached_property
    def mentions(self) -> list[tuple[int, Mention]]:
        """Every value and column named so far, each with its offset from the segment's start."""
        return [
            (line.start() + mention.start - len(self.before), mention)
            for line in re.finditer(r"[^\n]+", self.before + self.segment)
            for sentence in split_sentences(line[0], 0, self.index)
            for mention in sentence.mentions
        ]

    def rows_named(self, *, outside: tuple[int, int] = (0, 0)) -> Rows:
        """The rows without which some value in the text might no longer be in the table."""
        return frozenset(
            row
            for at, mention in self.mentions
            if mention.is_value and not outside[0] <= at < outside[1]
            for rows in (mention.located.whole or mention.located.places).values()
            if len(rows) == 1 or (len(rows) == 2 and not mention.is_weak)
            for row in rows
        ) | {anchor.row for anchor in self.anchors if not outside[0] <= anchor.start < outside[1]}

    def _anchors_in(self, statement: Statement) -> Iterator[Anchor]:
        subject = statement.subject
        if subject is None or len(subject.rows) != 1 or statement.words & cues.COMPUTING:
            return
        if statement.link not in ("", "pronoun", "field"):
            return
        (row,) = subject.rows
        for citation, *others in statement.values:
            places = citation.mention.located.places
            columns = [column for column in citation.columns if row in places[column]]
            if others or len(columns) != 1 or citation.is_misplaced or citation.is_plain_word:
                continue
            start, end = (offset - len(self.before) for offset in citation.span)
            if style := style_of(citation.text, self.cell(row, columns[0])):
                is_named = citation.is_explicit or citation.is_firm
                where = row, columns[0], subject.label
                yield Anchor(start, end, citation.text, *where, style, is_named, statement.rivals)

    def _row_list(self, listed: ListedRows) -> RowList | None:
        shift = len(self.before)
        items = [
            ListedRow(item.start - shift, item.end - shift, min(rows), item.citations[0].text)
            for item, rows in zip(listed.listing.items, listed.items, strict=True)
            if len(rows) == 1
        ]
        is_plain = len({item.row for item in items}) == len(listed.items) >= _SHORTEST_LIST
        if not is_plain or items[0].start < 0:
            return None
        column = min(listed.listing.items[0].citations[0].columns, default=listed.columns[0])
        return RowList(items, column, listed.listing.is_inline)
