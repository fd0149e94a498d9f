"""Pipe tables. A Markdown parser would drop the cells of a row that is too long."""

import re
from collections.abc import Iterator
from itertools import groupby

from dre.tables import shapes
from dre.tables.broken_rows import with_broken_rows_joined
from dre.tables.converted import has_fillers, tidy_columns
from dre.tables.grid import Grid, table_from_grid, table_from_rows
from dre.tables.lines import Found, Line, split_lines
from dre.tables.sheets import tables_on_sheet
from dre.tables.table import Table, check_count
from dre.tables.wiki import without_cell_markup

_CELL = re.compile(r"((?:\\.|[^|\\]|\\$)*+)(?:\||$)")
_RULE = re.compile(r":?[-–—=]+:?(?:\+:?[-=]+:?)*")
_ESCAPE_OR_BREAK = re.compile(r"\\([\\|<*_$-])|<br\s*/?>", re.IGNORECASE)
_ALL_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_LABEL = re.compile(r"[^|]*[:：>]\s*(?=\|)")  # on the header's line: "Table: | a | b |"
_ENCLOSED = re.compile(r"`[^`\\]*`|\[\[[^\[\]\\]*\]\]")
_QUOTED = re.compile(r"[ \t]*(?:>[ \t]*)*")


def split_pipe_row(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    if "\\" in line:
        cells = [match[1] for match in _CELL.finditer(line) if match[0]]
    else:
        cells = line.removesuffix("|").split("|")
    return [_unescape(cell.strip()) for cell in cells]


def is_rule(line: str) -> bool:
    """Whether this is the `|---|---|` line under a header."""
    cells = line.strip().strip("|").split("|")
    return "|" in line and all(_RULE.fullmatch(cell.strip()) for cell in cells)


def parse_markdown(text: str) -> list[Table]:
    return [found.table for found in find_markdown(text)]


def find_markdown(text: str) -> Iterator[Found]:
    if "|" not in text:
        return
    lines = _without_double_spacing(with_broken_rows_joined(split_lines(text)))
    for has_pipes, group in groupby(lines, key=lambda line: "|" in line.text):
        if not has_pipes:
            continue
        block = [_after(_QUOTED, line) for line in group]
        check_count(sum(line.text.count("|") - 1 for line in block))
        # A row of dashes after the first is data, unless it is as long as a rule's.
        rules = [at for at, line in enumerate(block) if at and is_rule(line.text)]
        starts = [at - 1 for at in rules if at == 1 or "--" in block[at].text]
        starts = [at for at in starts if _is_header(block, at, starts[0])]
        if not starts:
            yield from _unruled([_after(_LABEL, block[0]), *block[1:]])
        for start, end in zip(starts, [*starts[1:], len(block)], strict=False):
            yield from _ruled(block[start:end])


def _without_double_spacing(lines: list[Line]) -> list[Line]:
    """Drop a blank line between two rows, as a copy from a web page has, but not between tables."""
    kept = []
    for at, line in enumerate(lines):
        if not line.text.strip() and 0 < at < len(lines) - 1:
            above, below = lines[at - 1].text.strip(), lines[at + 1].text.strip()
            following = next(
                (each.text for each in lines[at + 2 : at + 4] if each.text.strip()), ""
            )
            is_alike = above[:1] == below[:1] == "|" and above.count("|") == below.count("|")
            if is_alike and not is_rule(following):
                continue
        kept.append(line)
    return kept


def _is_header(block: list[Line], at: int, first: int) -> bool:
    """Whether the line above a rule begins a table. A rule may also stand above the totals."""
    if at == first:
        return True
    row, top = split_pipe_row(block[at].text), split_pipe_row(block[first].text)
    is_row = len(row) == len(top) and row != top and any(map(shapes.is_quantity, row))
    # Under a table of one row, only names over numbers tell a header from a row between rules.
    below = [split_pipe_row(line.text) for line in block[at + 2 : at + 3]]
    is_apart = not is_rule(block[at - 2].text) or shapes.is_header(row, below)
    return not is_row and not is_rule(block[at].text) and is_apart


def _after(prefix: re.Pattern[str], line: Line) -> Line:
    size = match.end() if (match := prefix.match(line.text)) else 0
    return Line(line.text[size:], line.start + size, line.end) if size else line


def _ruled(block: list[Line]) -> Iterator[Found]:
    header, rule, *rows = block
    if rule.text.startswith("|"):
        header = _after(_LABEL, header)
    names = split_pipe_row(header.text)
    is_fenced = header.text.startswith("|")
    # A line of prose may follow, and hold a pipe.
    while rows and not rows[-1].text.startswith("|") and (is_fenced or _is_prose(rows[-1], names)):
        if is_fenced and len(split_pipe_row(rows[-1].text)) == len(names) > 2:
            break
        rows.pop()
    body = [
        _cells_under(names, line.text)
        for line in rows
        if "--" not in line.text or not is_rule(line.text)
    ]
    for table in _tables(names, body):
        yield Found(table, header.start, (rows or [rule])[-1].end)


def _cells_under(names: list[str], line: str) -> list[str]:
    """A row's cells. One that is too long may have a pipe inside `code`, or in a wiki's link."""
    cells = split_pipe_row(line)
    if len(cells) <= len(names):
        return cells
    whole = split_pipe_row(_ENCLOSED.sub(lambda span: span[0].replace("|", "\\|"), line))
    return whole if len(whole) == len(names) else cells


def _is_prose(line: Line, names: list[str]) -> bool:
    return line.text.count("|") < len(names) - 1 and shapes.is_sentence(line.text)


def _tables(names: list[str], rows: Grid) -> list[Table]:
    if has_fillers(names, rows):
        return tables_on_sheet([names, *rows])
    if any(names):
        return [table_from_grid(tidy_columns([names, *rows]))]
    # Converters write an empty header when the source marks none.
    rows = [row for row in rows if any(row)]
    if rows and shapes.is_header(rows[0], rows[1:]):
        return [table_from_grid(tidy_columns(rows))]
    tidied = tidy_columns(rows)
    is_filing = bool(rows) and len(tidied[0]) < max(map(len, rows))
    return tables_on_sheet(tidied) if is_filing else [Table(header=names, rows=rows)]


def _unruled(block: list[Line]) -> Iterator[Found]:
    for is_fenced, group in groupby(block, key=lambda line: line.text.startswith("|")):
        lines = list(group)
        texts = [line.text for line in lines if not is_rule(line.text)]
        # Jira doubles the header's pipes.
        grid = [
            split_pipe_row(t.replace("||", "|") if t[:2] == t[-2:] == "||" else t) for t in texts
        ]
        if is_fenced and len(lines) > 1 and any(map(any, grid)):
            yield Found(table_from_rows(without_cell_markup(grid)), lines[0].start, lines[-1].end)


def _unescape(cell: str) -> str:
    if bold := _ALL_BOLD.fullmatch(cell):
        cell = bold[1]
    return _ESCAPE_OR_BREAK.sub(lambda match: match[1] or "\n", cell)
