"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from dre.errors import InputError
from dre.io import limits
from dre.tables.grid import Grid, split_title, table_from_grid
from dre.tables.table import Table

# In order of preference: a comma is the likeliest to be a part of a cell's text.
_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ \t,;]*(?:\r\n?|\n)', re.IGNORECASE)
_SAMPLE_ROWS = 200


def parse_delimited(text: str, separator: str | None = None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    text = text.rstrip("\0\x1a")
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], "\n" + text[hint.end() :]
    grid = _read_grid(text, separator or max(_SEPARATORS, key=lambda each: _fit(text, each)))
    title, start = split_title(grid)
    return table_from_grid(grid[start:], title=title)


def _fit(text: str, separator: str) -> tuple[float, int]:
    """How evenly a separator cuts the first rows, and into how many columns."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(reader, _SAMPLE_ROWS) if any(row)]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0, 0
    width, even = counts.most_common(1)[0]
    share = (counts.total() + even) / (2 * len(widths))
    # A stray semicolon or two does not make a one-column file a wider one.
    return (share, width) if share > 0.4 or separator == "," else (0, 0)


def _read_grid(text: str, separator: str) -> Grid:
    lines = io.StringIO(text, newline="").readlines()
    grid: Grid = []
    position = 0
    while position < len(lines):
        rest = (lines[index] for index in range(position, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        start = position
        try:
            for row in reader:
                grid.append([cell.strip() for cell in row])
                position = start + reader.line_num
        except csv.Error:
            grid.append(_row_with_loose_quotes(lines[position], separator, position + 1))
            position += 1
    return grid


def _row_with_loose_quotes(line: str, separator: str, number: int) -> list[str]:
    """Read a row whose quotes are text, as in `"Heroes" (live)`, without losing them."""
    cut = re.escape(separator)
    field = re.compile(rf' *"((?:[^"]|"")*)" *(?:{cut}|$)|([^{cut}]*)(?:{cut}|$)')
    cells = []
    for match in field.finditer(line.rstrip("\r\n")):
        quoted, bare = match.groups()
        cell = bare.strip() if quoted is None else quoted.replace('""', '"')
        if quoted is None and separator != "\t" and cell.startswith('"') and cell.count('"') == 1:
            raise InputError(f"line {number}: a quote opens before {cell[1:30]!r} and never closes")
        cells.append(cell)
    return cells
