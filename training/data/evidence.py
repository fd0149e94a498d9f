"""The reason in a target: a line for each claim, with its place, the cell, and the outcome.

    - Tern: 9 | row 5, Wins | "7" | mismatch

A line begins with the segment's own words and ends with the outcome, so a critic has to look the
cell up before it can tell. The cell is always copied from the table, never from a note.
"""

import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

from dre.judges import Case
from dre.judges.prompting import escape, unescape
from dre.records import Cell
from dre.text.sentences import sentence_spans

Outcome = Literal["match", "mismatch", "missing"]

_WORDS_BEFORE, _WORDS_AFTER, _CLAIM_WORDS = 12, 4, 24
_CLAUSE_END = re.compile(r"[,;] | and ")
_LINE = re.compile(
    r"-\s*(?P<claim>.+)\|\s*(?:table (?P<table>\d{1,4}), ?)?row (?P<row>\d{1,7}), ?(?P<column>.+?)"
    r'\s*\|\s*(?P<cell>".*")\s*\|\s*(?P<outcome>match|mismatch|missing)\.?'
)
_WITHOUT_CELL = re.compile(
    r"-\s*(?P<claim>.+)\|\s*(?:no cell|(?P<absent>no such row\s*\|\s*mismatch))\.?"
)
# Not a gold medal.
_GOLD = re.compile(
    r"(?i)\b(?:gold(?:en)?|reference|expected)[ _-](?:answer|label|value)|ground[ -]truth"
    r"|\bthe gold(?: (?:is|says|gives|suggests|indicates|confirms)\b|[.,)])"
)


class Check(NamedTuple):
    """One claim, compared with its cell. With no cell, a mismatch means that the row is absent."""

    claim: str
    outcome: Outcome
    cell: Cell | None = None
    table: int = 0


def write_checks(case: Case, checks: Iterable[Check]) -> str:
    return escape("\n".join(dict.fromkeys(_line(case, check) for check in checks)))


def read_checks(case: Case, analysis: str) -> list[Check] | None:
    """An annotator's lines. None unless all are in our form, and quote the table rightly."""
    checks = [
        _read_line(case, line.strip()) for line in unescape(analysis).split("\n") if line.strip()
    ]
    if not checks or None in checks or _GOLD.search(analysis):
        return None
    return list(filter(None, checks))


def claim_of(subject: str, value: str) -> str:
    """The words that name the row, to find it by, and then the value, to compare with its cell."""
    return f"{subject}: {value}" if subject else value


def claim_at(segment: str, start: int, end: int) -> str:
    """The clause that holds these words."""
    spans = sentence_spans(segment) or [(0, len(segment))]
    first = max((at for at, _ in spans if at <= start), default=0)
    last = min((at for _, at in spans if at >= end), default=len(segment))
    before = _CLAUSE_END.split(segment[first:start])[-1]
    after = _CLAUSE_END.split(segment[end:last])[0]
    lead = re.findall(r"\S+\s*", before)[-_WORDS_BEFORE:]
    tail = re.findall(r"\s*\S+", after)[:_WORDS_AFTER]
    words = "".join([*lead, segment[start:end], *tail]).split()
    return " ".join(words[:_CLAIM_WORDS])


def is_in(case: Case, table: int, cell: Cell) -> bool:
    rows = case.tables[table].rows if 0 <= table < len(case.tables) else []
    return 0 <= cell[0] < len(rows) and 0 <= cell[1] < len(rows[0])


def _line(case: Case, check: Check) -> str:
    claim = " ".join(check.claim.replace("|", " ").replace("**", "").split())
    claim = claim.removeprefix("- ").rstrip(" .,:")
    if check.cell is None:
        return f"- {claim} | " + (
            "no cell" if check.outcome == "match" else "no such row | mismatch"
        )
    table, (row, column) = case.tables[check.table], check.cell
    which = f"table {check.table + 1}, " if len(case.tables) > 1 else ""
    place = f"{which}row {row + 1}, {table.column_name(column)}"
    cell = json.dumps(table.rows[row][column], ensure_ascii=False)
    return f"- {claim} | {place} | {cell} | {check.outcome}"


def _read_line(case: Case, line: str) -> Check | None:
    if bare := _WITHOUT_CELL.fullmatch(line):
        return Check(bare["claim"], "mismatch" if bare["absent"] else "match")
    found = _LINE.fullmatch(line)
    if not found:
        return None
    number, row = int(found["table"] or 1) - 1, int(found["row"]) - 1
    if not is_in(case, number, (row, 0)):
        return None
    table, quoted = case.tables[number], found["cell"][1:-1].strip()
    for column, cell in enumerate(each.strip() for each in table.rows[row]):
        is_named = table.column_name(column).casefold() == found["column"].casefold()
        if is_named and quoted in (cell, json.dumps(cell, ensure_ascii=False)[1:-1]):
            return Check(found["claim"], cast(Outcome, found["outcome"]), (row, column), number)
    return None
