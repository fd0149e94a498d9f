"""Turn the annotator's reply into findings, trusting only what the response really says."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from dre.judges.annotator.quotes import Locator, is_quoted
from dre.llm import CallFailed
from dre.records import Finding, Kind
from dre.tables import Table
from dre.text.reasoning import after_first_reasoning

_Shape = TypeVar("_Shape", bound=BaseModel)

_MAX_CANDIDATES = 50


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
    findings: list[Finding] = []
    locator, has_false_quote = Locator(text, len(before)), False
    for each in verdicts[-1].findings:
        span = locator.locate(each.quote, each.wrong_words or "", each.kind, each.cells or [])
        if span is None:
            has_false_quote |= not is_quoted(each.quote, text)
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
        if finding not in findings:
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
