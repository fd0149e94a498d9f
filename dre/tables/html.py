"""HTML tables. A merged cell's text is repeated in every place that it covers."""

import re
from itertools import takewhile

from lxml import etree, html

from dre.errors import InputError
from dre.tables.grid import Spanning, split_title, spread, table_from_grid
from dre.tables.table import Table

_WIDEST_SPAN = 1000  # the HTML standard's own cap on colspan
_LINE_BREAK = "\ue000"  # stands for a visible break while the source's white space is folded
_HIDDEN = "//script | //style | //*[contains(translate(@style, ' ', ''), 'display:none')]"


def parse_html(text: str) -> list[Table]:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    try:
        page = html.document_fromstring(text.encode(), parser=parser)
    except etree.ParserError:
        return []
    # The parser gives up there, and would return the page without its end.
    if stop := next((each for each in parser.error_log if "depth" in each.message), None):
        raise InputError(f"line {stop.line}: the HTML is nested too deeply, past the limit")
    for hidden in page.xpath(_HIDDEN):
        if hidden.getparent() is not None:
            hidden.drop_tree()
    for element in page.iter("br", "p", "div", "li", "tr"):
        element.tail = _LINE_BREAK + (element.tail or "")
    for element in page.iter("sup"):
        if (element.text or "").lstrip("-−").isdigit():  # 10² is not 102
            element.text = f"^{element.text}"
    for element in page.iter("td", "th"):
        element.tail = " " + (element.tail or "")
    return [table for element in page.iter("table") if (table := _read(element))]


def _read(element: html.HtmlElement) -> Table | None:
    rows: list[html.HtmlElement] = [
        *element.xpath("./thead/tr"),
        *element.xpath("./tr | ./tbody/tr"),
        *element.xpath("./tfoot/tr"),
    ]
    grid, _ = spread(
        [[_spanning(cell, len(rows)) for cell in row.iterchildren("td", "th")] for row in rows]
    )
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


def _spanning(cell: html.HtmlElement, rows: int) -> Spanning:
    width = min(_span(cell, "colspan"), _WIDEST_SPAN)
    return Spanning(_text(cell), width, _span(cell, "rowspan") or rows)


def _span(cell: html.HtmlElement, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", cell.get(attribute, ""))
    return int(digits[1]) if digits else 1


def _text(element: html.HtmlElement) -> str:
    lines = (" ".join(line.split()) for line in element.text_content().split(_LINE_BREAK))
    return "\n".join(line for line in lines if line)
