"""A segment, with the places where it surely cites one cell."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from critic.model.prompt import Judgment
from dre.concurrency import run_blocking
from dre.grounding.grounder import Grounder
from dre.grounding.mentions import Mention
from dre.judges import Case
from dre.judges.cells import CellsJudge
from dre.records import Finding
from training.data.evidence import Check, Outcome, claim_of, write_checks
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
    is_subject: bool = False  # it only says which row another citation is of
    subject: str = ""  # the words that say so for this one

    @property
    def claim(self) -> str:
        return claim_of(self.subject, self.said)


def subject_of(naming: list[Citation]) -> str:
    return ", ".join(each.said for each in naming)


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
        citations = []
        for link, cell, sentence in sure:
            start, end = (at - read.segment_start for at in (link.mention.start, link.mention.end))
            said = self.segment[start:end]
            citations.append(Citation(start, end, said, *cell, link.support, sentence))
        return self._with_subjects(citations)

    def _with_subjects(self, citations: list[Citation]) -> list[Citation]:
        """Within a sentence, some citations of a row name it, and the others are its values."""
        groups = defaultdict(list)
        for each in citations:
            groups[each.sentence, each.row].append(each)
        named: dict[int, list[Citation]] = {}
        marked = []
        for (_, row), group in groups.items():
            own = self.naming(group)
            if {each.column for each in own} == {each.column for each in group}:
                own = own[:-1]  # one is left to check
            columns = {each.column for each in group}
            subjects = own or [each for each in named.get(row, []) if each.column not in columns]
            named[row] = subjects or group[:1]
            marked += [
                replace(each, is_subject=True)
                if any(each.column == subject.column for subject in own)
                else replace(each, subject=subject_of(subjects))
                for each in group
            ]
        return sorted(marked, key=lambda each: each.start)

    def naming(self, of_one_row: list[Citation]) -> list[Citation]:
        """As few as tell the row from the others: its key first, and then as they are written."""
        keys = {column for columns in self.index.key_columns for column in columns}
        chosen, rows = list[Citation](), set[int]()
        for each in sorted(of_one_row, key=lambda each: each.column not in keys):
            holders = set(self.index.entry_at(each.row, each.column).rows)
            if not chosen or rows - holders:
                rows = rows & holders if chosen else holders
                chosen.append(each)
        return chosen

    def mentions_in(self, sentence: int | None = None) -> list[Mention]:
        """The segment's values and labels, or those of one sentence."""
        read = self._grounding.passage
        return [
            mention
            for mention, at in zip(read.mentions, read.sentence_of, strict=True)
            if mention.start >= read.segment_start and sentence in (None, at)
        ]

    def value_spans(self) -> list[tuple[int, int]]:
        shift = self._grounding.passage.segment_start
        return [(m.start - shift, m.end - shift) for m in self.mentions_in() if m.is_value]

    def cell(self, row: int, column: int) -> str:
        return self.index.entry_at(row, column).text.strip()

    def check(self, claim: str, outcome: Outcome, row: int, column: int) -> Check:
        place = self.index.place(row, column)
        return Check(claim, outcome, (place.row, place.column), place.table)

    def checks(self, before: int | None = None) -> list[Check]:
        """A match for each citation, or for those that end before an offset."""
        return [
            self.check(each.claim, "match", each.row, each.column)
            for each in self.citations
            if not each.is_subject and (before is None or each.end <= before)
        ]

    def example(self, judgment: Judgment, checks: list[Check]) -> Example:
        reason = write_checks(self.case, checks)
        return Example(self.case, self.before, self.segment, self.last, judgment, reason)
