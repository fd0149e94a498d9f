"""Turn the annotator's reply into findings, trusting only what the response really says."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from dre.llm import CallFailed
from dre.records import Finding, Kind
from dre.tables import Table

_OPENING = re.compile(r'\{\s*"(?:analysis|findings)"')
_MOST_CANDIDATES = 50
_DECORATION = r"\s*`$\"'‘’“”"
_DASHES = "-–—−"


class _Cell(NamedTuple):
    row: int
    column: int


class _Reported(BaseModel):
    kind: Kind
    quote: str
    wrong_words: str | None = None
    cells: list[_Cell] | None = None
    reason: str | None = None


class _Reply(BaseModel):
    analysis: str = ""
    findings: list[_Reported]


def read_reply(reply: str, table: Table, before: str, segment: str) -> tuple[list[Finding], str]:
    """The findings and the analysis. Raises `CallFailed` if the reply gives no clear verdict."""
    text = before + segment
    verdicts = list(_own_verdicts(reply, text))
    if not verdicts or len({bool(verdict.findings) for verdict in verdicts}) > 1:
        raise CallFailed("the annotator's verdict could not be understood")
    findings, has_false_quote = [], False
    for reported in verdicts[-1].findings:
        span = find_quote(reported.quote, text, len(before), len(text))
        if span is None:
            span = find_quote(reported.quote, text, 0, len(text))
            has_false_quote |= span is None
            # Only a list can begin in an earlier segment and be this one's fault.
            if span is None or (reported.kind == "incorrect_citation" and span[1] <= len(before)):
                continue
        if reported.kind == "incorrect_citation":
            span = _narrowed(span, reported.wrong_words or "", text)
        cells = [
            (cell.row - 1, cell.column - 1)
            for cell in reported.cells or []
            if 1 <= cell.row <= len(table.rows) and 1 <= cell.column <= len(table.header)
        ]
        note = " ".join((reported.reason or "").split())
        findings.append(
            Finding(kind=reported.kind, start=span[0], end=span[1], cells=cells, note=note)
        )
    if has_false_quote and not findings:
        raise CallFailed("the annotator quoted words that the response does not hold")
    return findings, verdicts[-1].analysis


def _narrowed(span: tuple[int, int], words: str, text: str) -> tuple[int, int]:
    """The wrong words within the quote, unless they come twice in it."""
    inner = find_quote(words, text, *span)
    return inner if inner and not find_quote(words, text, inner[1], span[1]) else span


def _own_verdicts(reply: str, response: str) -> Iterator[_Reply]:
    """The verdicts in the reply, without any that it merely repeats from the response."""
    planted = list(_verdicts(response))
    # A verdict may quote a think tag, so only the first closing tag can end the reasoning.
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2]
    yield from (verdict for verdict in _verdicts(reply) if verdict not in planted)


def _verdicts(text: str) -> Iterator[_Reply]:
    decoder = json.JSONDecoder(strict=False)
    for opening in list(_OPENING.finditer(text))[-_MOST_CANDIDATES:]:
        try:
            yield _Reply.model_validate(decoder.raw_decode(text, opening.start())[0])
        except (ValueError, ValidationError, RecursionError):
            continue


def find_quote(quote: str, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where the words stand, whatever their case, spacing, emphasis and kind of quote mark."""
    pieces = re.findall(rf"\w+|[^\w{_DECORATION}]", quote.replace("&lt;", "<"))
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
