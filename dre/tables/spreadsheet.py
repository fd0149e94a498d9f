"""Workbooks: XLSX, XLS and ODS."""

import io
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Decimal

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from dre.errors import InputError
from dre.io import limits
from dre.tables.grid import fill_merged, split_title, table_from_grid
from dre.tables.table import Table, cell_text, check_size

_DIGIT_PATTERN = re.compile(r"(?P<whole>[#0,]*[#0])(?:\.(?P<places>0+))?")
_LAYOUT_CODES = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')


def parse_workbook(data: bytes) -> dict[str, Table]:
    """The table on each visible sheet that has one, by the sheet's name."""
    try:
        formats = _number_formats(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        tables = {name: _read(book.get_sheet_by_name(name), formats) for name in names}
    except (CalamineError, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"not a readable workbook ({error})") from None
    return {name: table for name, table in tables.items() if table}


def _read(sheet: CalamineSheet, formats: dict[tuple[str, int, int], str]) -> Table | None:
    if sheet.end is None:
        return None
    check_size(sheet.end[0] + 1, sheet.end[1] + 1)
    grid = [
        [_shown(value, formats.get((sheet.name, r, c), "")) for c, value in enumerate(row)]
        for r, row in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    if not any(map(any, grid)):
        return None
    merged = sheet.merged_cell_ranges or []
    for first, last in merged:
        fill_merged(grid, first, last)
    title, start = split_title(grid)
    # A heading merged across columns has their own names in the row below it.
    groups = {bottom for (_, left), (bottom, right) in merged if right > left}
    levels = 1
    while start + levels - 1 in groups and start + levels + 1 < len(grid):
        levels += 1
    return table_from_grid(grid[start:], title=title, header_rows=levels)


def _number_formats(data: bytes) -> dict[tuple[str, int, int], str]:
    """Each formatted number's format code. Calamine reads the values, but not these."""
    if not data.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.FILE_BYTES:
            raise InputError(f"it unpacks to more than the limit of {limits.FILE_BYTES >> 20} MB")
        if not {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist()):
            return {}
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about features that we do not read
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        formats = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            for r, row in enumerate(sheet.iter_rows()):
                for c, cell in enumerate(row):
                    check_size(r + 1, c + 1)
                    if isinstance(cell.value, int | float) and cell.number_format != "General":
                        formats[sheet.title, r, c] = cell.number_format
    return formats


def _shown(value: object, code: str) -> str:
    """A value as the sheet shows it: 0.714 under the format `0.0%` is "71.4%"."""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return cell_text(value).strip()
    plain = f"{value:.15g}"  # a sheet keeps 15 digits; the rest is binary noise
    sections = code.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    pattern = _LAYOUT_CODES.sub(r"\1", sections[has_own_sign])
    digits = _DIGIT_PATTERN.search(pattern)
    if not digits or re.search(r"^,|[#0?]", pattern[digits.end() :]) or abs(value) >= 1e15:
        return plain
    number = abs(Decimal(plain)) * (100 if "%" in pattern else 1)
    places = min(len(digits["places"] or ""), 10)
    number = number.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    text = f"{number:,f}" if "," in digits["whole"] else f"{number:f}"
    text = text.zfill(digits["whole"].count("0") + places + bool(places))
    sign = "-" if value < 0 and not has_own_sign else ""
    return f"{sign}{pattern[: digits.start()]}{text}{pattern[digits.end() :]}".strip()
