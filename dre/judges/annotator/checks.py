"""Turn the whole-response annotator's checks into verdicts, verifying each quote and cell."""

import json
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from dre.judges.annotator.quotes import Locator, is_quoted
from dre.judges.annotator.reply import own_replies
from dre.judges.prompting import unescape
from dre.judges.protocol import Verdict
from dre.llm import CallFailed
from dre.records import Cell, Finding, Kind
from dre.tables import Table


class _Check(BaseModel):
    claim: str
    table: int | None = None
    row: int | None = None
    column: int | None = None
    cell: str | int | float | None = None
    result: Literal["match", "mismatch", "missing"]
    wrong_words: str | None = None


class _Segment(BaseModel):
    number: int
    checks: list[_Check]


class _Reply(BaseModel):
    segments: list[_Segment]


def read_checks(
    reply: str, tables: Sequence[Table], before: str, segments: Sequence[str]
) -> list[Verdict | None]:
    """A verdict for each segment, or None where the reply skips it or misquotes it.

    A verdict's reason is its evidence, a line for each check:
    `- CLAIM | row N, COLUMN | "CELL" | match`.
    """
    text = before + "".join(segments)
    replies = own_replies(reply, text, _Reply)
    if len({frozenset(_faulty_segments(each)) for each in replies}) != 1:
        raise CallFailed("the annotator's verdict could not be understood")
    checks: dict[int, list[_Check]] = {}
    for entry in replies[-1].segments:
        checks.setdefault(entry.number, []).extend(entry.checks)
    if not checks.keys() <= set(range(1, len(segments) + 1)):
        raise CallFailed("the annotator judged segments that the response does not have")
    verdicts, start = [], len(before)
    for number, segment in enumerate(segments, 1):
        end = start + len(segment)
        verdicts.append(
            _verdict(checks[number], tables, text[:end], start) if number in checks else None
        )
        start = end
    return verdicts


def _faulty_segments(reply: _Reply) -> list[int]:
    return [each.number for each in reply.segments if any(c.result != "match" for c in each.checks)]


def _verdict(
    checks: list[_Check], tables: Sequence[Table], text: str, start: int
) -> Verdict | None:
    findings: dict[tuple[Kind, int, int, int], Finding] = {}
    evidence, misquoted, locator = [], [], Locator(text, start)
    for check in checks:
        kind: Kind = "omitted_information" if check.result == "missing" else "incorrect_citation"
        place = check.table, check.row, check.column
        span = locator.locate(check.claim, check.wrong_words or "", kind, [place])
        if span is None:
            # Words of an earlier segment are that one's fault; any others were never written.
            if not is_quoted(check.claim, text):
                misquoted.append(check.result)
            continue
        number = 0 if len(tables) == 1 else (check.table or 0) - 1
        cell = _verified_cell(check, tables[number]) if 0 <= number < len(tables) else None
        if cell:
            evidence.append(_evidence_line(check, tables, number, cell))
        if check.result != "match":
            number = number if cell else 0
            new = Finding(kind=kind, start=span[0], end=span[1], cells=[], note="")
            _add_cell(findings.setdefault((kind, *span, number), new), tables, number, cell)
    has_read_nothing = bool(checks) and len(misquoted) == len(checks)
    if not findings and (has_read_nothing or set(misquoted) - {"match"}):
        return None
    reason = "\n".join(dict.fromkeys(evidence)) or None
    return Verdict("dre" if findings else "clean", list(findings.values()), reason=reason)


def _verified_cell(check: _Check, table: Table) -> Cell | None:
    """The cell at the given place, if it holds the given text.

    Models miscount, so the text is also looked for in the same row, and then in the same column.
    """
    if not check.row or not check.column:
        return None
    row, column = check.row - 1, check.column - 1
    rows, columns = range(len(table.rows)), range(len(table.header))
    text = _normalized(unescape("" if check.cell is None else str(check.cell)))
    for places in ([(row, column)], [(row, c) for c in columns], [(r, column) for r in rows]):
        inside = ((r, c) for r, c in places if r in rows and c in columns)
        matches = [(r, c) for r, c in inside if _normalized(table.rows[r][c]) == text]
        if len(matches) == 1:
            return matches[0]
    return None


def _normalized(text: str) -> str:
    return " ".join(text.split()).casefold()


def _add_cell(finding: Finding, tables: Sequence[Table], number: int, cell: Cell | None) -> None:
    if cell is None:
        finding.note = finding.note or "The table does not bear this out"
        return
    if number:
        finding.table = number
    finding.cells = list(dict.fromkeys([*finding.cells, cell]))
    table, verb = tables[number], "is" if finding.kind == "incorrect_citation" else "is left out:"
    finding.note = "; ".join(
        f"{table.column_name(column)} in row {row + 1} {verb} {_quoted(table.rows[row][column])}"
        for row, column in finding.cells
    )


def _evidence_line(check: _Check, tables: Sequence[Table], number: int, cell: Cell) -> str:
    table, (row, column) = tables[number], cell
    place = f"table {number + 1}, " * (len(tables) > 1) + f"row {row + 1}, "
    claim = " ".join(unescape(check.claim).replace("|", " ").split())
    value = _quoted(table.rows[row][column])
    return f"- {claim} | {place}{table.column_name(column)} | {value} | {check.result}"


def _quoted(cell: str) -> str:
    return json.dumps(cell, ensure_ascii=False)
