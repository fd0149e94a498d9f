"""Find the table in a prompt: Markdown, HTML, CSV or JSON, among other text."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from dre.errors import InputError
from dre.io.files import WrittenNumber
from dre.tables.delimited import parse_delimited
from dre.tables.html import parse_html
from dre.tables.markdown import parse_markdown
from dre.tables.structured import table_from_data
from dre.tables.table import Table

_PIPE_LINES = re.compile(r"(?:^[^\n|]*\|.*(?:\n|\Z)){2,}", re.MULTILINE)
_JSON_OPENING = re.compile(r"""\{\s*["']|\[\s*[\[{]""")
_FENCED = re.compile(r"```(?:csv|tsv)[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\.\.\.|…|<[^<>]*>|")
_MOST_OPENINGS = 100
_LONGEST_HEADING = 12  # words; longer fields make it prose that happens to have commas


class Found(NamedTuple):
    table: Table
    start: int
    end: int


def find_tables(text: str, *, is_result: bool = False) -> list[Found]:
    """Every table in the text, in order. `is_result` says that the text is a tool's output."""
    found: list[Found] = []
    for finder in (_html, _json, _markdown, _delimited):  # the surest first
        surer = list(found)
        found += [
            each
            for each in finder(text)
            if _is_table(each.table)
            and not any(other.start < each.end and each.start < other.end for other in surer)
        ]
    return sorted(found, key=lambda each: each.start)


def find_table(text: str) -> Found | None:
    """The last table of any size: earlier ones are worked examples, and tiny ones show a format."""
    found = find_tables(text)
    most_rows = max((len(each.table.rows) for each in found), default=0)
    substantial = [each for each in found if len(each.table.rows) >= min(most_rows, 2)]
    return max(substantial, key=lambda each: each.start, default=None)


def _is_table(table: Table) -> bool:
    cells = (cell for row in table.rows for cell in row)
    return len(table.header) > 1 and not all(_PLACEHOLDER.fullmatch(cell) for cell in cells)


def _html(text: str) -> Iterator[Found]:
    depth = start = 0
    for tag in re.finditer(r"(?i)<(/?)table\b[^<>]*>", text):
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            for table in parse_html(text[start : tag.end()]):
                yield Found(table, start, tag.end())


def _markdown(text: str) -> Iterator[Found]:
    for block in _PIPE_LINES.finditer(text):
        # A label may share the header's line: "Table: | a | b |".
        label = re.match(r"[^|\n]*:\s*(?=\|)", block[0])
        start = block.start() + (label.end() if label else 0)
        # If the rows open with a pipe, a line that does not is prose.
        fenced = re.match(r"(?:[ \t]*\|.*(?:\n|\Z)){2,}", text[start : block.end()])
        end = start + fenced.end() if fenced else block.end()
        for table in parse_markdown(text[start:end]):
            yield Found(table, start, end)


def _json(text: str) -> Iterator[Found]:
    end = 0
    openings = (opening for opening in _JSON_OPENING.finditer(text) if opening.start() >= end)
    for opening in islice(openings, _MOST_OPENINGS):
        try:
            data, end = _literal_at(text, opening.start())
            yield Found(table_from_data(data), opening.start(), end)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue


def _literal_at(text: str, start: int) -> tuple[object, int]:
    try:
        return json.JSONDecoder(strict=False, parse_float=WrittenNumber).raw_decode(text, start)
    except ValueError:
        # Many harnesses print a Python dict, on one line.
        line = text[start:].partition("\n")[0]
        literal = line[: max(line.rfind("}"), line.rfind("]")) + 1]
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(literal), start + len(literal)


def _delimited(text: str) -> Iterator[Found]:
    for fence in _FENCED.finditer(text):
        yield from _parsed(fence[1], None, *fence.span())
    lines = list(re.finditer(r"[^\n]*\n|[^\n]+", text))
    for separator in "\t,;|#":
        for width, run in groupby(_rows(lines, separator), key=lambda row: len(row[0])):
            rows = list(run)
            while rows and _is_prose(rows[0][0]):
                rows.pop(0)
            while (
                rows and _is_sentence(rows[-1][0]) and not all(_is_sentence(r[0]) for r in rows[1:])
            ):
                rows.pop()
            fields = [field for row in rows for field in row[0][1:]]
            # Commas with a space after them, and no figure in sight, are a writer's.
            is_written = all(
                field.startswith(" ") and not re.search(r"\d", field) for field in fields
            )
            if (
                width > 1
                and len(rows) > (1 if width > 2 else 2)
                and not (is_written and separator in ",;")
            ):
                start, end = rows[0][1], rows[-1][2]
                yield from _parsed(text[start:end], separator, start, end)


def _rows(lines: list[re.Match[str]], separator: str) -> Iterator[tuple[list[str], int, int]]:
    """Each row's fields and offsets. A quoted field may run over a few lines."""
    at = 0
    while at < len(lines):
        reader = csv.reader(
            (line[0] for line in lines[at : at + 20]), delimiter=separator, strict=True
        )
        try:
            fields, used = next(reader), reader.line_num
        except csv.Error:
            fields, used = lines[at][0].split(separator), 1
        yield fields or [""], lines[at].start(), lines[at + used - 1].end()
        at += used


def _is_sentence(fields: list[str]) -> bool:
    last = fields[-1]
    return (
        last.startswith(" ")
        and len(last.split()) > 1
        and last.rstrip().endswith((".", "?", "!", ":"))
    )


def _is_prose(fields: list[str]) -> bool:
    is_wordy = any(len(field.split()) > _LONGEST_HEADING for field in fields)
    return is_wordy or (
        len(fields[-1].split()) > 1 and fields[-1].rstrip().endswith((".", ":", "?"))
    )


def _parsed(text: str, separator: str | None, start: int, end: int) -> Iterator[Found]:
    try:
        yield Found(parse_delimited(text, separator), start, end)
    except InputError:
        return
