"""Pipe tables. A Markdown parser would drop the cells of a row that is too long."""

import re
from itertools import groupby

from dre.tables.grid import table_from_grid
from dre.tables.table import Table

_CELL = re.compile(r"((?:\\.|[^|\\]|\\$)*)(?:\||$)")
_RULE = re.compile(r":?[-–—=]+:?(?:\+:?[-=]+:?)*")
_ESCAPE_OR_BREAK = re.compile(r"\\([\\|<*_-])|<br\s*/?>", re.IGNORECASE)
_ALL_BOLD = re.compile(r"\*\*([^*]+)\*\*")


def split_pipe_row(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    cells = [match[1].strip() for match in _CELL.finditer(line) if match[0]]
    return [_unescape(cell) for cell in cells]


def is_rule(line: str) -> bool:
    """Whether this is the `|---|---|` line under a header."""
    cells = line.strip().strip("|").split("|")
    return "|" in line and all(_RULE.fullmatch(cell.strip()) for cell in cells)


def parse_markdown(text: str) -> list[Table]:
    tables: list[Table] = []
    title = ""
    lines = [line for line in re.split(r"\r\n?|\n", text) if line.strip()]
    for has_pipes, group in groupby(lines, key=lambda line: "|" in line):
        block = list(group)
        if not has_pipes:
            title = block[-1].strip("#*_ \t") if block[-1].lstrip()[0] in "#*" else ""
            continue
        # A row of dashes after the first is data, unless it is as long as a rule's.
        rules = [at for at, line in enumerate(block) if at and is_rule(line)]
        starts = [at - 1 for at in rules if at == 1 or "--" in block[at]]
        if not starts and len(block) > 1 and block[0].lstrip().startswith("|"):
            tables.append(table_from_grid([split_pipe_row(line) for line in block], title=title))
        for start, end in zip(starts, [*starts[1:], len(block)], strict=False):
            grid = [split_pipe_row(line) for line in [block[start], *block[start + 2 : end]]]
            if any(grid[0]):
                table = table_from_grid(grid, title=title)
            else:
                table = Table(header=grid[0], rows=grid[1:])
            if start and tables and tables[-1].header == table.header:
                tables[-1].rows += table.rows
            else:
                tables.append(table)
    return tables


def _unescape(cell: str) -> str:
    if bold := _ALL_BOLD.fullmatch(cell):
        cell = bold[1]
    return _ESCAPE_OR_BREAK.sub(lambda match: match[1] or "\n", cell)
