"""Write the reason that SFT teaches for a real segment, or find that there is no sound one."""

import re
from itertools import pairwise

from critic.measuring.truth import Truth
from dre.records import Finding
from dre.text.sentences import sentence_spans
from training.data.citations import Passage, subject_of
from training.data.evidence import Check, claim_at, claim_of, is_in, read_checks, write_checks
from training.data.examples import Example

_MAX_MISSING_ROWS = 5


def reason_for(example: Example, known: Truth) -> str | None:
    """The reason, from the annotator's analysis or else from the label and the links.

    None for a doubtful example, whose reason would lack the true value or contradict its label.
    GRPO can still use that one, since it needs only the label.
    """
    if checks := read_checks(example.case, known.reason):
        errors = [at for at, check in enumerate(checks) if check.outcome != "match"]
        if bool(errors) != example.has_dre:
            return None
    else:
        passage = Passage(example.case, example.before, example.segment, example.last)
        checks = _faulty(example, passage, known) if example.has_dre else _clean(passage)
    return write_checks(example.case, checks) if checks else None


def _clean(passage: Passage) -> list[Check]:
    if passage.findings:
        return []
    if checks := passage.checks():
        return checks
    text = passage.segment.casefold()
    cells = {c.strip().casefold() for t in passage.case.tables for row in t.rows for c in row}
    if any(c and c in text and re.search(rf"(?<!\w){re.escape(c)}(?!\w)", text) for c in cells):
        return []  # it may cite a cell that was not linked
    start, end = sentence_spans(passage.segment)[0]
    return [Check(claim_at(passage.segment, start, end), "match")]


def _faulty(example: Example, passage: Passage, known: Truth) -> list[Check]:
    """The right claims up to the first error whose true cell is known, and that error."""
    shift = len(example.before)
    findings = [each for each in known.findings if each.kind == example.judgment]
    for finding in sorted(findings, key=lambda each: each.start):
        if not (source := _with_cells(finding, passage)):
            continue
        start, end = max(source.start - shift, 0), source.end - shift
        if source.kind == "omitted_information":
            claim = claim_at(passage.segment, start, end)
            rows = list({cell[0]: cell for cell in reversed(source.cells)}.values())[::-1]
            errors = [Check(claim, "missing", c, source.table) for c in rows[:_MAX_MISSING_ROWS]]
            before = end
        else:
            if not (wrong := _wrong_claim(passage, start, end, source)):
                continue
            errors, before = [Check(wrong, "mismatch", source.cells[0], source.table)], start
        # What another finding covers cannot be called a match.
        others = (f.start - shift for f in known.findings if f.kind == "incorrect_citation")
        return passage.checks(before=min([before, *others])) + errors
    return []


def _wrong_claim(passage: Passage, start: int, end: int, finding: Finding) -> str | None:
    """In the form of a right claim. None if a label's phrase leaves the wrong value in doubt."""
    index, (row, column) = passage.index, finding.cells[0]
    row, column = index.first_rows[finding.table] + row, index.first_columns[finding.table] + column
    spans = sentence_spans(passage.segment)
    first = max((at for at, _ in spans if at <= start), default=0)
    last = min((at for _, at in spans if at >= end), default=len(passage.segment))
    of_row = [
        c for c in passage.citations if c.row == row and c.column != column and c.start < last
    ]
    subjects = passage.naming([each for each in of_row if each.start >= first] or of_row[-1:])
    values = [
        (a, b)
        for a, b in passage.value_spans()
        if start <= a and b <= end and not any(c.start < b and a < c.end for c in of_row)
    ]
    start, end = (values[0][0], values[-1][1]) if values else (start, end)
    text, cell = passage.segment, passage.cell(row, column)
    is_the_cell = text[start:end].casefold().rstrip(".") == cell.casefold().rstrip(".")
    between = "".join(text[a:b] for (_, a), (b, _) in pairwise(values))
    if any(map(str.isalpha, between)) or is_the_cell:
        return None
    # Beside a wrong value, the row's name may not be a sure link.
    names = (passage.cell(row, key) for key in index.key_columns[finding.table] if key != column)
    written = (name for name in names if name.casefold() in text[first:last].casefold())
    return claim_of(subject_of(subjects) or next(written, ""), text[start:end])


def _with_cells(finding: Finding, passage: Passage) -> Finding | None:
    """The finding; or the judge's at the same place, which marks the very words and the cell."""
    same = (
        each
        for each in passage.findings
        if each.kind == finding.kind and each.start < finding.end and finding.start < each.end
        if not finding.cells or (each.table == finding.table and {*each.cells} & {*finding.cells})
    )
    return next(
        (
            each
            for each in (*same, finding)
            if each.cells and all(is_in(passage.case, each.table, cell) for cell in each.cells)
        ),
        None,
    )
