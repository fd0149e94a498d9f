"""HTML tables. A merged cell's text is repeated in every place that it covers."""

import re
from itertools import takewhile

from lxml import etree, html

from dre.tables.grid import Grid, split_title, table_from_grid
from dre.tables.table import Table, check_size

_WIDEST_SPAN = 1000  # the HTML standard's own cap on colspan
_LINE_BREAK = "\ue000"  # stands for a visible break while the source's white space is folded
_HIDDEN = "//script | //style | //*[contains(translate(@style, ' ', ''), 'display:none')]"


def parse_html(text: str) -> list[Table]:
    try:
        page = html.document_fromstring(text.encode(), parser=html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:
        return []
    for hidden in page.xpath(_HIDDEN):
        if hidden.getparent() is not None:
            hidden.drop_tree()
    for element in page.iter("br", "p", "div", "li", "tr"):
        element.tail = _LINE_BREAK + (element.tail or "")
    for element in page.iter("td", "th"):
        element.tail = " " + (element.tail or "")
    return [table for element in page.iter("table") if (table := _read(element))]


def _read(element: html.HtmlElement) -> Table | None:
    rows: list[html.HtmlElement] = [
        *element.xpath("./thead/tr"),
        *element.xpath("./tr | ./tbody/tr"),
        *element.xpath("./tfoot/tr"),
    ]
    grid = _spread(rows)
    if not any(map(any, grid)):
        return None
    title, start = split_title(grid)
    levels = sum(1 for _ in takewhile(_is_heading, rows[start:-1]))
    if (caption := element.find("caption")) is not None:
        title = f"{_text(caption)}\n{title}".strip()
    return table_from_grid(grid[start:], title=title, header_rows=max(levels, 1))


def _is_heading(row: html.HtmlElement) -> bool:
    cells = [cell for cell in row.iterchildren("td", "th") if _text(cell)]
    in_head = next(row.iterancestors("thead", "table")).tag == "thead"
    return bool(cells) and (in_head or all(cell.tag == "th" for cell in cells))


def _spread(rows: list[html.HtmlElement]) -> Grid:
    places: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in places[index]:
                column += 1
            width = min(_span(cell, "colspan") or 1, _WIDEST_SPAN)
            height = _span(cell, "rowspan") or len(rows)
            check_size(len(rows), column + width)
            covered = dict.fromkeys(range(column, column + width), _text(cell))
            for place in places[index : index + height]:
                place.update(covered)
    return [[place.get(at, "") for at in range(max(place, default=-1) + 1)] for place in places]


def _span(cell: html.HtmlElement, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", cell.get(attribute, ""))
    return int(digits[1]) if digits else 1


def _text(element: html.HtmlElement) -> str:
    lines = (" ".join(line.split()) for line in element.text_content().split(_LINE_BREAK))
    return "\n".join(line for line in lines if line)
