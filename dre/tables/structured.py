"""Tables held as JSON or Python data: records, columns, or a header and rows, in any envelope."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeGuard

from dre.errors import InputError
from dre.io import limits
from dre.tables import shapes
from dre.tables.converted import has_fillers
from dre.tables.grid import join_levels, split_title, table_from_grid, table_from_rows
from dre.tables.pieces import join_pieces
from dre.tables.sheets import tables_on_sheet
from dre.tables.table import Table, add_to_title, cell_text, check_size

NO_TABLE = (
    "it holds no table; expected a list of records, a list of rows, an object of columns, "
    'or {"header": …, "rows": …}'
)

# The keys that query APIs use, in lower case and without underscores.
_HEADER_KEYS = ("header", "headers", "columns", "columnnames", "cols", "fields", "rowtype")
_TYPED_HEADER_KEYS = ("schema", "meta", "columnmetadata", "description")
_ROW_KEYS = ("rows", "data", "values", "dataarray", "records", "results", "result")
_NAME_KEYS = ("name", "columnname", "title", "label", "displayname", "field", "key", "id")
_TITLE_KEYS = ("title", "caption", "tablename", "name", "sheet", "sheetname", "query", "sql")
_ENVELOPE_KEYS = frozenset(
    {*_ROW_KEYS, "table", "tables", "content", "text", "items", "body", "output", "response"}
    | {"pagecontent", "structuredcontent", "value", "payload", "resultset", "json"}
    | {"hits", "edges", "nodes"}
)
_RECORD_KEYS = ("fields", "source", "node", "attributes", "row")  # around each record's own
_METADATA_KEYS = frozenset(
    {"links", "errors", "warnings", "meta", "metadata", "schema", "manifest", "pagination"}
    | {"annotations", "toolcalls"}
)
_TEXT_KEYS = frozenset({"text", "content", "pagecontent"})
_MESSAGE_KEYS = _TEXT_KEYS | {"type", "role", "toolcallid", "tooluseid", "annotations", "meta"}
_SCHEMA_KEYS = frozenset({"parameters", "inputschema", "function", "properties"})
_COUNT_KEYS = frozenset({"id", "index", "score", "rowcount", "count", "page", "statementid"})

ReadText = Callable[[str], list[Table]]


def table_from_data(data: Any) -> Table:
    """The table in the data; of several, the largest."""
    if not (tables := tables_in_data(data)):
        raise InputError(NO_TABLE)
    return max(tables, key=lambda table: table.size)


def tables_in_data(data: Any, read_text: ReadText = lambda text: []) -> list[Table]:
    """Every table in the data. `read_text` finds those that are spelled inside its strings."""
    return list(_tables(data, read_text, 0))


def _tables(data: Any, read_text: ReadText, depth: int) -> Iterator[Table]:
    if depth > limits.NESTING:
        raise InputError(f"it is nested too deeply, past the limit of {limits.NESTING} levels")
    if isinstance(data, str):
        yield from read_text(data)
    elif isinstance(data, Mapping) and data and data.get("isError") is not True:
        if data.get("majorDimension") == "COLUMNS" and is_list(data.get("values")):  # Google Sheets
            columns = [_cells(column, at) for at, column in enumerate(data["values"])]
            check_size(max(map(len, columns), default=0), len(columns))
            data = {"values": list(map(list, zip_longest(*columns, fillvalue="")))}
        whole = _with_header(data) or _from_columns(data)
        tables = [whole] if whole else list(_inside(data, read_text, depth))
        for table in tables:
            yield table if table.title else add_to_title(table, _title(data))
    elif is_list(data) and len(data):
        yield from _from_list([_as_record(item) for item in data], read_text, depth)


def _inside(data: Mapping[Any, Any], read_text: ReadText, depth: int) -> Iterator[Table]:
    seen: list[Table] = []
    for key, value in data.items():
        is_schema = _normal(key) in _SCHEMA_KEYS and isinstance(value, Mapping)
        if is_schema or _normal(key) in _METADATA_KEYS:
            continue
        for table in _tables(value, read_text, depth + 1):
            is_wrapped = _normal(key) in _ENVELOPE_KEYS
            # MCP sends a result twice, as text and as data.
            if is_wrapped and any(table.rows == other.rows for other in seen[-8:]):
                continue
            seen.append(table)
            yield table if is_wrapped else add_to_title(table, str(key))


def _from_list(items: list[Any], read_text: ReadText, depth: int) -> Iterator[Table]:
    if all(isinstance(item, Mapping) for item in items):
        keys = {_normal(key) for key in items[0]}
        schemas = (v for k, v in items[0].items() if _normal(k) in _SCHEMA_KEYS)
        if keys & {"type", "description"} and any(isinstance(v, Mapping) for v in schemas):
            return  # a tool's definition
        inner = [
            table
            for item in items
            if _may_hold_tables(item)
            for table in _tables(item, read_text, depth + 1)
        ]
        is_message = bool(keys & _TEXT_KEYS) and keys <= _MESSAGE_KEYS
        own = [v for k, v in items[0].items() if _is_numeric(v) and _normal(k) not in _COUNT_KEYS]
        if not is_message and (not inner or (len(items) > 1 and own)):
            yield from _from_records(items)
        else:
            yield from join_pieces(inner)
    elif all(map(is_list, items)):
        if all(len(item) and all(map(_is_nested, item)) for item in items):
            for item in items:  # several results
                yield from _tables(item, read_text, depth + 1)
        elif any(map(len, items)):
            yield _from_rows(items)
    elif any(map(is_list, items)) and not any(isinstance(item, Mapping) for item in items):
        at = next(at for at, item in enumerate(items) if not is_list(item))
        raise InputError(f"row {at} is {str(items[at])[:40]!r}, not a list of cells")
    else:
        for item in items:
            yield from _tables(item, read_text, depth + 1)


def _may_hold_tables(record: Mapping[Any, Any]) -> bool:
    return any(
        (is_list(value) and any(map(_is_nested, value))) or _normal(key) in _ENVELOPE_KEYS
        for key, value in record.items()
        if not isinstance(value, int | float)
    )


def _with_header(data: Mapping[Any, Any]) -> Table | None:
    """The table of an object that lists its columns in one place and its rows in another."""
    own = {_normal(key): value for key, value in data.items()}
    if (header := _listed(data, _HEADER_KEYS, 3)) is None:
        header = _listed(data, _TYPED_HEADER_KEYS, 1, typed=True)
    rows = _listed(data, _ROW_KEYS, 2)
    if header is None or rows is None:
        return None
    for inner in (value for value in data.values() if isinstance(value, Mapping)):
        if _listed(inner, _ROW_KEYS, 2) is rows and _listed(inner, _HEADER_KEYS, 3) is not None:
            return None  # both are further in, perhaps beside other tables
    names = [_name(column) for column in header]
    rows = [_as_record(row) for row in rows]
    if any(key in own for key in ("header", "rows")) or all(map(_is_nested, rows)):
        check_size(len(rows), len(names))
    else:
        return None
    if rows and all(isinstance(row, Mapping) for row in rows):
        names, cells = _matched(header, names, rows)
    else:
        cells = [_cells(row, at) for at, row in enumerate(rows)]
    index = own.get("index")
    if is_list(index) and len(index) == len(cells) and not shapes.counts_rows(index):
        label = _name(own["indexnames"]) if is_list(own.get("indexnames")) else ""
        names = [label, *names]
        cells = [[_name(label), *row] for label, row in zip(index, cells, strict=True)]
    if "schema" in own and names[:1] == ["index"] and shapes.counts_rows(row[0] for row in cells):
        names, cells = names[1:], [row[1:] for row in cells]
    return Table(header=names, rows=cells)


def _listed(data: Mapping[Any, Any], keys: tuple[str, ...], depth: int, typed: bool = False) -> Any:
    """The list under one of the keys, here or up to `depth` objects down."""
    own = {_normal(key): value for key, value in data.items()}
    for value in (own.get(key) for key in keys):
        if is_list(value) and (not typed or (len(value) and all(map(_is_nested, value)))):
            return value
    inner = (value for value in own.values() if isinstance(value, Mapping) and depth > 1)
    return next((v for each in inner if (v := _listed(each, keys, depth - 1)) is not None), None)


def _name(column: Any) -> str:
    if isinstance(column, Mapping):
        own = {_normal(key): value for key, value in column.items()}
        return cell_text(next((own[key] for key in _NAME_KEYS if own.get(key)), column))
    if is_list(column) and len(column) == 7 and column[-1] in (None, True, False):
        return cell_text(column[0])  # a database cursor's description
    return join_levels(map(cell_text, column)) if is_list(column) else cell_text(column)


def _matched(
    header: Any, names: list[str], records: list[Mapping[Any, Any]]
) -> tuple[list[str], list[list[str]]]:
    """Each record's values under the header. A key that it lacks adds a column."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    exact = {cell_text(key): key for key in keys}
    loose = {_normal(key): key for key in keys}
    chosen = []
    for column, name in zip(header, names, strict=True):
        aliases = [name, *map(cell_text, column.values() if isinstance(column, Mapping) else ())]
        found = (exact.get(alias, loose.get(_normal(alias))) for alias in aliases)
        chosen.append(next((key for key in found if key is not None), None))
    extra = [key for key in keys if key not in chosen]
    if len(extra) == len(keys):
        names, chosen = [], []
    check_size(len(records), len(chosen) + len(extra))
    rows = [[cell_text(record.get(key)) for key in chosen + extra] for record in records]
    return names + list(map(cell_text, extra)), rows


