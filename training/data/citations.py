"""A segment, with the places where it surely cites one cell."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from critic.model.prompt import Judgment
from dre.concurrency import run_blocking
from dre.grounding.grounder import Grounder
from dre.grounding.mentions import Mention
from dre.judges import Case
from dre.judges.cells import CellsJudge
from dre.records import Finding
from training.data.evidence import Check, Outcome, claim_at, write_checks
from training.data.examples import Example

_SURE = 0.8


@dataclass(frozen=True)
class Citation:
    """Offsets count from the start of the segment. Rows and columns are the index's."""

    start: int
    end: int
    said: str
    row: int
    column: int
    support: float  # that the other words point at this value
    sentence: int
    is_subject: bool  # it only says which row another citation is of


@lru_cache(maxsize=16)
def _grounder_of(case: Case) -> Grounder:
    return Grounder(case.tables, case.context)


class Passage:
    def __init__(self, case: Case, before: str, segment: str, last: bool) -> None:
        self.case, self.before, self.segment, self.last = case, before, segment, last
        self.grounder = _grounder_of(case)
        self.index = self.grounder.index
        self._grounding = self.grounder.ground(segment, case.question, before)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of the default judge, with offsets from the start of the response."""
        judging = CellsJudge().judge(self.case, self.before, self.segment, self.last)
        return run_blocking(judging).findings

    @cached_property
    def citations(self) -> list[Citation]:
        read = self._grounding.passage
        sure = [
            (link, link.cell, int(read.sentence_of[link.number]))
            for link in self._grounding.links
            if link.cell and link.confidence >= _SURE
        ]
        keys = {column for columns in self.index.key_columns for column in columns}
        described = {(sentence, cell[0]) for _, cell, sentence in sure if cell[1] not in keys}
        citations = []
        for link, (row, column), sentence in sure:
            start, end = (at - read.segment_start for at in (link.mention.start, link.mention.end))
            is_subject = column in keys and (sentence, row) in described
            place = start, end, self.segment[start:end], row, column
            citations.append(Citation(*place, link.support, sentence, is_subject))
        return citations

    def mentions_in(self, sentence: int | None = None) -> list[Mention]:
        """The segment's values and labels, or those of one sentence."""
        read = self._grounding.passage
        return [
            mention
            for mention, at in zip(read.mentions, read.sentence_of, strict=True)
            if mention.start >= read.segment_start and sentence in (None, at)
        ]

    def cell(self, row: int, column: int) -> str:
        return self.index.entry_at(row, column).text.strip()

    def check(self, claim: str, outcome: Outcome, row: int, column: int) -> Check:
        place = self.index.place(row, column)
        return Check(claim, outcome, (place.row, place.column), place.table)

    def checks(self, before: int | None = None) -> list[Check]:
        """A match for each citation, or for those that end before an offset."""
        return [
            self.check(claim_at(self.segment, each.start, each.end), "match", each.row, each.column)
            for each in self.citations
            if not each.is_subject and (before is None or each.end <= before)
        ]

    def example(self, judgment: Judgment, checks: list[Check]) -> Example:
        reason = write_checks(self.case, checks)
        return Example(self.case, self.before, self.segment, self.last, judgment, reason)
