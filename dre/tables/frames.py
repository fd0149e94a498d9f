"""pandas and polars frames, and Parquet. Neither frame library is imported."""

import io
from typing import Any

from dre.errors import InputError
from dre.io import limits
from dre.tables.grid import join_levels
from dre.tables.table import Table, cell_text, check_size


def table_from_frame(frame: Any) -> Table | None:
    """The frame as a table, or None if this is not a frame."""
    libraries = {base.__module__.partition(".")[0] for base in type(frame).__mro__}
    if "pandas" in libraries:
        return _from_pandas(frame if frame.ndim == 2 else frame.to_frame())
    if "polars" in libraries:
        return _from_arrow(frame.lazy().collect().to_arrow())
    return _from_arrow(frame) if "pyarrow" in libraries else None


def parse_parquet(data: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        if sum(group.total_byte_size for group in groups) > limits.FILE_BYTES:
            raise InputError(f"it unpacks to more than the limit of {limits.FILE_BYTES >> 20} MB")
        return _from_arrow(file.read())
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"not a readable Parquet file ({error})") from None


def _from_arrow(data: Any) -> Table:
    check_size(data.num_rows, data.num_columns)
    columns = {}
    for index, (name, column) in enumerate(zip(data.column_names, data.columns, strict=True)):
        if name.startswith("__index_level_") and str(column.type).startswith("int"):
            continue
        values = column.to_pylist()
        if str(column.type) == "float":  # widened to 64 bits, 0.714 would be 0.7139999866
            values = [value and float(f"{value:.7g}") for value in values]
        columns[index] = _column_texts(values)
    header = [data.column_names[index] for index in columns]
    return Table(header=header, rows=list(map(list, zip(*columns.values(), strict=True))))


def _from_pandas(frame: Any) -> Table:
    check_size(*frame.shape)
    # An unnamed integer index only numbers the rows; any other names them.
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    header = [
        join_levels(map(cell_text, name)) if isinstance(name, tuple) else cell_text(name)
        for name in frame.columns
    ]
    columns = [
        _column_texts(
            [None if gap else v for v, gap in zip(cells.array, cells.isna(), strict=True)]
        )
        for _, cells in frame.items()
    ]
    return Table(header=header, rows=list(map(list, zip(*columns, strict=True))))


def _column_texts(values: list[Any]) -> list[str]:
    texts = [cell_text(value) for value in values]
    # One missing value makes a frame store a column of whole numbers as floats.
    has_text = any(isinstance(value, str) for value in values)
    if "" in texts and not has_text and all(text.endswith(".0") for text in texts if text):
        return [text.removesuffix(".0") for text in texts]
    return texts
