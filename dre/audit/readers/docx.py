"""Word files have no lines, so a place's line is the number of its paragraph or table row."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial

from lxml import etree

from dre.audit.document import Block, Chart, Place, Prose, ReportTable, superscript
from dre.errors import InputError
from dre.io import limits
from dre.tables.grid import table_from_grid

_SPACES = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_WIDEST_SPAN = 63  # Word's own limit on columns


def read_docx(data: bytes, file: str) -> list[Block]:
    blocks: list[Block] = []
    line, number = 1, 0
    for element in _parts(_body(data)):
        if _name(element) == "tbl":
            rows = list(_children(element, "tr"))
            blocks += _table(rows, file, line)
            line += len(rows)
            continue
        is_item = element.find("{*}pPr/{*}numPr") is not None or _style(element).startswith("list")
        text = _text(element)
        number = number + 1 if is_item else 0 if text.strip() else number
        if element.find(".//{*}drawing") is not None or element.find(".//{*}pict") is not None:
            blocks.append(
                Chart(Place(file, line, 1), why_unchecked="it is a picture or Word chart")
            )
        if text.strip():
            blocks.append(
                Prose(text, partial(_place, file, line), _level(element), number or None, is_item)
            )
        line += 1
    return blocks


def _body(data: bytes) -> etree._Element:
    try:
        with (
            zipfile.ZipFile(io.BytesIO(data)) as archive,
            archive.open("word/document.xml") as part,
        ):
            content = part.read(limits.REPORT_BYTES + 1)
        if len(content) > limits.REPORT_BYTES:
            raise InputError(f"it unpacks to more than the limit of {limits.REPORT_BYTES >> 20} MB")
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        return etree.fromstring(content, parser)
    except (zipfile.BadZipFile, KeyError, etree.XMLSyntaxError, RuntimeError, EOFError) as error:
        raise InputError(f"not a readable Word file ({error})") from None


def _parts(parent: etree._Element) -> Iterator[etree._Element]:
    for child in parent.iterchildren("{*}*"):
        is_callout = _name(child) == "tbl" and len(child.findall("{*}tr/{*}tc")) == 1
        if _name(child) in ("p", "tbl") and not is_callout:
            yield child
        else:
            yield from _parts(child)


def _children(parent: etree._Element, name: str) -> Iterator[etree._Element]:
    return parent.iterchildren(f"{{*}}{name}")


def _table(rows: list[etree._Element], file: str, line: int) -> list[Block]:
    grid: list[list[str]] = []
    for row in rows:
        cells: list[str] = []
        for cell in _children(row, "tc"):
            text = " ".join(_text(each) for each in _children(cell, "p")).strip()
            merge = _setting(cell, "tcPr", "vMerge")
            if merge is not None and merge != "restart" and grid and len(cells) < len(grid[-1]):
                text = grid[-1][len(cells)]
            span = _setting(cell, "tcPr", "gridSpan") or "1"
            cells += [text] * min(int(span) if span.isdigit() else 1, _WIDEST_SPAN)
        grid.append(cells)
    if not any(map(any, grid)):
        return []
    width = max(map(len, grid))
    is_grouped = len(grid) > 2 and any(
        a == b != "" for a, b in zip(grid[0], grid[0][1:], strict=False)
    )
    table = table_from_grid(
        [row + [""] * (width - len(row)) for row in grid], header_rows=1 + is_grouped
    )
    first = line + len(grid) - len(table.rows)
    places = {
        (r, c): Place(file, first + r, c + 1) for r in range(len(table.rows)) for c in range(width)
    }
    return [ReportTable(table, Place(file, line, 1), places)]


def _text(paragraph: etree._Element) -> str:
    """As it reads with all changes accepted: deleted text is in `delText`, which is passed over."""
    text = ""
    for run in paragraph.iter("{*}r"):
        parts = run.iterchildren("{*}*")
        own = "".join(e.text or "" if _name(e) == "t" else _SPACES.get(_name(e), "") for e in parts)
        text += (
            superscript(text, own) if _setting(run, "rPr", "vertAlign") == "superscript" else own
        )
    return text


def _level(paragraph: etree._Element) -> int:
    style = _style(paragraph)
    return int(style[-1]) + 1 if re.fullmatch(r"heading ?[1-9]", style) else int(style == "title")


def _style(paragraph: etree._Element) -> str:
    return (_setting(paragraph, "pPr", "pStyle") or "").lower()


def _setting(element: etree._Element, group: str, name: str) -> str | None:
    found = element.find(f"{{*}}{group}/{{*}}{name}")
    return None if found is None else next(iter(found.attrib.values()), "")


def _name(element: etree._Element) -> str:
    return etree.QName(element).localname


def _place(file: str, line: int, offset: int) -> Place:
    return Place(file, line, offset + 1)
