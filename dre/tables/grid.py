"""Turn the raw grid of a file into a table: find the title, the header and the rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

from dre.errors import InputError
from dre.tables import shapes
from dre.tables.shapes import filled
from dre.tables.table import TRUNCATED, Table, add_to_title, check_size

Grid = list[list[str]]

_MAX_TITLE_ROWS = 20
_MAX_HEADER_ROWS = 4
_ELLIPSES = frozenset({"..", "...", "…", "·", "⋮"})
_COMMENT = re.compile(r"# (?!of\b)")


def table_from_grid(grid: Grid, *, title: str = "", header_rows: int = 1) -> Table:
    """Build a table from a grid that begins with `header_rows` rows of names, or more."""
    grid = without_margins([row for row in grid if "".join(row).strip()])
    if not grid:
        raise InputError("it holds no table")
    while 0 < header_rows < _MAX_HEADER_ROWS and _continues_header(grid, header_rows):
        header_rows += 1
    levels = grid[:header_rows]
    header = [join_levels(names) for names in zip_longest(*_with_groups_spread(levels))]
    # Paged exports print the header again on every page.
    rows = [row for row in grid[header_rows:] if row not in levels or len(row) == 1]
    return add_to_title(without_printing_marks(header, rows), title)


def table_from_rows(grid: Grid, *, title: str = "") -> Table:
    """As `table_from_grid`, for a format that may have no header: then no column has a name."""
    rows = [row for row in grid[: shapes.SAMPLE_ROWS] if any(row)]
    has_header = not rows or not shapes.is_data(rows[0], rows[1:])
    return table_from_grid(grid, title=title, header_rows=int(has_header))


def without_printing_marks(header: list[str], rows: Grid) -> Table:
    """A table without a frame's default index, and without the dots that stand for cells."""
    table = Table(header=header, rows=rows)
    if not table.rows:
        return table
    dropped = {
        c
        for c, name in enumerate(table.header)
        if name in _ELLIPSES and all(row[c] in _ELLIPSES for row in table.rows)
    }
    shown = [row for row in table.rows if not _is_elided(row)]
    if len(shown) < len(table.rows):
        add_to_title(table, below=TRUNCATED)
    is_unnamed = table.header[0] in ("", "Unnamed: 0") and any(table.header[1:])
    first = takewhile(lambda row: not _is_elided(row), table.rows)
    if is_unnamed and shown and shapes.counts_rows(row[0] for row in first):
        dropped.add(0)
    table.rows = shown
    if dropped:
        table.header, *table.rows = without_columns([table.header, *shown], dropped)
    return table


def _is_elided(row: list[str]) -> bool:
    """Whether the row is only dots. A Series leaves the label blank."""
    return row[-1] in _ELLIPSES and _ELLIPSES.issuperset(filter(None, row))


def stack(lines: Grid, glue: str = " ") -> list[str]:
    """One row from the lines that it is printed on."""
    return [glue.join(filter(None, parts)) for parts in zip_longest(*lines, fillvalue="")]


