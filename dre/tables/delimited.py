"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from dre.errors import InputError
from dre.io import limits
from dre.tables import shapes
from dre.tables.grid import Grid
from dre.tables.lines import raw_lines
from dre.tables.sheets import tables_on_sheet
from dre.tables.table import Table, check_count, check_matches

# In order of preference: a comma is the likeliest to be a part of a cell's text.
_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ \t,;]*(?:\r\n?|\n)', re.IGNORECASE)
_SAMPLE_ROWS = 200
THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")
_QUOTED = re.compile(r'"[^"]*"')


def parse_delimited(text: str, separator: str | None = None) -> list[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], "\n" + text[hint.end() :]
    separator = separator or best_separator(text)[0]
    # A sheet's export may end with a million lines of bare separators.
    text = text.rstrip(separator + " \r\n") + "\n"
    check_count(text.count("\n") // 2)
    check_matches(rf'"[^"]*"|[^{re.escape(separator)}\r\n]+', text, separator + "\r\n")
    if separator == "," and _is_column_of_amounts(text):
        separator = "\t"
    grid, lines = _read_grid(text, separator)
    tables = tables_on_sheet(grid)
    if separator == ",":
        _refuse_cut_cells(tables, grid, lines)
    return tables


def best_separator(text: str) -> tuple[str, float]:
    """The separator that cuts the first rows most evenly, and how evenly, from 0 to 1."""
    sample = [line[: limits.MEGABYTE // 16] for line in islice(raw_lines(text), _SAMPLE_ROWS)]
    fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return (best, fits[best][0]) if fits[best][0] else (",", 0)


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in reader if any(row)]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0, 0
    width, even = counts.most_common(1)[0]
    share = (counts.total() + even) / (2 * len(widths))
    # A stray semicolon or two does not make a one-column file a wider one.
    return (share, width) if share > 0.4 or separator == "," else (0, 0)


def _is_column_of_amounts(text: str) -> bool:
    """Whether one name stands over numbers whose only commas part their thousands."""
    name, *cells = shapes.filled(islice(raw_lines(text), _SAMPLE_ROWS)) or [""]
    return "," not in name + THOUSANDS.sub("", "\n".join(cells)) and all(
        map(shapes.is_number, cells)
    )


def _read_grid(text: str, separator: str) -> tuple[Grid, list[tuple[int, str]]]:
    """The rows, and the number and text of each one's last line."""
    grid: Grid = []
    lines: list[tuple[int, str]] = []
    position = number = cells = size = 0
    last = ""

    def counted() -> Iterator[str]:
        nonlocal cells, last, size
        for last in raw_lines(text, position):
            size += len(last)
            check_count(cells := cells + last.count(separator))
            yield last

    while position < len(text):
        size, first = 0, number
        reader = csv.reader(counted(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                position, number, size = position + size, first + reader.line_num, 0
                if any(row) or (grid and any(grid[-1])):
                    grid.append([cell.strip() for cell in row])
                    lines.append((number, last))
        except csv.Error:
            last = next(raw_lines(text, position))
            position, number = position + len(last), number + 1
            grid.append(_row_with_loose_quotes(last, separator, number))
            lines.append((number, last))
    return grid, lines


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


def _refuse_cut_cells(tables: list[Table], grid: Grid, lines: list[tuple[int, str]]) -> None:
    """Refuse a row that is longer than its header because a cell's own comma was not quoted."""
    if not (unnamed := [table for table in tables if not table.header[-1]]):
        return
    width = longer = 0
    rows = sum(len(table.rows) for table in tables)
    for row, (number, line) in zip(grid, lines, strict=True):
        bare = _QUOTED.sub("", line)
        if not any(row):
            width = 0
        elif not width or (width == 1 and not any(map(shapes.is_quantity, row))):
            width = len(row)
            if any(unnamed[0].header) or not re.search(r"\S\s+\S*\d,\d{3}\b", bare):
                continue
            width = len(THOUSANDS.sub("", bare).split(","))
            width = width if width == 1 else len(row)
        if not any(row[width:]):
            continue
        is_spaced = 0 < bare.count(", ") < bare.count(",") and re.search(r"[^\W\d], \w", bare)
        if cut := THOUSANDS.search(bare) or is_spaced:
            raise InputError(
                f"line {number}: the row has {len(row)} cells and the header {width}, so it seems "
                f"cut at the comma in {bare[max(cut.start() - 8, 0) : cut.end() + 8].strip()!r}; "
                "put quotes around such cells"
            )
        longer += 1
        if 1 < longer == rows:
            raise InputError(
                f"line {number}: every row has more cells than the header's {width}; name each "
                "column, and put quotes around cells that hold a comma"
            )
