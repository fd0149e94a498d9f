"""Undo the layout that converters leave: filler cells, spanned columns and split amounts."""

import re
from itertools import pairwise

from dre.tables import shapes
from dre.tables.grid import Grid, without_columns, without_margins

_UNNAMED = re.compile(r"Unnamed: \d+(?:_level_\d+)?")
_FILLERS = frozenset({"NaN", "nan", "NaT"})
_PREFIX = re.compile(r"\(?(?:[A-Z]{0,2}\$|[€£¥₹])\(?|\(")
_UNIT = re.compile(
    r"(?i)^(?:unit|uom|currency|ccy|symbol)\b"
)  # a column of symbols in its own right
_SUFFIXES = frozenset({")", "%", ")%", "%)", ") %", "% )"})


def has_fillers(header: list[str], rows: Grid) -> bool:
    """Whether pandas made up this header, for a sheet whose first row was not the real one."""
    if any(map(_UNNAMED.fullmatch, header[1:])):
        return True
    skip = header[:1] == [""]  # the index
    if header[skip:] != list(map(str, range(len(header) - skip))):
        return False
    top = [row[skip:] for row in rows[: shapes.SAMPLE_ROWS]]
    return any(shapes.is_header(row, top[below:]) for below, row in enumerate(top[:5], 1))


def without_fillers(grid: Grid) -> Grid:
    if not grid or not has_fillers(grid[0], grid[1 : shapes.SAMPLE_ROWS]):
        return grid
    if not any(map(_UNNAMED.fullmatch, grid[0])):
        grid = [[""] * len(grid[0]), *grid[1:]]
    if not grid[0][0] and shapes.counts_rows(row[0] for row in grid[1:] if row):
        grid = [row[1:] for row in grid]
    return [["" if c in _FILLERS or _UNNAMED.fullmatch(c) else c for c in row] for row in grid]


def tidy_columns(grid: Grid) -> Grid:
    """One column for each column that a reader sees. The rows keep their places."""
    grid = without_margins(grid)
    first = next((at for at, row in enumerate(grid) if any(map(shapes.is_quantity, row))), 0)
    if _attach_symbols(grid[:first], grid[first:]):
        return _compact(_merge_split_columns(grid, first), first)
    redundant = {
        c
        for c in range(1, len(grid[0]) if len(grid) > 1 else 0)
        if all(not row[c] for row in grid) or all(row[c] == row[c - 1] for row in grid)
    }
    return without_columns(grid, redundant) if redundant else grid


def _attach_symbols(head: Grid, body: Grid) -> bool:
    """Move each `$`, `)` or `%` that a filing sets in a cell of its own to its number."""
    moved = False
    for row in body:
        if _SUFFIXES.isdisjoint(row) and not any(len(c) < 5 and _PREFIX.fullmatch(c) for c in row):
            continue
        for left, right in pairwise([c for c, cell in enumerate(row) if cell]):
            if any(_UNIT.search(top[left]) or _UNIT.search(top[right]) for top in head[-1:]):
                continue
            if _PREFIX.fullmatch(row[left]) and _is_amount(row[right]):
                row[left], row[right] = "", row[left] + row[right]
            elif row[right] in _SUFFIXES and _is_amount(row[left]):
                joined = row[left] + row[right].replace(" ", "")
                number = row[left]
                row[right] = ""
                while left >= 0 and row[left] == number:  # the number may span columns
                    row[left], left = joined, left - 1
            else:
                continue
            moved = True
    return moved


def _is_amount(cell: str) -> bool:
    return bool(cell) and (shapes.is_number(cell) or shapes.is_missing(cell))


def _merge_split_columns(grid: Grid, first: int) -> Grid:
    """Merge neighbouring columns that never disagree."""
    merged: Grid = []
    waiting: list[str] = []  # the header over a column that only held symbols
    for column in map(list, zip(*grid, strict=True)):
        if waiting and _agree(waiting, column):
            column = _union(waiting, column)
        elif waiting:
            merged.append(waiting)
        waiting = []
        is_last_alike = bool(merged) and _agree(merged[-1], column)
        if any(column[first:]):
            if is_last_alike and (len(merged) > 1 or column[first:] == merged[0][first:]):
                merged[-1] = _union(merged[-1], column)
            else:
                merged.append(column)
        elif not (is_last_alike and _union(merged[-1], column) == merged[-1]):
            waiting = column if any(column) else []
    return list(map(list, zip(*merged, *filter(None, [waiting]), strict=True)))


def _agree(left: list[str], right: list[str]) -> bool:
    return all(a == b or not a or not b for a, b in zip(left, right, strict=True))


def _union(left: list[str], right: list[str]) -> list[str]:
    return [a or b for a, b in zip(left, right, strict=True)]


def _compact(grid: Grid, first: int) -> Grid:
    """Close the gaps that a converter left by losing the spans, if names and amounts pair off."""
    body = grid[first:]
    used = [c for c in range(1, len(grid[0])) if any(row[c] for row in body)]
    counts = {len(shapes.filled(row[1:])) for row in body} - {0}
    if len(counts) == 1 and (count := counts.pop()) < len(used):
        body = [[row[0], *(shapes.filled(row[1:]) or [""] * count)] for row in body]
    elif 0 < (count := len(used)) < len(grid[0]) - 1:
        body = [[row[0], *(row[c] for c in used)] for row in body]
    else:
        return grid
    head = []
    for label, *cells in grid[:first]:
        names = shapes.filled(cells) or [""]
        if len(names) == count - 1 and shapes.is_year(label):
            label, names = "", [label, *names]
        if count % len(names):
            return grid
        head.append([label, *(name for name in names for _ in range(count // len(names)))])
    return head + body
