"""Read a Word file. It has no lines, so a place's line is the number of its paragraph or row."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

import docx
from docx.document import Document
from docx.exceptions import PythonDocxError
from docx.oxml.exceptions import XmlchemyError
from docx.oxml.table import CT_Tbl
from docx.oxml.text.paragraph import CT_P
from docx.table import Table
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from lxml import etree

from dre.audit.document import Block, Chart, Place, Prose, ReportTable, superscript
from dre.errors import InputError
from dre.io import limits
from dre.tables.grid import table_from_grid
from dre.tables.table import check_count, check_unpacked

_MAX_COLUMNS = 63  # Word's own limit
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, etree.XMLSyntaxError),
    *(PythonDocxError, XmlchemyError, LookupError, ValueError, AttributeError),
)


def read_docx(data: bytes, file: str) -> list[Block]:
    try:
        _check_size(data)
        return list(_blocks(docx.Document(io.BytesIO(data)), file))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not a readable Word file ({error})") from None


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if (
        sum(each.file_size for each in parts if each.filename.endswith(".xml"))
        > limits.REPORT_BYTES
    ):
        raise InputError(f"it unpacks to more than the limit of {limits.REPORT_BYTES >> 20} MB")
    check_unpacked(sum(each.file_size for each in parts))


def _blocks(document: Document, file: str) -> Iterator[Block]:
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    line, number = 1, 0
    for part in _parts(document.element.body, document):
        if isinstance(part, Table):
            yield from _table(part, file, line)
            line += len(part.rows)
            continue
        element, text = part._p, _text(part)
        style = styles.get(element.style, "")
        is_item = bool(element.xpath("w:pPr/w:numPr")) or style.startswith("list")
        number = number + 1 if is_item else 0 if text.strip() else number
        if element.xpath(".//w:drawing | .//w:pict"):
            parts = map(document.part.related_parts.get, element.xpath(".//a:blip/@r:embed"))
            picture, why = next((p.blob for p in parts if p), b""), "it is a picture or Word chart"
            yield Chart(Place(file, line, 1), why_unchecked=why, picture=picture)
        if text.strip():
            is_heading = re.fullmatch(r"heading [1-9]", style)
            level = int(style[-1]) + 1 if is_heading else int(style == "title")
            yield Prose(text, partial(_place, file, line), level, number or None, is_item)
        line += 1


def _parts(parent: etree._Element, document: Document) -> Iterator[Paragraph | Table]:
    """Also those in content controls and in call-outs, which are tables of one cell."""
    for child in parent:
        if isinstance(child, CT_P):
            yield Paragraph(child, document)
        elif isinstance(child, CT_Tbl) and len(child.xpath("w:tr/w:tc")) != 1:
            yield Table(child, document)
        else:
            yield from _parts(child, document)


def _table(source: Table, file: str, line: int) -> Iterator[ReportTable]:
    check_count(sum(cell.grid_span for cell in source._tbl.xpath("w:tr/w:tc")))
    grid = [
        [""] * min(row.grid_cols_before, _MAX_COLUMNS)
        + [" ".join(map(_text, cell.paragraphs)).strip() for cell in row.cells]
        for row in source.rows
    ]
    if not any(map(any, grid)):
        return
    width = max(map(len, grid))
    is_grouped = len(grid) > 2 and any(a == b != "" for a, b in pairwise(grid[0]))
    padded = [row + [""] * (width - len(row)) for row in grid]
    table = table_from_grid(padded, header_rows=1 + is_grouped)
    first = line + len(grid) - len(table.rows)
    cells = product(range(len(table.rows)), range(width))
    places = {(row, column): Place(file, first + row, column + 1) for row, column in cells}
    yield ReportTable(table, Place(file, line, 1), places)


def _text(paragraph: Paragraph) -> str:
    """As it reads with all tracked changes accepted, and without hidden text."""
    text = ""
    for element in paragraph._p.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"):
        run = Run(element, paragraph)
        own = "" if run.font.hidden else re.sub(r"[\t\n]", " ", run.text)
        text += superscript(text, own) if run.font.superscript else own
    return text


def _place(file: str, line: int, offset: int) -> Place:
    return Place(file, line, offset + 1)
