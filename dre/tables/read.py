"""Choose the reader for a file or a Python object."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.io.files import decode, parse_json, read_bytes
from dre.tables.frames import is_frame, table_from_frame
from dre.tables.in_text import find_tables, tables_in_string
from dre.tables.lines import raw_lines
from dre.tables.literals import check_values
from dre.tables.sniffing import is_delimited, parse_plain_delimited
from dre.tables.structured import NO_TABLE, is_list, tables_in_data
from dre.tables.table import Table, add_to_title

log = logging.getLogger(__name__)

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FENCED = re.compile(r"\s*```\w*[ \t]*\r?\n([^`]*\n)```\s*")
_KINDS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".md", ".markdown", ".tex"), "document"),
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
}
_SUFFIXES = (*_KINDS, ".xlsx", ".parquet", ".txt", ".gz")
_OPENS_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{]\s*")')
_OPENS_HTML = re.compile(r"(?i)\s*<(?:!doctype|html|head|body|meta|style|table\b[^<>]*>\s*<)")


def as_table(source: object) -> Table:
    """A table from a path, a frame, rows or records, or the text of a table."""
    if isinstance(source, str | os.PathLike) and not _is_text(source):
        return read_table(source)
    tables = _numbered(as_tables(source))
    return _largest(tables, "the text" if isinstance(source, str) else "the data")


def as_tables(source: object) -> list[Table]:
    """Every table of a source that `as_table` takes, of a list of them, or of `{name: source}`."""
    if isinstance(source, Table):
        return [source]
    if isinstance(source, str) and _is_text(source):
        return _parse_text(source, None)
    if isinstance(source, str | os.PathLike):
        return list(read_tables(source).values())
    if is_frame(source):
        return [table_from_frame(source)]
    if isinstance(source, Mapping) and _are_named_sources(source):
        return [
            add_to_title(table.model_copy(), str(name))
            for name, each in source.items()
            for table in as_tables(each)
        ]
    if isinstance(source, list | tuple) and source and all(map(_is_source, source)):
        return [table for each in source for table in as_tables(each)]
    return _parse_data(source)


def _is_text(source: object) -> bool:
    """Whether this is a table's text, and not a path."""
    if not isinstance(source, str):
        return False
    return "\n" in source or source[:1] + source[-1:] in ("[]", "{}", "<>")


def _is_source(value: Any) -> bool:
    """Whether the value can only be a whole table, and never a cell, a row or a column."""
    if isinstance(value, str):
        return _is_text(value) or value.lower().endswith(_SUFFIXES)
    return isinstance(value, Table | os.PathLike) or (is_frame(value) and len(value.shape) == 2)


def _are_named_sources(source: Mapping[Any, Any]) -> bool:
    are_nested = (_is_source(v) or isinstance(v, Mapping) or is_list(v) for v in source.values())
    return any(map(_is_source, source.values())) and all(are_nested) and "rows" not in source


def read_table(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> Table:
    """Read one table from a file in any format of `docs/files.md`.

    Of several tables it reads the largest, or the one that `sheet` names or numbers from 1.
    """
    return _largest(read_tables(path, sheet=sheet, encoding=encoding), str(path))


def read_tables(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> dict[str, Table]:
    """Every table in a file, by its sheet's name or its number; or those that `sheet` picks."""
    path = Path(path)
    data = read_bytes(path)
    try:
        if data.startswith(_WORKBOOK_MAGIC):
            from dre.tables.spreadsheet import parse_workbook

            return parse_workbook(data, sheet)
        if data.startswith(b"PAR1"):
            from dre.tables.parquet import parse_parquet

            tables = _numbered([parse_parquet(data)])
        else:
            suffix = Path(path.name.lower().removesuffix(".gz")).suffix
            tables = _numbered(_parse_text(decode(data, encoding, path), _KINDS.get(suffix)))
        return tables if sheet is None else _picked(tables, str(sheet))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_table(text: str) -> Table:
    """The table that a text spells; of several, the largest."""
    return _largest(_numbered(_parse_text(text, None)), "the text")


def _parse_text(text: str, kind: str | None) -> list[Table]:
    if fenced := _FENCED.fullmatch(text):  # as copied from a chat
        text = "\n" + fenced[1]  # the fence's line still counts, in an error's place
    if kind == "json" or (kind is None and _OPENS_JSON.match(text)):
        return _parse_json(text)
    if kind == "html" or (kind is None and _OPENS_HTML.match(text)):
        from dre.tables.html import parse_html

        tables = parse_html(text)
    elif kind != "document" and is_delimited(text, is_named_so=kind == "delimited"):
        tables = parse_plain_delimited(text, is_named_so=kind == "delimited")
    else:
        tables = [found.table for found in find_tables(text, is_result=True)]
        if not tables and kind != "document":
            tables = parse_plain_delimited(text, is_named_so=kind == "delimited")
    if not tables:
        raise InputError("it holds no table")
    return tables


def _parse_json(text: str) -> list[Table]:
    check_values(text)
    lines = [(number, line.strip()) for number, line in enumerate(raw_lines(text), 1)]
    lines = [(number, line) for number, line in lines if line]
    if len(lines) > 1 and all(line[0] + line[-1] in ("{}", "[]") for _, line in lines):
        return _parse_data([parse_json(line, number, is_table=True) for number, line in lines])
    data = parse_json(text, is_table=True)
    if tables := tables_in_data(data, tables_in_string):
        return tables
    return [found.table for found in find_tables(text, is_result=True)] or _parse_data(data)


def _parse_data(data: Any) -> list[Table]:
    if not (tables := tables_in_data(data, tables_in_string)):
        raise InputError(NO_TABLE)
    return tables


def _numbered(tables: list[Table]) -> dict[str, Table]:
    return {str(number): table for number, table in enumerate(tables, 1)}


def _largest(tables: dict[str, Table], source: str) -> Table:
    name = max(tables, key=lambda name: tables[name].size)
    if len(tables) > 1:
        log.warning(
            "%s holds %d tables; reading the largest, %r. Choose another with `sheet`.",
            *(source, len(tables), name),
        )
    return tables[name]


def _picked(tables: dict[str, Table], sheet: str) -> dict[str, Table]:
    if picked := {name: t for name, t in tables.items() if sheet in (name, t.title)}:
        return picked
    raise InputError(f"it has no sheet or table {sheet!r}, only {', '.join(map(repr, tables))}")