def _from_columns(data: Mapping[Any, Any]) -> Table | None:
    """The table of an object of columns, or of labelled rows."""
    values = list(data.values())
    if all(map(is_list, values)) and any(map(len, values)):
        data = {name: dict(enumerate(cells)) for name, cells in data.items()}
    elif not all(isinstance(value, Mapping) and value for value in values) or (
        len(values) > 1 and not values[0].keys() & values[1].keys()
    ):
        return None
    if any(_is_nested(cell) for cells in data.values() for cell in cells.values()):
        columns = list(data.values())
        if (
            all(any(map(_is_nested, cells.values())) for cells in columns)
            or len(set(map(len, columns))) > 1
        ):
            return None
    if _holds_rows(data):
        return _labelled(list(data), *_as_grid(list(data.values())))
    labels = list(dict.fromkeys(label for cells in data.values() for label in cells))
    check_size(len(labels), len(data))
    rows = [[cell_text(cells.get(label)) for cells in data.values()] for label in labels]
    return _labelled(labels, list(map(_name, data)), rows)


def _holds_rows(data: Mapping[Any, Mapping[Any, Any]]) -> bool:
    """Whether each inner object is a row. A column's values are all of one kind."""
    inner = list(data.values())
    if shapes.counts_rows(inner[0]):
        return False
    kinds = [{_is_numeric(v) for v in cells.values() if v is not None} for cells in inner]
    return shapes.counts_rows(data) or all(len(each) > 1 for each in kinds)


