"""Find the tables in the JSON and Python values that a text holds."""

from collections.abc import Iterator, Mapping
from typing import Any

from dre.tables import shapes
from dre.tables.lines import Found
from dre.tables.literals import Literal, find_literals
from dre.tables.structured import ReadText, is_list, tables_in_data
from dre.tables.table import TRUNCATED, Table, add_to_title, unless_malformed


def find_data(text: str, read_text: ReadText, is_result: bool) -> Iterator[Found]:
    """Records or rows that follow one another, as JSON Lines do, make one table."""
    for run in _runs(list(find_literals(text)), text):
        start, end = run[0].start, run[-1].end
        value = [each.value for each in run] if len(run) > 1 else run[0].value
        tables = unless_malformed(tables_in_data, value, read_text)
        if not is_result and isinstance(value, Mapping):
            # In a prompt, an object with one record of words shows the format of the reply.
            tables = [table for table in tables if len(table.rows) != 1 or has_number(table)]
        is_cut_short = len(run) > 1 and text[max(start - 40, 0) : start].rstrip().endswith("[")
        for table in tables:
            yield Found(add_to_title(table, below=TRUNCATED * is_cut_short), start, end)


def has_number(table: Table) -> bool:
    return any(shapes.is_number(cell) for row in table.rows for cell in row)


def _runs(literals: list[Literal], text: str) -> Iterator[list[Literal]]:
    run: list[Literal] = []
    for literal in literals:
        if run:
            between = text[run[-1].end : literal.start].strip()
            if between not in ("", ",") or not _are_alike(run[0].value, literal.value):
                yield run
                run = []
        run.append(literal)
    if run:
        yield run


def _are_alike(first: Any, other: Any) -> bool:
    if isinstance(first, Mapping) and isinstance(other, Mapping):
        return bool(first.keys() & other.keys())
    is_row = is_list(first) and not any(isinstance(cell, Mapping | list | tuple) for cell in first)
    return is_row and is_list(other) and len(first) == len(other)
