"""Spellings that have a fixed mark, and so are found by one pattern."""

import re
from collections.abc import Iterator

from dre.tables import shapes
from dre.tables.grid import without_printing_marks
from dre.tables.lines import Found
from dre.tables.table import Table

_EMPTY_FRAME = re.compile(r"Empty DataFrame\r?\nColumns: \[(.*)\]\r?\nIndex: \[\]")
_POLARS_SERIES = re.compile(r"(?m)^Series: '(.*)' \[.*\]\r?\n\[\r?\n((?:\t.*\n)*+)\]")
# TAPEX's linearisation, which many table models are prompted with: "col : a | b row 1 : x | y".
_LINEARISED = re.compile(r"\bcol ?: (.*+(?:\n+row \d+ ?: .*+)*+)")
# A Markdown table whose line breaks became spaces or the two characters \n.
_FLATTENED = re.compile(
    r"(?m)^[^|\n]*+(?P<table>\|(?:[^|\n]*+\|)+?(?: ?|\\n)\|(?P<rule>(?: ?:?--++:? ?\|)++).*\|)"
)
_ROW_MARK = re.compile(r"\srow \d+ ?: ")


def find_marked(text: str) -> Iterator[Found]:
    for frame in _EMPTY_FRAME.finditer(text):
        yield Found(Table(header=shapes.filled(frame[1].split(", ")), rows=[]), *frame.span())
    for series in _POLARS_SERIES.finditer(text):
        rows = [[value.strip('"')] for value in shapes.filled(series[2].split("\n"))]
        yield Found(without_printing_marks([series[1]], rows), *series.span())
    for match in _LINEARISED.finditer(text):
        header, *rows = (list(map(str.strip, row.split("|"))) for row in _ROW_MARK.split(match[1]))
        if rows and len(header) > 1:
            yield Found(Table(header=header, rows=rows), *match.span())
    for match in _FLATTENED.finditer(text):
        # Each row's closing pipe and the next row's opening one leave one more part between them.
        width = match["rule"].count("|")
        parts = list(map(str.strip, match["table"].split("|")))
        grid = [parts[at : at + width] for at in range(1, len(parts), width + 1)]
        if len(grid) > 2 and len(parts) % (width + 1) == 1 and "--" in grid[1][0]:
            header, _, *rows = grid
            yield Found(Table(header=header, rows=rows), *match.span("table"))