def _labelled(labels: list[Any], names: list[str], rows: list[list[str]]) -> Table:
    if shapes.counts_rows(labels):
        return Table(header=names, rows=rows)
    rows = [[_name(label), *row] for label, row in zip(labels, rows, strict=True)]
    return Table(header=["", *names], rows=rows)


def _from_records(records: list[Mapping[Any, Any]]) -> Iterator[Table]:
    header, rows = _as_grid(records)
    if has_fillers(header, rows):
        yield from tables_on_sheet([header, *rows])
    elif header:
        yield Table(header=header, rows=rows)


def _as_grid(records: list[Mapping[Any, Any]]) -> tuple[list[str], list[list[str]]]:
    records = [_flat(record) for record in records]
    names = list(dict.fromkeys(name for record in records for name in record))
    check_size(len(records), len(names))
    rows = [[cell_text(record.get(name)) for name in names] for record in records]
    return list(map(cell_text, names)), rows


def _flat(record: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """A column for each field of an inner object."""
    if not any(map(_is_nested, record.values())):
        return record
    flat = {}
    for key, value in record.items():
        if not isinstance(value, Mapping):
            flat[key] = value
            continue
        for name, inner in value.items():
            is_own = _normal(key) in _RECORD_KEYS and name not in record
            flat[name if is_own else f"{key} / {name}"] = inner
    return flat


def _from_rows(rows: list[Any]) -> Table:
    grid = [_cells(row, at) for at, row in enumerate(rows)]
    names_columns = all(isinstance(cell, str) for cell in rows[0])
    if all(isinstance(row, tuple) for row in rows):  # as a database cursor returns them
        has_header = (
            names_columns
            and any(map(_is_numeric, rows[-1]))
            and shapes.is_header(grid[0], grid[1:])
        )
        return Table(header=grid[0] if has_header else [], rows=grid[has_header:])
    title, start = split_title(grid)
    if names_columns and any(map(_is_numeric, rows[-1])) and not start:
        return table_from_grid(grid)
    return table_from_rows(grid[start:], title=title)


def _as_record(row: Any) -> Any:
    """A named tuple as a record, and the typed cells of BigQuery and Athena as a list."""
    if hasattr(row, "_asdict"):
        return row._asdict()
    if isinstance(row, Mapping) and len(row) == 1:
        cells = row.get("f") or row.get("Data")
        if is_list(cells) and all(isinstance(cell, Mapping) and len(cell) < 2 for cell in cells):
            return [next(iter(cell.values()), None) for cell in cells]
    return row


def _cells(row: Any, index: int) -> list[str]:
    if not is_list(row):
        raise InputError(f"row {index} is {str(row)[:40]!r}, not a list of cells")
    return [cell_text(value) for value in row]


def _title(data: Mapping[Any, Any]) -> str:
    own = {_normal(key): value for key, value in data.items() if isinstance(value, str)}
    return next((own[key] for key in (*_TITLE_KEYS, "table") if _is_line(own.get(key))), "")


def _is_line(text: str | None) -> bool:
    return bool(text) and "\n" not in str(text) and not str(text).startswith(("[", "{", "<"))


def _normal(key: Any) -> str:
    return str(key).casefold().replace("_", "").replace(" ", "")


def is_list(value: Any) -> TypeGuard[Sequence[Any]]:
    """A list, a tuple, or an array such as `Dataset.to_pandas()` puts in a cell."""
    return isinstance(value, list | tuple) or bool(getattr(value, "ndim", 0))


def _is_nested(value: Any) -> bool:
    return not isinstance(value, str | int | float) and (
        isinstance(value, Mapping) or is_list(value)
    )


def _is_numeric(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
