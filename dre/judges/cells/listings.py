"""Step 6: gather lists, so that they can be checked once they close."""

import re
from dataclasses import dataclass, field

from dre.judges.cells.citations import Citation
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import Statement

# In a JSON array of steps, each number follows a quotation mark.
BULLET = re.compile(r'\s*(?:(?:[-*•+]|\(?\d{1,3}[.)]|"\d{1,3}\.)\s+)+')
ELLIPSIS = re.compile(
    r"(?i)\.\.\.|…|\betc\b|and so on|\bothers\b(?! ?[:(])|continu|onwards?\b|等(?!于)"
)
_AND_OTHERS = re.compile(r"(?i)\band (?:the )?others\b|^\W*(?:\.\.\.|…)")
_ROW_LABEL = re.compile(r"(?i)[\W\d]{0,12}(?:row|index) ?(\d{1,6})\**:")
_LONGEST_BARE_ITEM = 160


@dataclass(slots=True)
class Item:
    start: int
    end: int
    citations: list[Citation]
    number: int | None = None  # the 3 of "Row 3:"


@dataclass(slots=True)
class Listing:
    heading: list[Sentence]
    items: list[Item] = field(default_factory=list)
    closing: list[Sentence] = field(default_factory=list)
    is_abridged: bool = False
    is_inline: bool = False
    is_embedded: bool = False  # an inline list that its sentence does not present as one
    lines: list[str] = field(default_factory=list)
    indent: int = 0
    is_marked: bool = False  # by bullets, numbers or pipes


def cited(statements: list[Statement]) -> list[Citation]:
    """The citations of a line's first statement, in order."""
    if not statements:
        return []
    first = statements[0]
    own = first.subject.citations if first.subject else ()
    line = first.citations[0].sentence if first.citations else None
    return [c for c in own if line is None or c.sentence is line] + first.citations


class ListingCollector:
    """Lists nest, so the open ones form a stack."""

    def __init__(self) -> None:
        self._open: list[Listing] = []
        self.previous: list[Sentence] = []

    def add_line(
        self,
        line: str,
        offset: int,
        sentences: list[Sentence],
        citations: list[Citation],
        is_row: bool,
    ) -> list[Listing]:
        """Take one line that is not blank, and return the lists that it closes."""
        indent = len(line) - len(line.lstrip())
        is_marked = is_row or bool(BULLET.match(line) or _ROW_LABEL.match(line))
        is_heading = line.rstrip("* \r\n").endswith(":")
        is_bare_item = (
            len(line) < _LONGEST_BARE_ITEM
            and bool(citations)
            and bool(sentences and sentences[0].mentions)
            and sentences[0].mentions[0].first == 0
            and not is_heading
        )
        is_announced = bool(self._open) or (bool(self.previous) and ":" in self.previous[-1].ending)
        is_item = is_marked or (is_bare_item and is_announced)
        closed = []
        while self._open:
            top = self._open[-1]
            if is_item and (
                indent > top.indent or (indent, is_marked) == (top.indent, top.is_marked)
            ):
                break
            if not is_item and indent > top.indent:
                break
            top.closing = sentences
            top.is_abridged |= ELLIPSIS.search(line[:60]) is not None
            closed.append(self._open.pop())
        if self._open and (indent > self._open[-1].indent) and self._open[-1].items:
            self._open[-1].items[-1].citations += citations[:10]
        if is_item:
            if not self._open or indent > self._open[-1].indent:
                self._open.append(Listing(self.previous, indent=indent, is_marked=is_marked))
            listing = self._open[-1]
            numbered = _ROW_LABEL.match(line)
            number = int(numbered[1]) if numbered else None
            listing.items.append(
                Item(offset + indent, offset + len(line.rstrip()), list(citations), number)
            )
            listing.is_abridged |= bool(
                ELLIPSIS.search(line[-60:]) or _AND_OTHERS.search(line[:60])
            )
        for each in self._open:
            each.lines.append(line)
        self.previous = sentences[-2:]
        return closed

    def close(self) -> list[Listing]:
        closed, self._open = self._open[::-1], []
        return closed
