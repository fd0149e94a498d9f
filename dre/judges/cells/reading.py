"""One pass over a response: lines → mentions → citations → statements, lists and walks → checks."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from dre.judges.cells import checks, scoring
from dre.judges.cells.clauses import split_clauses
from dre.judges.cells.copied_rows import CopiedRowReader
from dre.judges.cells.given import Given
from dre.judges.cells.inline_listings import inline_listing
from dre.judges.cells.listed_rows import ListedRows, resolve
from dre.judges.cells.listings import BULLET, Listing, ListingCollector, cited
from dre.judges.cells.past import Past
from dre.judges.cells.prose import ProseReader
from dre.judges.cells.sentences import Sentence, split_sentences
from dre.judges.cells.statements import Statement
from dre.judges.cells.stops import Stop, stops_in
from dre.judges.cells.suspicions import Suspicion
from dre.judges.cells.tally import Tally
from dre.judges.cells.walks import WalkCollector
from dre.records import Finding

_Part = TypeVar("_Part")

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LONE_RETURN = re.compile(r"\r(?=[^\n])")
_HAS_TEXT = re.compile(r"[\w…]|\.\.\.")
_PROGRAM_FENCE = re.compile(r"\s*```\s*(?:sql|sqlite|py|python|r|js|javascript)\b", re.IGNORECASE)
# Lists of cell addresses, like queries, say where to look, not what is there.
_ADDRESS = re.compile(r"\W*(?:row_index|column_name|relevant_cells)")
_CAREFUL = 8  # values rightly cited


class Reading:
    """The state of a response read so far. It never looks ahead."""

    def __init__(self, given: Given) -> None:
        self.given = given
        self._past = Past(given.index)
        self._prose = ProseReader(given.index, self._past.numbering)
        self._copied_rows = CopiedRowReader(given.index)
        self._listings = ListingCollector()
        self._walks = WalkCollector()
        self._omissions: list[Finding] = []
        self._offset = 0
        self._in_program = False
        self._in_reasoning = False
        self._at_line_start = True
        # Of the text that was read last:
        self.tally = Tally()
        self.statements: list[Statement] = []
        self.lists: list[ListedRows] = []
        self.suspicions: list[Suspicion] = []

    def read(self, text: str, *, last: bool) -> list[Finding]:
        self.tally, self.statements, self.lists, self.suspicions = Tally(), [], [], []
        for line in _LINE.findall(_LONE_RETURN.sub("\n", text)):
            self._read_line(line)
            self._offset += len(line)
            self._at_line_start = line.endswith("\n")
        # A response cut off in mid-thought has not finished its list.
        if last and not self._in_reasoning:
            self._check_listings(self._listings.close())
            self._run(checks.WALK_CHECKS, self._walks.close())
        return self._findings()

    def _read_line(self, line: str) -> None:
        if "think>" in line:
            self._in_reasoning = line.rfind("<think>") > line.rfind("</think>")
        if line.lstrip().startswith("```"):
            self._in_program = _PROGRAM_FENCE.match(line) is not None
            return
        if not line.strip():
            self._prose.forget()
        is_query = "SELECT " in line or "WHERE " in line or _ADDRESS.match(line)
        if self._in_program or is_query or not _HAS_TEXT.search(line):
            return

        bullet = BULLET.match(line)
        skipped = bullet.end() if bullet else 0
        body, offset = line[skipped:].rstrip(), self._offset + skipped
        rows = self._copied_rows.read(body, offset)
        if rows == []:
            return
        sentences = [] if rows else split_sentences(body, offset, self.given.index)
        if rows:
            self._read_copied(rows[0])
        elif not sentences:
            self._walks.abridge()
        leading = rows or []
        for sentence in sentences:
            statements = self._read_sentence(sentence)
            leading = leading or statements
        if self._at_line_start:
            closed = self._listings.add_line(
                line, self._offset, sentences, cited(leading), bool(rows)
            )
            self._check_listings(closed)
        else:  # a segment began in mid-line; a list may still follow from it
            self._listings.previous = sentences[-2:]

    def _read_copied(self, row: Statement) -> None:
        self._check_statements([row])
        if row.subject:
            citations = sorted([*row.subject.citations, *row.citations], key=lambda c: c.span)
            sentence, mentions = citations[0].sentence, [each.mention for each in citations]
            self.tally.see(sentence, mentions)
            self._pass(sentence, [Stop(sentence, mentions, row.subject.rows)])

    def _read_sentence(self, sentence: Sentence) -> list[Statement]:
        self._past.workings.note_heading(sentence)
        self.tally.see(sentence, sentence.mentions)
        statements = []
        if sentence.may_cite:
            self._past.workings.note(sentence)
            sentence.clauses = split_clauses(sentence)
            statements = self._prose.read(sentence)
        else:
            self._prose.pass_over(sentence)
        self._check_statements(statements)
        if listing := statements and inline_listing(sentence, statements, self._listings.previous):
            self._check_listings([listing])
        self._run(checks.SENTENCE_CHECKS, [sentence])
        self._pass(sentence, stops_in(sentence, self.given.index))
        return statements

    def _pass(self, sentence: Sentence, stops: list[Stop]) -> None:
        before = list(self._past.sentences)
        self._run(checks.WALK_CHECKS, self._walks.add(sentence, stops, before))
        self._past.note(sentence, stops)

    def _check_statements(self, statements: list[Statement]) -> None:
        self.statements += statements
        for statement in statements:
            if statement.values:
                self._run(checks.STATEMENT_CHECKS, [statement])
                self._past.confirmed += self.tally.confirm(statement, self.given.index)

    def _check_listings(self, listings: list[Listing]) -> None:
        resolved = [listed for each in listings if (listed := resolve(each, self.given))]
        self.lists += resolved
        for listed in resolved:
            self.tally.confirm_list(listed)
        self._run(checks.LISTING_CHECKS, resolved)

    def _run(
        self,
        group: Iterable[Callable[[_Part, Given, Past], Iterable[Suspicion]]],
        parts: list[_Part],
    ) -> None:
        for part in parts:
            for check in group:
                for suspicion in check(part, self.given, self._past):
                    suspicion.check = check.__name__
                    if self._past.confirmed >= _CAREFUL:
                        suspicion.signs.add("careful_so_far")
                    suspicion.finding.score = scoring.probability(suspicion)
                    self.suspicions.append(suspicion)

    def _findings(self) -> list[Finding]:
        """The likely ones. Where two checks found the same thing, the surer is kept."""
        by_span: dict[tuple[int, int], Finding] = {}
        for finding in sorted((s.finding for s in self.suspicions), key=lambda f: -(f.score or 0)):
            if (finding.score or 0) >= scoring.THRESHOLD and not self._repeats_omission(finding):
                by_span.setdefault((finding.start, finding.end), finding)
        return sorted(by_span.values(), key=lambda finding: finding.start)

    def _repeats_omission(self, finding: Finding) -> bool:
        if finding.kind != "omitted_information":
            return False
        rows = {row for row, _ in finding.cells}
        is_repeat = any(
            other.start < finding.end
            and finding.start < other.end
            and rows.intersection(row for row, _ in other.cells)
            for other in self._omissions[-20:]
        )
        self._omissions.append(finding)
        return is_repeat
