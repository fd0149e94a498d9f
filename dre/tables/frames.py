"""pandas and polars frames, Arrow tables and datasets. None of their libraries is imported."""

from numbers import Integral
from typing import Any

from dre.tables import shapes
from dre.tables.converted import has_fillers
from dre.tables.grid import join_levels
from dre.tables.sheets import tables_on_sheet
from dre.tables.structured import is_list, table_from_data
from dre.tables.table import Table, cell_text, check_size

_Column = tuple[str, list[str]]


def is_frame(value: Any) -> bool:
    return not _libraries(value).isdisjoint(("pandas", "polars", "pyarrow", "datasets"))


def _libraries(value: Any) -> set[str]:
    return {base.__module__.partition(".")[0] for base in type(value).__mro__}


def table_from_frame(frame: Any) -> Table:
    libraries = _libraries(frame)
    if "pandas" in libraries:
        if frame.ndim == 1 and any(map(_holds_rows, frame.array)):  # a benchmark's example
            return table_from_data(frame.to_dict())
        return _from_pandas(frame if frame.ndim == 2 else frame.to_frame())
    if "polars" in libraries:
        frame = frame.to_frame() if hasattr(frame, "to_frame") else frame
        return table_from_arrow(frame.lazy().collect().to_arrow())
    return table_from_arrow(frame.with_format("arrow")[:] if "datasets" in libraries else frame)


def _holds_rows(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(is_list, value.values()))
    return is_list(value) and any(map(is_list, value))


def table_from_arrow(data: Any) -> Table:
    check_size(data.num_rows, data.num_columns)
    index = (data.schema.pandas_metadata or {}).get("index_columns", ())
    labels: list[_Column] = []
    others: list[_Column] = []
    for name, column in zip(data.column_names, data.columns, strict=True):
        values = column.to_pylist()
        if str(column.type) == "float":  # widened to 64 bits, 0.714 would be 0.7139999866
            values = [value and float(f"{value:.7g}") for value in values]
        if not name.startswith("__index_level_"):
            (labels if name in index else others).append((name, _column_texts(values)))
        elif not _numbers_rows(values):
            labels.append(("", _column_texts(values)))
    for each in index:  # pandas stores an evenly spaced index as its range
        if isinstance(each, dict):
            values = list(range(each["start"], each["stop"], each["step"])[: data.num_rows])
            if len(values) == data.num_rows and (each["name"] or not _numbers_rows(values)):
                labels.append((cell_text(each["name"]), _column_texts(values)))
    return _from_columns(labels + others)


def _from_pandas(frame: Any) -> Table:
    check_size(*frame.shape)
    if any(name is not None for name in frame.index.names) or not _numbers_rows(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [
        (
            join_levels(map(cell_text, name)) if isinstance(name, tuple) else cell_text(name),
            _column_texts(
                [None if gap else v for v, gap in zip(cells.array, cells.isna(), strict=True)]
            ),
        )
        for name, cells in frame.items()
    ]
    return _from_columns(columns)


def _numbers_rows(labels: Any) -> bool:
    """Whether an unnamed index only numbers the rows. Any other names them, as years do."""
    are_integers = all(isinstance(label, Integral) for label in labels)
    return are_integers and not (len(labels) and all(shapes.is_year(str(v)) for v in labels))


def _from_columns(columns: list[_Column]) -> Table:
    header = [name for name, _ in columns]
    rows = list(map(list, zip(*(cells for _, cells in columns), strict=True)))
    if has_fillers(header, rows) and len(tables := tables_on_sheet([header, *rows])) == 1:
        return tables[0]
    return Table(header=header, rows=rows)


def _column_texts(values: list[Any]) -> list[str]:
    texts = [cell_text(value) for value in values]
    # One missing value makes a frame store a column of whole numbers as floats.
    has_text = any(isinstance(value, str) for value in values)
    if "" in texts and not has_text and all(text.endswith(".0") for text in texts if text):
        return [text.removesuffix(".0") for text in texts]
    return texts
