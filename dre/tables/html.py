"""HTML tables. A merged cell's text is repeated in every place that it covers."""

import re
from collections.abc import Iterator, Set
from itertools import takewhile

from lxml import etree, html

from dre.errors import InputError
from dre.tables.converted import tidy_columns, without_fillers
from dre.tables.grid import Spanning, split_title, spread, table_from_grid, table_from_rows
from dre.tables.pieces import join_pieces
from dre.tables.table import Table, add_to_title, check_matches

_WIDEST_SPAN = 1000  # the HTML standard's own cap on colspan
_LINE_BREAK = "\ue000"  # stands for a visible break while the source's white space is folded
# lxml reads these, but cannot write them back into a text that is edited.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[12]?\d|3[01]|[xX]0*1?[\da-fA-F])\b;?"
)
_UNDISPLAYED = re.compile(r"(?i)(?<![\w-])display\s*:\s*none")
_INVISIBLE = re.compile(r"(?i)(?<![\w-])visibility\s*:\s*(?:hidden|collapse)")
_STYLE = re.compile(r"(?is)<style\b[^<>]*>(?:\s*<!--)?(.*?)(?:</style|\Z)")
_CSS_NOISE = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|@media[^{]*+\{(?:[^{}]|\{[^{}]*+\})*+\}")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "p", "figcaption", "b", "strong")
_SECTIONS = {"thead": 0, "tfoot": 2}
_MAX_TITLE = 200  # characters


def parse_html(text: str, hidden: Set[str] = frozenset()) -> list[Table]:
    """The tables of a page. `hidden` are the `hidden_selectors` of the page around a piece."""
    check_matches(r"<[tT][dDhH]\b|<[tT][rR]>(?=<[tT][rR])", text, "<")
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    try:
        page = html.document_fromstring(
            _CONTROL.sub(" ", text).encode(errors="replace"), parser=parser
        )
    except etree.ParserError:
        return []
    # The parser gives up there, and would return the page without its end.
    if stop := next((each for each in parser.error_log if "depth" in each.message), None):
        raise InputError(f"line {stop.line}: the HTML is nested too deeply, past the limit")
    _drop_hidden(page, hidden | hidden_selectors(text))
    for element in page.iter("br", "p", "div", "li", "tr"):
        element.tail = _LINE_BREAK + (element.tail or "")
    for element in page.iter("sup"):
        if (element.text or "").lstrip("-−").isdigit():  # 10² is not 102
            element.text = f"^{element.text}"
    for element in page.iter("td", "th"):
        element.tail = " " + (element.tail or "")
    tables: list[Table] = []
    title = ""
    for element in page.iter("table", *_HEADINGS):
        if element.tag != "table":
            if next(element.iterancestors("table", "p"), None) is None:
                words = _text(element)
                title = (words or title) if len(words) <= _MAX_TITLE else ""
        elif table := _read(element):
            tables.append(table if table.title else add_to_title(table, title.rstrip(":")))
            title = ""
    return join_pieces(tables)


def hidden_selectors(text: str) -> set[str]:
    """The selectors that the text's style sheets do not display."""
    styles = _CSS_NOISE.sub("", "".join(_STYLE.findall(text)))
    rules = (rule.partition("{") for rule in styles.split("}"))
    return {
        selector.strip()
        for listed, _, declarations in rules
        if _UNDISPLAYED.search(declarations)
        for selector in listed.split(",")
    }


def _drop_hidden(page: html.HtmlElement, selectors: Set[str]) -> None:
    for element in page.xpath("//script | //style | //template | //*[@hidden or @style or @class]"):
        style = element.get("style", "")
        names = (f"{tag}.{name}" for name in element.classes for tag in ("", element.tag))
        is_gone = (
            element.tag in ("script", "style", "template")
            or element.get("hidden") is not None
            or _UNDISPLAYED.search(style)
            or not selectors.isdisjoint(names)
        )
        if element.tag in ("td", "th") and not is_gone and _INVISIBLE.search(style):
            element.text, element[:] = "", []  # it keeps its place in the row
        elif (is_gone or _INVISIBLE.search(style)) and element.getparent() is not None:
            element.drop_tree()


def _owned(parent: html.HtmlElement, *tags: str) -> Iterator[html.HtmlElement]:
    """The parent's own rows or cells, through any form or other wrapper."""
    waiting = parent[::-1]
    while waiting:
        element = waiting.pop()
        if element.tag in tags:
            yield element
        if element.tag not in ("table", "td", "th") and (element.tag != "tr" or "tr" in tags):
            waiting += element[::-1]


def _read(element: html.HtmlElement) -> Table | None:
    rows = sorted(_owned(element, "tr"), key=lambda row: _SECTIONS.get(_section(row), 1))
    if sum(row.find(".//table") is None for row in rows) < min(len(rows), 2):
        return None  # it lays out the page, with the real tables inside
    cells = [list(_owned(row, "td", "th")) for row in rows]
    grid, _ = spread([[_spanning(cell, len(rows)) for cell in row] for row in cells])
    if not any(map(any, grid)):
        return None
    grid = without_fillers(grid)
    title, start = split_title(grid)
    headings = takewhile(lambda at: _is_heading(rows[at], cells[at]), range(start, len(rows)))
    levels = [at for at in headings if any(grid[at])]
    if (caption := element.find("caption")) is not None:
        title = f"{_text(caption)}\n{title}".strip()
    grid = tidy_columns([row for row in grid[start:] if any(row)])
    if not levels and all([cell.tag for cell in row] == ["th", "td"] for row in cells):
        return table_from_grid(grid, title=title, header_rows=0)  # a name and a value on each row
    if not levels:
        return table_from_rows(grid, title=title)
    # Some pages make every cell a heading.
    return table_from_grid(
        grid, title=title, header_rows=len(levels) if len(levels) < len(grid) else 1
    )


def _section(row: html.HtmlElement) -> str:
    return str(next(row.iterancestors("thead", "tfoot", "table")).tag)


def _is_heading(row: html.HtmlElement, cells: list[html.HtmlElement]) -> bool:
    return _section(row) == "thead" or all(cell.tag == "th" for cell in cells if _text(cell))


def _spanning(cell: html.HtmlElement, rows: int) -> Spanning:
    width = min(_span(cell, "colspan"), _WIDEST_SPAN)
    return Spanning(_text(cell), width, _span(cell, "rowspan") or rows)


def _span(cell: html.HtmlElement, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", cell.get(attribute, ""))
    return int(digits[1]) if digits else 1


def _text(element: html.HtmlElement) -> str:
    lines = (" ".join(line.split()) for line in element.text_content().split(_LINE_BREAK))
    return "\n".join(line for line in lines if line)
