"""A real value, given to a row that does not hold it."""

import heapq
from collections.abc import Iterator

from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._doubts import statement_signs
from dre.judges.cells.checks._excuses import is_excused
from dre.judges.cells.checks._findings import MOST_CELLS, correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.past import Past
from dre.judges.cells.statements import Run, Statement, Subject
from dre.judges.cells.suspicions import Suspicion, signs
from dre.records import Finding

_FEW_ROWS = 3


def wrong_row(statement: Statement, given: Given, past: Past) -> Iterator[Suspicion]:
    subject, index = statement.subject, given.index
    if subject is None:
        return
    own_columns = subject.columns
    for run in statement.values:
        for citation in run:
            if not _is_checkable(citation, own_columns, index):
                continue
            for member in _members(subject, run, citation, statement):
                is_wrong = _contradicts(citation, member, statement, index)
                if is_wrong and not is_excused(citation, statement, given, past):
                    shown = statement_signs(citation, statement, given, past)
                    shown |= _own_signs(citation, member, index)
                    yield Suspicion(_finding(citation, member, index), shown)
        # "In 2002, Ann won gold" must hold in one row, not pair by pair in several.
        if len(run) == 1 and run[0].is_sure and len(statement.values) > 1:
            subject = _narrow(subject, run[0])


def _is_checkable(citation: Citation, subject_columns: frozenset[int], index: TableIndex) -> bool:
    mention, columns = citation.mention, citation.columns
    if not citation.is_sure or citation.is_misplaced or not columns:
        return False
    if citation.named:
        return True
    is_label = mention.kind == "name" and columns <= index.numeric
    if is_label or columns <= subject_columns:
        return False
    # A plain word is a cell only if the table writes it just so.
    row, column = min(citation.rows), min(columns)
    return not citation.is_plain_word or citation.text == index.table.rows[row][column].strip()


def _contradicts(
    citation: Citation, subject: Subject, statement: Statement, index: TableIndex
) -> bool:
    mention = citation.mention
    if found_in(mention, subject.rows, _meant_columns(citation), index):
        return False
    if mention.kind == "number" and not citation.named:
        # An empty cell gives no reason to think that a loose number was meant for it.
        return any(index.content(*cell).numbers for cell in _cells(subject.rows, citation)[:20])
    may_be_sum = mention.is_weak and citation.columns <= index.measures and len(subject.rows) > 1
    return statement.is_copied_row or not may_be_sum


def _meant_columns(citation: Citation) -> frozenset[int]:
    """With a column called just that, "6 points" does not mean "Bonus points"."""
    return citation.exact & citation.named or citation.named if citation.is_unit else citation.named


def _own_signs(citation: Citation, subject: Subject, index: TableIndex) -> set[str]:
    mention, rows = citation.mention, subject.rows
    return signs(
        next_row_holds_it=len(rows) == 1
        and not citation.rows.isdisjoint((min(rows) - 1, min(rows) + 1)),
        similar_column_holds_it=citation.is_unit and found_in(mention, rows, citation.named, index),
        vague_column=citation.named and not citation.is_firm and mention.is_weak,
    )


def _members(subject: Subject, run: Run, citation: Citation, statement: Statement) -> list[Subject]:
    """Each of A and B in "A and B have 3 losses"; in order, if it says "respectively"."""
    members = subject.citations
    if len(members) == len(run) > 1 and members[-1].follows and _is_respective(citation):
        member = members[run.index(citation)]
        return [Subject(member.rows, (member,))]
    is_shared = len(run) == 1 and len(statement.values) == 1 and members[-1].follows
    if is_shared and "or" not in statement.words and (run[0].named or "both" in statement.words):
        return [Subject(member.rows, (member,)) for member in members]
    return [subject]


def _is_respective(citation: Citation) -> bool:
    return "respectively" in citation.sentence.words or "分别" in citation.sentence.text


def _narrow(subject: Subject, citation: Citation) -> Subject:
    rows = subject.rows & citation.rows
    is_narrower = 0 < len(rows) < len(subject.rows)
    if not is_narrower or subject.citations[-1].follows or len(citation.columns) > 1:
        return subject
    return Subject(rows, (*subject.citations, citation))


def _finding(citation: Citation, subject: Subject, index: TableIndex) -> Finding:
    """Point at whichever side names fewer rows: that is the cell that shows the truth."""
    if len(subject.rows) > _FEW_ROWS >= len(citation.rows):
        lead = subject.citations[0]
        finding = correction(lead, citation.text, _cells(citation.rows, lead), index)
        finding.start, finding.end = citation.span
        return finding
    return correction(citation, subject.label, _cells(subject.rows, citation), index)


def _cells(rows: Rows, citation: Citation) -> list[tuple[int, int]]:
    return [(row, citation.column) for row in heapq.nsmallest(MOST_CELLS, rows)]
