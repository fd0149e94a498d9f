"""Find the tables in a sheet's grid: stacked, side by side, with titles and notes."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from dre.tables import shapes
from dre.tables.converted import tidy_columns, without_fillers
from dre.tables.grid import Grid, indent, split_title, table_from_grid, table_from_rows
from dre.tables.pieces import join_pieces
from dre.tables.shapes import filled
from dre.tables.table import Table, add_to_title

_NOTE = re.compile(r"(?i)(?:sources?|notes?)\s?\d*[:.]|[*†#] ?\w")
_MAX_TITLE_ROWS = 4


def tables_on_sheet(grid: Grid) -> list[Table]:
    blocks = _stacked(without_fillers(grid))
    return join_pieces(_read(part) for block in blocks for part in _side_by_side(block))


def _read(grid: Grid) -> Table:
    grid, notes = _split_notes(grid)
    title, start = split_title(grid)
    grid = tidy_columns([row for row in grid[start:] if any(row)])
    if _has_merged_groups(grid):
        return add_to_title(table_from_grid(grid, title=title, header_rows=2), below=notes)
    return add_to_title(table_from_rows(grid, title=title), below=notes)


def _has_merged_groups(grid: Grid) -> bool:
    """Whether the second row only divides the names that the first merges across columns."""
    if len(grid) < 3 or any(map(shapes.is_quantity, grid[1])):
        return False
    top, second = grid[:2]
    grouped = {
        c + step for c, (a, b) in enumerate(pairwise(top)) if a and a == b for step in (0, 1)
    }
    others = [second[c] in ("", name) for c, name in enumerate(top) if c not in grouped]
    return bool(grouped and others) and all(others)


def _stacked(grid: Grid) -> Iterator[Grid]:
    """Cut above each further header that follows a gap, or that repeats the first."""
    start = 0
    if not (used := [at for at, row in enumerate(grid) if any(row)]):
        return
    header = _header_at(grid, start)
    for index in range(1, len(used)):
        at, before = used[index], used[index - 1]
        is_repeat = grid[at] == grid[header] and len(grid[at]) > 1
        if at <= header + 1 or not (is_repeat or at - before > 1 or _is_lone(grid[before])):
            continue
        top = index
        while (
            index - top < _MAX_TITLE_ROWS and used[top - 1] > header and _is_title(grid, used, top)
        ):
            top -= 1
        follows_gap = any(b - a > 1 for a, b in pairwise(used[top - 1 : index + 1]))
        if used[top - 1] > header and (
            is_repeat or (follows_gap and _starts_table(grid, header, at))
        ):
            if is_repeat and top == index and not follows_gap:
                continue  # a page's header, which is dropped with the others
            yield grid[start : used[top]]
            start, header = used[top], at
    yield grid[start:]


def _header_at(grid: Grid, start: int) -> int:
    at = start + split_title(grid[start : start + 200])[1]
    return next(index for index in range(at, len(grid)) if any(grid[index]))


def _is_lone(row: list[str]) -> bool:
    return len(set(row) - {""}) == 1 and len(set(filled(row))) == 1


def _is_title(grid: Grid, used: list[int], below: int) -> bool:
    """Whether the row before `used[below]` heads what follows, and does not end what is above."""
    row = grid[used[below - 1]]
    touches_above = used[below - 1] - used[below - 2] == 1 and not _is_lone(grid[used[below - 2]])
    ends_above = touches_above and used[below] - used[below - 1] > 1
    return _is_lone(row) and not ends_above and not _NOTE.match(filled(row)[0])


def _starts_table(grid: Grid, header: int, at: int) -> bool:
    row = grid[at]
    window = grid[at + 1 : at + shapes.SAMPLE_ROWS]
    below = next((list(rows) for is_used, rows in groupby(window, any) if is_used), [])
    if len(filled(row)) < 2 or not below or any(map(shapes.is_quantity, row)):
        return False
    if shapes.is_header(row, below) or shapes.is_header(row, below[1:]):
        return True
    # Words alone: it is another table if it does not fit this one.
    body = [each for each in grid[header + 1 : min(at, header + shapes.SAMPLE_ROWS)] if any(each)]
    is_shifted = indent(row) != indent(grid[header]) and indent(row) == indent(below[0])
    is_wider = len(filled(row)) > max(len(filled(each)) for each in [grid[header], *body])
    return is_shifted or is_wider or shapes.is_header(row, body)


def _side_by_side(grid: Grid) -> list[Grid]:
    """Cut at empty columns, if each side has its own labels and its own height or header."""
    width = max(map(len, grid))
    is_used = [any(c < len(row) and row[c] for row in grid) for c in range(width)]
    spans = [list(run) for used, run in groupby(range(width), is_used.__getitem__) if used]
    if len(spans) < 2 or any(len(span) < 2 for span in spans):
        return [grid]
    parts = [[row[span[0] : span[-1] + 1] for row in grid] for span in spans]
    bodies = [[row for row in part[split_title(part)[1] :] if any(row)] for part in parts]
    for body in bodies:
        if not all(body[0]) or not shapes.is_header(body[0], body[1:]):
            return [grid]
    has_labels = all(0 not in shapes.numeric_columns(body[1:]) for body in bodies)
    share_key = len({body[0][0] for body in bodies}) == 1
    return parts if share_key or (has_labels and len(set(map(len, bodies))) > 1) else [grid]


def _split_notes(grid: Grid) -> tuple[Grid, str]:
    """The grid without the lines of text under its table, and those lines."""
    last = len(grid)
    while last and (not any(grid[last - 1]) or _is_lone(grid[last - 1])):
        last -= 1
    for at in range(last, len(grid) if last > 1 else 0):
        if not any(grid[at]) or _NOTE.match(filled(grid[at])[0]):
            notes = [filled(row)[0] for row in grid[at:] if any(row)]
            if not any(map(shapes.is_number, notes)):
                return grid[:at], "\n".join(notes)
    return grid, ""
