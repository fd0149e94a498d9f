"""Turn the annotator's reply into findings, trusting only what the response really says."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from dre.judges.prompting import unescape
from dre.llm import CallFailed
from dre.records import Finding, Kind
from dre.tables import Table
from dre.text.reasoning import after_first_reasoning

_Shape = TypeVar("_Shape", bound=BaseModel)

_MAX_CANDIDATES = 50
_DECORATION = r"\s*`$\"'‘’“”"
_DASHES = "-–—−"


class _Cell(NamedTuple):
    row: int
    column: int
    table: int | None = None


class _Reported(BaseModel):
    kind: Kind
    quote: str
    wrong_words: str | None = None
    cells: list[_Cell] | None = None
    reason: str | None = None


class _Reply(BaseModel):
    analysis: str = ""
    findings: list[_Reported]


def read_reply(
    reply: str, tables: Sequence[Table], before: str, segment: str
) -> tuple[list[Finding], str]:
    """The findings and the analysis. Raises `CallFailed` if the reply gives no clear verdict."""
    text = before + segment
    verdicts = own_replies(reply, text, _Reply)
    if len({bool(verdict.findings) for verdict in verdicts}) != 1:
        raise CallFailed("the annotator's verdict could not be understood")
    findings, has_false_quote = [], False
    for each in verdicts[-1].findings:
        span = locate(each.quote, each.wrong_words or "", each.kind, text, len(before))
        if span is None:
            has_false_quote |= not find_quote(each.quote, text, 0, len(text))
            continue
        cells = list(_existing(each.cells or [], tables))
        number = cells[0][0] if cells else 0
        finding = Finding(
            kind=each.kind,
            start=span[0],
            end=span[1],
            cells=[(row, column) for table, row, column in cells if table == number],
            note=" ".join((each.reason or "").split()),
        )
        if number:
            finding.table = number
        findings.append(finding)
    if has_false_quote and not findings:
        raise CallFailed("the annotator quoted words that the response does not hold")
    return findings, verdicts[-1].analysis


def _existing(cells: list[_Cell], tables: Sequence[Table]) -> Iterator[tuple[int, int, int]]:
    """The table, row and column, counted from 0, of each cell that there is."""
    for row, column, number in cells:
        number = 1 if len(tables) == 1 else number or 0
        table = tables[number - 1] if 1 <= number <= len(tables) else None
        if table and 1 <= row <= len(table.rows) and 1 <= column <= len(table.header):
            yield number - 1, row - 1, column - 1


def locate(
    quote: str, wrong_words: str, kind: Kind, text: str, start: int
) -> tuple[int, int] | None:
    """The span of a finding in the segment `text[start:]`, or None if it is not this segment's."""
    span = find_quote(quote, text, start, len(text)) or find_quote(quote, text, 0, len(text))
    # Only a list can begin in an earlier segment and be this one's fault.
    if span is None or kind == "omitted_information":
        return span
    if span[1] <= start:
        return None
    inner = find_quote(wrong_words, text, *span)
    return inner if inner and not find_quote(wrong_words, text, inner[1], span[1]) else span


def own_replies(reply: str, response: str, shape: type[_Shape]) -> list[_Shape]:
    """The JSON objects of this shape in the reply, less any that it repeats from the response."""
    planted = list(_objects(response, shape))
    return [each for each in _objects(after_first_reasoning(reply), shape) if each not in planted]


def _objects(text: str, shape: type[_Shape]) -> Iterator[_Shape]:
    decoder = json.JSONDecoder(strict=False)
    openings = re.finditer(rf'\{{\s*"(?:{"|".join(shape.model_fields)})"', text)
    for opening in list(openings)[-_MAX_CANDIDATES:]:
        try:
            yield shape.model_validate(decoder.raw_decode(text, opening.start())[0])
        except (ValueError, ValidationError, RecursionError):
            continue


def find_quote(quote: str, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where the words stand, whatever their case, spacing, emphasis and kind of quote mark."""
    pieces = re.findall(rf"\w+|[^\w{_DECORATION}]", unescape(quote))
    if not pieces:
        return None
    body = f"[{_DECORATION}]*".join(
        f"[{_DASHES}]" if p in _DASHES else re.escape(p) for p in pieces
    )
    # "7" is not to be found inside "17" or "7.5".
    opens = r"(?<![A-Za-z0-9])(?<!\d[.,])" if pieces[0][0].isascii() and pieces[0].isalnum() else ""
    closes = r"(?![A-Za-z0-9]|[.,]\d)" if pieces[-1][-1].isascii() and pieces[-1].isalnum() else ""
    match = re.compile(opens + body + closes, re.IGNORECASE).search(text, start, end)
    return match.span() if match else None