def unwrapped(lines: Grid, glue: str, is_rest: Callable[[list[str]], bool]) -> Grid:
    """Join each line that only holds the rest of some cells to the row above it."""
    rows: list[Grid] = []
    for line in lines:
        if rows and is_rest(line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [stack(row, glue) if row[1:] else row[0] for row in rows]


def without_columns(grid: Grid, dropped: set[int]) -> Grid:
    return [[cell for c, cell in enumerate(row) if c not in dropped] for row in grid]


def _continues_header(grid: Grid, at: int) -> bool:
    """Whether a row holds units, or the names under a row of group names."""
    if len(grid) < at + 2:
        return False
    above, row, body = grid[at - 1], grid[at], grid[at + 1 : shapes.SAMPLE_ROWS]
    if not "".join(row).strip("-–—"):  # a row of units that has none, or an underline
        return True
    numeric = shapes.numeric_columns(body)
    names = [row[c] for c in numeric if not shapes.is_missing(row[c])]
    if not names or any(map(shapes.is_quantity, row)):
        return False
    if any(shapes.is_year(row[c]) and shapes.is_year(body[0][c]) for c in numeric):
        return False
    if len(names) > 1 and len(set(names)) == 1 and row[0] not in ("", above[0]):
        return False  # a row of data with one word, such as "forfeit", for its numbers
    has_groups = not all(above[1:]) or any(a == b for a, b in pairwise(above))
    # One row of data is too little to tell a name from a word in a column of numbers.
    names_groups = has_groups and all(row[c] for c in numeric) and len(body) + len(names) > 2
    gives_units = len(body) > 1 and all(
        c in numeric or cell in ("", above[c]) for c, cell in enumerate(row)
    )
    is_labelled = row[0] not in ("", above[0])
    return names_groups or (gives_units and not (is_labelled and shapes.is_number(row[0])))


def _with_groups_spread(levels: Grid) -> Grid:
    """A merged group name is exported in its first column only. Names that repeat show that."""
    spread_out = [
        filled_forward(row) if len(set(filled(below))) < len(filled(below)) else row
        for row, below in pairwise(levels)
    ]
    return spread_out + levels[-1:]


def filled_forward(cells: list[str]) -> list[str]:
    """The cells, with each empty one repeating the one before it."""
    last = ""
    return [last := cell or last for cell in cells]


def join_levels(names: Iterable[str]) -> str:
    """One name for a column under several header rows: "2024 / Revenue"."""
    return " / ".join(dict.fromkeys(name for name in names if name.strip(" -–—")))


class Spanning(NamedTuple):
    text: str
    width: int
    height: int


def spread(rows: list[list[Spanning]]) -> tuple[Grid, list[list[int]]]:
    """Repeat each cell's text in every place that it covers. Also gives each cell's column."""
    places: list[dict[int, str]] = [{} for _ in rows]
    columns: list[list[int]] = [[] for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[index]:
                column += 1
            columns[index].append(column)
            check_size(len(rows), column + cell.width)
            covered = dict.fromkeys(range(column, column + max(cell.width, 1)), cell.text)
            for place in places[index : index + max(cell.height, 1)]:
                place.update(covered)
    grid = [[place.get(at, "") for at in range(max(place, default=-1) + 1)] for place in places]
    return grid, columns


def fill_merged(grid: Grid, first: tuple[int, int], last: tuple[int, int]) -> None:
    (top, left), (bottom, right) = first, last
    for row in grid[top : bottom + 1]:
        row[left : right + 1] = grid[top][left : left + 1] * len(row[left : right + 1])


def split_title(grid: Grid) -> tuple[str, int]:
    """The text above the header, and the index of the header's row."""
    sample = [row for row in grid[:200] if filled(row)]
    counts = Counter(len(set(filled(row))) for row in sample)
    usual = max(counts, key=lambda count: (counts[count] * (count > 1), count), default=0)
    margin = min(map(indent, sample), default=0)
    lines: list[str] = []
    for index, row in enumerate(grid[:_MAX_TITLE_ROWS]):
        texts = filled(row)
        if len(set(texts)) == 1 and (len(texts) > 2 or len(texts) == len(row)):  # merged across
            texts = texts[:1]
        if not texts:
            continue
        below = grid[index + 1 : index + shapes.SAMPLE_ROWS]
        stands_apart = bool(below) and not filled(below[0])
        following, *rest = [each for each in below if filled(each)] or [[]]
        # A header may be sparse too, but then its first cell is empty, or data comes next.
        is_sparse = len(texts) == 1 or len(texts) * 2 < usual or len(row) < len(following)
        is_title = (
            len(texts) < usual
            and (is_sparse or stands_apart)
            and (indent(row) == margin or stands_apart)
        )
        is_comment = bool(_COMMENT.match(row[0]))
        if not following or not (is_title or is_comment):
            return "\n".join(lines), index
        names, *body = [r for r in [following, *rest] if not _COMMENT.match(r[0])] or [[]]
        if is_comment and len(texts) == usual and not shapes.is_header(names, body):
            return "\n".join(lines), index
        if not (stands_apart or is_comment) and shapes.is_data(following, rest[-1:]):
            return "\n".join(lines), index
        lines.append(" ".join(texts))
    return "", 0


def indent(row: list[str]) -> int:
    return next(index for index, cell in enumerate(row) if cell.strip())


def without_margins(grid: Grid) -> Grid:
    """Pad ragged rows, and drop the wholly empty columns on either side."""
    width = max(map(len, grid), default=0)
    used = (c for c in range(width) if any(c < len(row) and row[c].strip() for row in grid))
    left = next(used, width)
    right = max((len(row) - indent(row[::-1]) for row in grid if filled(row[left:])), default=left)
    check_size(len(grid), right - left)
    return [row[left:right] + [""] * (right - max(len(row), left)) for row in grid]
