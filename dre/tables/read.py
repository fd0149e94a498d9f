"""Choose the reader for a file or a Python object."""

import logging
import os
import re
from pathlib import Path

from dre.errors import InputError
from dre.io.files import decode, read_bytes
from dre.tables.delimited import parse_delimited
from dre.tables.frames import parse_parquet, table_from_frame
from dre.tables.markdown import is_rule, parse_markdown
from dre.tables.structured import parse_json_table, table_from_data
from dre.tables.table import Table

log = logging.getLogger(__name__)

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FENCED = re.compile(r"\s*```\w*[ \t]*\r?\n([^`]*\n)```\s*")
_KINDS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
}


def as_table(source: object) -> Table:
    """A table from a path, a frame, rows or records, or the text of a table."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str) and "\n" in source:
        return parse_table(source)
    if isinstance(source, str | os.PathLike):
        return read_table(source)
    return table_from_frame(source) or table_from_data(source)


def as_tables(source: object) -> list[Table]:
    """Every table of a source that `as_table` takes, or of `{"name": source, …}`."""
    if isinstance(source, str) and "\n" in source:
        return list(_parse_text(source, None).values()) or [parse_table(source)]
    if isinstance(source, str | os.PathLike):
        return list(read_tables(source).values())
    return [as_table(source)]


def read_table(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> Table:
    """Read a CSV, TSV, XLSX, JSON, Markdown, HTML or Parquet file.

    `sheet` picks one of several tables in the file, by name or by number from 1.
    """
    tables = read_tables(path, encoding=encoding)
    try:
        return _choose(tables, sheet, str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_tables(
    path: str | os.PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> dict[str, Table]:
    """Every table in a file, by its sheet's name or its number; or those that `sheet` picks."""
    path = Path(path)
    data = read_bytes(path)
    try:
        if data.startswith(b"PAR1"):
            tables = {"1": parse_parquet(data)}
        elif data.startswith(_WORKBOOK_MAGIC):
            from dre.tables.spreadsheet import parse_workbook

            tables = parse_workbook(data)
        else:
            suffix = Path(path.name.lower().removesuffix(".gz")).suffix
            tables = _parse_text(decode(data, encoding), _KINDS.get(suffix))
        if not tables:
            raise InputError("it holds no table")
        return tables if sheet is None else {str(sheet): _choose(tables, sheet, str(path))}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_table(text: str) -> Table:
    return _choose(_parse_text(text, None), None, "the text")


def _parse_text(text: str, kind: str | None) -> dict[str, Table]:
    if fenced := _FENCED.fullmatch(text):  # as copied from a chat
        text = "\n" + fenced[1]  # the fence's line still counts, in an error's place
    match kind or _sniff(text):
        case "json":
            tables = [parse_json_table(text)]
        case "html":
            from dre.tables.html import parse_html

            tables = parse_html(text)
        case "markdown":
            tables = parse_markdown(text)
        case _:
            tables = [parse_delimited(text)]
    return {str(number): table for number, table in enumerate(tables, 1)}


def _sniff(text: str) -> str:
    if re.match(r'\s*(\{\s*"|\[\s*[\[{])', text):
        return "json"
    if re.search(r"<table[\s>]", text, re.IGNORECASE):
        return "html"
    lines = text.strip().split("\n", 200)[:200]
    return "markdown" if lines[0].startswith("|") or any(map(is_rule, lines)) else "delimited"


def _choose(tables: dict[str, Table], sheet: str | int | None, source: str) -> Table:
    if not tables:
        raise InputError("it holds no table")
    if sheet is None:
        name = max(tables, key=lambda name: tables[name].size)
        if len(tables) > 1:
            log.warning(
                "%s holds %d tables; reading the largest, %r. Choose another with --sheet.",
                *(source, len(tables), name),
            )
        return tables[name]
    numbered = {str(number): table for number, table in enumerate(tables.values(), 1)}
    if table := (numbered | tables).get(str(sheet)):
        return table
    raise InputError(f"it has no sheet or table {sheet!r}, only {', '.join(map(repr, tables))}")
