"""One pass over a response: lines → mentions → citations → statements and lists → checks."""

import re

from dre.judges.cells.checks import LISTING_CHECKS, SENTENCE_CHECKS, STATEMENT_CHECKS
from dre.judges.cells.clauses import split_clauses
from dre.judges.cells.copied_rows import CopiedRowReader
from dre.judges.cells.given import Given
from dre.judges.cells.inline_listings import inline_listing
from dre.judges.cells.listed_rows import ListedRows, resolve
from dre.judges.cells.listings import BULLET, Listing, ListingCollector, cited
from dre.judges.cells.prose import ProseReader
from dre.judges.cells.sentences import Sentence, split_sentences
from dre.judges.cells.statements import Statement
from dre.judges.cells.workings import Workings
from dre.records import Finding

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HAS_TEXT = re.compile(r"[\w…]|\.\.\.")
_PROGRAM_FENCE = re.compile(r"\s*```\s*(?:sql|sqlite|py|python|r|js|javascript)\b", re.IGNORECASE)
# Lists of cell addresses, like queries, say where to look, not what is there.
_ADDRESS = re.compile(r"\W*(?:row_index|column_name|relevant_cells)")


class Reading:
    """The state of a response read so far. It never looks ahead."""

    def __init__(self, given: Given) -> None:
        self._given = given
        self._prose = ProseReader(given.index)
        self._copied_rows = CopiedRowReader(given.index)
        self._listings = ListingCollector()
        self._workings = Workings()
        # Of the text that was read last:
        self.cites_table = False
        self.statements: list[Statement] = []
        self.lists: list[ListedRows] = []
        self._offset = 0
        self._in_program = False
        self._in_reasoning = False
        self._at_line_start = True

    def read(self, text: str, *, last: bool) -> list[Finding]:
        findings: list[Finding] = []
        self.cites_table, self.statements, self.lists = False, [], []
        for line in _LINE.findall(text):
            findings += self._read_line(line)
            self._offset += len(line)
            self._at_line_start = line.endswith("\n")
        # A response cut off in mid-thought has not finished its list.
        if last and not self._in_reasoning:
            findings += self._check_listings(self._listings.close())
        unique = {(finding.start, finding.end): finding for finding in reversed(findings)}
        return sorted(unique.values(), key=lambda finding: finding.start)

    def _read_line(self, line: str) -> list[Finding]:
        if "think>" in line:
            self._in_reasoning = line.rfind("<think>") > line.rfind("</think>")
        if line.lstrip().startswith("```"):
            self._in_program = _PROGRAM_FENCE.match(line) is not None
            return []
        if not line.strip():
            self._prose.forget()
        is_query = "SELECT " in line or "WHERE " in line or _ADDRESS.match(line)
        if self._in_program or is_query or not _HAS_TEXT.search(line):
            return []

        bullet = BULLET.match(line)
        skipped = bullet.end() if bullet else 0
        body, offset = line[skipped:].rstrip(), self._offset + skipped
        rows = self._copied_rows.read(body, offset)
        if rows == []:
            return []
        sentences = [] if rows else split_sentences(body, offset, self._given.index)
        findings = self._check_statements(rows) if rows else []
        leading = rows or []
        self.cites_table |= bool(rows) or any(sentence.names_data for sentence in sentences)
        for sentence in sentences:
            statements = self._read_sentence(sentence, findings)
            leading = leading or statements
        if self._at_line_start:
            closed = self._listings.add_line(
                line, self._offset, sentences, cited(leading), bool(rows)
            )
            findings += self._check_listings(closed)
        else:  # a segment began in mid-line; a list may still follow from it
            self._listings.previous = sentences[-2:]
        return findings

    def _read_sentence(self, sentence: Sentence, findings: list[Finding]) -> list[Statement]:
        self._workings.note_heading(sentence)
        if not sentence.may_cite:
            self._prose.pass_over(sentence)
            return []
        self._workings.note(sentence)
        clauses = split_clauses(sentence)
        statements = self._prose.read(sentence, clauses)
        for check in SENTENCE_CHECKS:
            findings += check(sentence, clauses, self._given)
        if statements:
            findings += self._check_statements(statements)
            if listing := inline_listing(sentence, statements, self._listings.previous):
                findings += self._check_listings([listing])
        return statements

    def _check_statements(self, statements: list[Statement]) -> list[Finding]:
        self.statements += statements
        return [
            finding
            for statement in statements
            if statement.values
            for check in STATEMENT_CHECKS
            for finding in check(statement, self._given, self._workings)
        ]

    def _check_listings(self, listings: list[Listing]) -> list[Finding]:
        resolved = [listed for each in listings if (listed := resolve(each, self._given))]
        self.lists += resolved
        self.cites_table |= bool(resolved)
        return [
            finding
            for listed in resolved
            for check in LISTING_CHECKS
            for finding in check(listed, self._given, self._workings)
        ]
