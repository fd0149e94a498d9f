"""MediaWiki's tables, and the cell markup of Textile and MoinMoin."""

import re
from collections.abc import Iterator

from dre.tables.grid import Spanning, spread, table_from_grid, table_from_rows
from dre.tables.lines import Found, split_lines
from dre.tables.table import check_count

_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
_ATTRIBUTES = re.compile(r"\s*(?:[a-z]+ ?= ?(?:\"[^\"]*\"|[\w%#]+)\s*)+\|")
_NOISE = re.compile(r"<!--[^<>]*-->|'''?")
_TEXTILE = re.compile(r"^[_<>=]\.(?:\s+|$)")
_MOINMOIN = re.compile(r"^(?:<style=\"[^\"]*\">)?\s*(?:''')?|'''$")


def find_mediawiki(text: str) -> Iterator[Found]:
    start, title = None, ""
    rows: list[list[list[str]]] = []  # each cell is its lines
    has_header = False
    for line in split_lines(text) if "{|" in text else ():
        source = _LINK.sub(r"\1", line.text.strip())
        if source.startswith("{|"):
            start, title, rows, has_header = line.start, "", [[]], False
        elif start is None:
            continue
        elif source.startswith("|}"):
            grid, _ = spread([[_cell("\n".join(cell)) for cell in row] for row in rows if row])
            if any(map(any, grid)):
                read = table_from_grid if has_header else table_from_rows
                yield Found(read(grid, title=title), start, line.end)
            start = None
        elif source.startswith("|+"):
            title = _cell(source[2:]).text
        elif source.startswith("|-"):
            rows.append([])
        elif source.startswith(("|", "!")):
            has_header |= source[0] == "!" and len(rows) < 3 and not any(rows[:-1])
            cells = re.split(r"\|\||!!" if source[0] == "!" else r"\|\|", source[1:])
            rows[-1] += ([cell] for cell in cells)
            check_count(len(rows) * len(rows[-1]))
        elif rows[-1]:  # a cell goes on
            rows[-1][-1].append(source)


def _cell(source: str) -> Spanning:
    attributes = match[0] if (match := _ATTRIBUTES.match(source)) else ""
    spans = dict(re.findall(r"(col|row)span ?= ?\"?(\d{1,3})", attributes))
    text = _NOISE.sub("", source[len(attributes) :]).strip()
    return Spanning(text, int(spans.get("col", 1)), int(spans.get("row", 1)))


def without_cell_markup(grid: list[list[str]]) -> list[list[str]]:
    """The cells of a pipe table, without the marks that its header shows it to use."""
    if all(cell.startswith("_.") for cell in grid[0]):
        return [[_TEXTILE.sub("", cell) for cell in row] for row in grid]
    if all(cell.endswith("'''") for cell in grid[0]):
        return [[_MOINMOIN.sub("", cell).strip() for cell in row] for row in grid]
    return grid
