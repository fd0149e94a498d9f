"""Tables held as JSON or Python data: records, columns, or a header and rows."""

from collections.abc import Mapping
from typing import Any

from dre.errors import InputError
from dre.io.files import parse_json
from dre.tables.grid import split_title, table_from_grid
from dre.tables.table import Table, cell_text, check_size

_HEADER_KEYS = ("header", "headers", "columns")
_ROW_KEYS = ("rows", "data")
_SHAPES = 'a list of records, a list of rows, an object of columns, or {"header": …, "rows": …}'


def parse_json_table(text: str) -> Table:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and all(line[0] + line.rstrip()[-1] in ("{}", "[]") for _, line in lines):
        return table_from_data([parse_json(line, number) for number, line in lines])
    return table_from_data(parse_json(text))


def table_from_data(data: Any) -> Table:
    if isinstance(data, Mapping) and data:
        return _from_mapping(data)
    if _is_list(data) and data:
        if all(isinstance(row, Mapping) for row in data):
            return _from_records(data)
        grid = [_cells(row, index) for index, row in enumerate(data)]
        title, start = split_title(grid)
        return table_from_grid(grid[start:], title=title)
    raise InputError(f"it holds no table; expected {_SHAPES}")


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    header = next((data[key] for key in _HEADER_KEYS if _is_list(data.get(key))), None)
    rows = next((data[key] for key in _ROW_KEYS if _is_list(data.get(key))), None)
    values = list(data.values())
    nested = [value for value in values if isinstance(value, Mapping) or _is_list(value)]
    if header is not None and rows is not None:
        if rows and all(isinstance(row, Mapping) for row in rows):
            rows = [[row.get(name) for name in header] for row in rows]
        table = Table(header=header, rows=[_cells(row, at) for at, row in enumerate(rows)])
    elif rows and _is_nested(rows):
        table = table_from_data(rows)
    elif "table" in data and _is_nested(data["table"]):
        table = table_from_data(data["table"])
    elif len(nested) == 1 and _is_nested(nested[0]):
        table = table_from_data(nested[0])
    elif all(map(_is_list, values)):
        return _from_columns({name: dict(enumerate(cells)) for name, cells in data.items()})
    elif all(isinstance(value, Mapping) for value in values):
        return _from_columns(data)
    else:
        raise InputError(f"it holds no table; expected {_SHAPES}")
    if isinstance(data.get("title"), str):
        table.title = data["title"]
    return table


def _from_records(records: list[Mapping[Any, Any]]) -> Table:
    names = list(dict.fromkeys(name for record in records for name in record))
    check_size(len(records), len(names))
    rows = [[cell_text(record.get(name)) for name in names] for record in records]
    return Table(header=names, rows=rows)


def _from_columns(columns: Mapping[Any, Mapping[Any, Any]]) -> Table:
    labels = list(dict.fromkeys(label for cells in columns.values() for label in cells))
    check_size(len(labels), len(columns))
    rows = [[cell_text(cells.get(label)) for cells in columns.values()] for label in labels]
    if all(str(label).isdigit() for label in labels):
        return Table(header=list(columns), rows=rows)
    labelled = [[label, *row] for label, row in zip(labels, rows, strict=True)]
    return Table(header=["", *columns], rows=labelled)


def _cells(row: Any, index: int) -> list[str]:
    if not _is_list(row):
        raise InputError(f"row {index} is {str(row)[:40]!r}, not a list of cells")
    return [cell_text(value) for value in row]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_nested(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(isinstance(inner, Mapping) or _is_list(inner) for inner in value.values())
    return _is_list(value) and any(isinstance(row, Mapping) or _is_list(row) for row in value)
