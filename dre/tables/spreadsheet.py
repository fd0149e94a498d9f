"""Workbooks: XLSX, XLS and ODS. Calamine reads the values, and openpyxl an XLSX's formats."""

import io
import re
import warnings
import zipfile
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from dre.errors import InputError
from dre.tables import shapes
from dre.tables.grid import Grid, fill_merged
from dre.tables.sheets import tables_on_sheet
from dre.tables.table import (
    Table,
    add_to_title,
    cell_text,
    check_count,
    check_size,
    check_unpacked,
)

Place = tuple[int, int]

_DEFAULT_NAME = re.compile(r"(?i)(?:sheet|tabelle|feuil|hoja|foglio|blad|лист|工作表) ?\d*")
# Excel rounds the decimal 0.145 up. The float is a little less, so it is nudged past the half.
_NUDGE = 1 + 2**-51


class _Styling(NamedTuple):
    formats: dict[Place, str]
    formulas: list[Place]


def parse_workbook(data: bytes, sheet: str | int | None = None) -> dict[str, Table]:
    """The tables on the visible sheets, or on the one that `sheet` names or numbers from 1."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about features that we do not read
            workbook = _Workbook(data)
            names = workbook.names if sheet is None else [workbook.picked(str(sheet))]
            sheets = {name: tables_on_sheet(workbook.grid(name)) for name in names}
    except (CalamineError, zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(f"not a readable workbook ({error})") from None
    # A cover or a sheet of notes is no table, unless the workbook has nothing else.
    sheets = {name: found for name, found in sheets.items() if any(map(_has_data, found))} or sheets
    tables = {}
    is_several = sum(map(bool, sheets.values())) > 1
    for name, on_sheet in sheets.items():
        for number, table in enumerate(on_sheet, 1):
            if is_several and not _DEFAULT_NAME.fullmatch(name):
                add_to_title(table, name)
            tables[name if len(on_sheet) == 1 else f"{name} ({number})"] = table
    if not tables:
        raise InputError("it holds no table")
    return {sheet: tables[sheet]} if isinstance(sheet, str) and sheet in tables else tables


def _has_data(table: Table) -> bool:
    return len(table.header) > 1 or bool(shapes.numeric_columns(table.rows))


class _Workbook:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._is_xlsx = self._asks_to_calculate = False
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_unpacked(sum(entry.file_size for entry in archive.infolist()))
                if "xl/workbook.xml" in archive.namelist():
                    self._is_xlsx = True
                    settings = archive.read("xl/workbook.xml")
                    self._asks_to_calculate = b'fullCalcOnLoad="1"' in settings
                for name in archive.namelist():
                    if name.startswith("xl/worksheets/"):
                        check_count(archive.read(name).count(b"</c>"))
        self._values = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = SheetVisibleEnum.Visible
        self.names = [s.name for s in self._values.sheets_metadata if s.visible == visible]
        self._books: dict[bool, Any] = {}

    def picked(self, sheet: str) -> str:
        """The sheet that has this name or this table, or this number among those in use."""
        for name in (sheet, re.sub(r" \(\d+\)$", "", sheet)):
            if name in self.names:
                return name
        used = [name for name in self.names if self._is_used(name)]
        if numbered := [name for number, name in enumerate(used, 1) if str(number) == sheet]:
            return numbered[0]
        raise InputError(f"it has no sheet or table {sheet!r}, only {', '.join(map(repr, used))}")

    def _is_used(self, name: str) -> bool:
        if self._is_xlsx:
            return any(cell.value is not None for _, cell in self._cells(name, stored=False))
        return self._values.get_sheet_by_name(name).end is not None

    def grid(self, name: str) -> Grid:
        # Calamine fills in the whole rectangle, so its size is checked first.
        formats, formulas = self._styling(name)
        sheet: CalamineSheet = self._values.get_sheet_by_name(name)
        if sheet.end:
            check_size(sheet.end[0] + 1, sheet.end[1] + 1)
        rows = sheet.to_python(skip_empty_area=False) if sheet.end else []
        values = {(r, c): v for r, c in formulas for row in rows[r : r + 1] for v in row[c : c + 1]}
        self._refuse_uncalculated(name, {place: values.get(place, "") for place in formulas})
        grid = [
            [_shown(value, formats.get((r, c))) for c, value in enumerate(row)]
            for r, row in enumerate(rows)
        ]
        for first, last in sheet.merged_cell_ranges or []:
            fill_merged(grid, first, last)
        return grid

    def _cells(self, name: str, *, stored: bool) -> Any:
        """Each cell of the sheet, with its stored value or with its formula."""
        import openpyxl

        if self._is_xlsx and stored not in self._books:
            file = io.BytesIO(self._data)
            self._books[stored] = openpyxl.load_workbook(file, read_only=True, data_only=stored)
        if self._is_xlsx and hasattr(sheet := self._books[stored][name], "iter_rows"):
            sheet.reset_dimensions()
            for r, row in enumerate(sheet.iter_rows()):
                yield from (((r, c), cell) for c, cell in enumerate(row))

    def _styling(self, name: str) -> _Styling:
        styling = _Styling({}, [])
        width = characters = 0
        for (r, c), cell in self._cells(name, stored=False):
            if cell.value is None:
                continue
            check_size(r + 1, width := max(width, c + 1))
            if cell.data_type == "s":  # a string is stored once, however often it is used
                check_unpacked(characters := characters + len(cell.value))
            elif cell.data_type == "f":
                styling.formulas.append((r, c))
            is_number = cell.data_type in "nf" or isinstance(cell.value, timedelta)
            if is_number and cell.number_format not in ("General", "@"):
                styling.formats[r, c] = cell.number_format
        return styling

    def _refuse_uncalculated(self, name: str, results: dict[Place, Any]) -> None:
        """A library writes a formula with no result, or with 0, until a spreadsheet opens it."""
        missing = []
        if self._asks_to_calculate and not any(results.values()):
            missing = list(results)
        elif "" in results.values():  # which may be a real result, or an error such as #DIV/0!
            cells = self._cells(name, stored=True)
            missing = [p for p, cell in cells if results.get(p) == "" and cell.data_type == "n"]
        if missing:
            from openpyxl.utils import get_column_letter

            row, column = missing[0]
            raise InputError(
                f"sheet {name!r}, cell {get_column_letter(column + 1)}{row + 1}: the formula has "
                "no stored value; open the file in a spreadsheet program and save it"
            )


def _shown(value: object, code: str | None) -> str:
    """A value as the sheet shows it: 0.714 under the format `0.0%` is "71.4%"."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta) and code:
        value = value / timedelta(days=1)
    if not isinstance(value, int | float):
        return cell_text(value).strip()
    plain = f"{value:.15g}"  # a sheet keeps 15 digits; the rest is binary noise
    if code is None:
        return plain
    try:
        number = value if value == int(value) else value * _NUDGE
        text = _formatter().format(re.sub("(?i)general", "0.##########", code), number)
    except (ValueError, OverflowError):
        return plain
    # Padding lines an amount up with its currency, and `0.##` leaves a bare point.
    return re.sub(r"(?<=\d)\.(?!\d)|(?<=[$€£¥(]) +(?=[-(\d])", "", " ".join(text.split()))


@cache
def _formatter() -> Any:
    import ssf

    # Its locale support fails with current Babel releases, and would vary with the machine.
    return ssf.SSF(errors="raise", locale_support=False)
