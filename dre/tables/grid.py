"""Turn the raw grid of a file into a table: find the title, the header and the rows."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from dre.errors import InputError
from dre.tables.table import Table, check_size

Grid = list[list[str]]

_MOST_TITLE_ROWS = 20
_YEAR = re.compile(r"(?:19|20)\d\d")
_NUMBER = re.compile(r"\W{0,3}\d[\d,. ]*\W{0,2}")


def table_from_grid(grid: Grid, *, title: str = "", header_rows: int = 1) -> Table:
    """Build a table from a grid that begins with its header."""
    grid = _without_margins([row for row in grid if _filled(row)])
    if not grid:
        raise InputError("it holds no table")
    if header_rows == 1 and _has_second_header_row(grid):
        header_rows = 2
    levels = grid[:header_rows]
    header = [join_levels(names) for names in zip_longest(*levels, fillvalue="")]
    # Paged exports print the header again on every page.
    rows = [row for row in grid[header_rows:] if row not in levels or len(row) == 1]
    table = Table(header=header, rows=rows)
    if title:
        table.title = title
    return table


def _has_second_header_row(grid: Grid) -> bool:
    """Whether the second row holds units, or the names under a row of group names."""
    if len(grid) < 4:
        return False
    first, second, *body = grid[:50]
    over_numbers = [
        column
        for column in range(len(first))
        if all(_NUMBER.fullmatch(row[column]) for row in body if row[column])
        and any(row[column] for row in body)
    ]
    if not any(second[c] for c in over_numbers) or any(_NUMBER.fullmatch(cell) for cell in second):
        return False
    names_groups = not all(first[1:]) and all(second)
    gives_units = all(column in over_numbers for column, cell in enumerate(second) if cell)
    return names_groups or gives_units


def join_levels(names: Iterable[str]) -> str:
    """One name for a column under several header rows: "2024 / Revenue"."""
    return " / ".join(dict.fromkeys(name for name in names if name.strip(" -–")))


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
    counts = Counter(len(set(_filled(row))) for row in grid[:200] if _filled(row))
    usual = max(counts, key=lambda count: (counts[count] * (count > 1), count), default=0)
    margin = min((_indent(row) for row in grid[:200] if _filled(row)), default=0)
    lines: list[str] = []
    for index, row in enumerate(grid[:_MOST_TITLE_ROWS]):
        texts = _filled(row)
        if len(set(texts)) == 1 and len(texts) > 2:  # merged across the table
            texts = texts[:1]
        if not texts:
            continue
        below = grid[index + 1 :]
        stands_apart = bool(below) and not _filled(below[0])
        following = next(filter(_filled, below), None)
        # A header may be sparse too, but then its first cell is empty, or data comes next.
        is_short = following is not None and len(row) < len(following)
        is_sparse = len(texts) == 1 or len(texts) * 2 < usual or stands_apart or is_short
        is_title = is_sparse and len(texts) < usual and (_indent(row) == margin or stands_apart)
        is_comment = row[0].startswith("# ") and not row[0].startswith("# of")
        if following is None or not (is_title or is_comment):
            return "\n".join(lines), index
        if not (stands_apart or is_comment) and _is_data(following, grid[-1]):
            return "\n".join(lines), index
        lines.append(" ".join(texts))
    return "", 0


def _is_data(row: list[str], last: list[str]) -> bool:
    """Whether the row has numbers, other than years, wherever the table's last row does."""
    above = [cell for cell, model in zip(row, last, strict=False) if _NUMBER.fullmatch(model)]
    are_numbers = all(_NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in above)
    return bool(above) and are_numbers


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _indent(row: list[str]) -> int:
    return next(index for index, cell in enumerate(row) if cell.strip())


def _without_margins(grid: Grid) -> Grid:
    """Pad ragged rows, and drop the wholly empty columns on either side."""
    if not grid:
        return grid
    left = min(map(_indent, grid))
    right = max(len(row) - _indent(row[::-1]) for row in grid)
    check_size(len(grid), right - left)
    return [row[left:right] + [""] * (right - len(row)) for row in grid]
