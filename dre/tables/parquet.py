"""Parquet files. One stores a repeated value once, so its own sizes do not bound its table's."""

import io
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from dre.errors import InputError
from dre.io import limits
from dre.tables.frames import table_from_arrow
from dre.tables.table import Table, check_count, check_size, check_unpacked

_BATCH_ROWS = 65_536


def parse_parquet(data: bytes) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        _check_limits(data, file.metadata)
        return table_from_arrow(file.read())
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"not a readable Parquet file ({error})") from None


def _check_limits(data: bytes, metadata: Any) -> None:
    """Measure the values while they are still packed."""
    check_size(metadata.num_rows, metadata.num_columns)
    chunks = [
        (metadata.schema.column(column), metadata.row_group(group).column(column))
        for group in range(metadata.num_row_groups)
        for column in range(metadata.num_columns)
    ]
    check_count(sum(chunk.num_values for _, chunk in chunks))
    check_unpacked(sum(chunk.total_uncompressed_size for _, chunk in chunks))
    check_unpacked(sum(max(column.length, 0) * chunk.num_values for column, chunk in chunks))
    texts = [chunk for _, chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    # Delta coding cannot be read as a dictionary. No value is longer than its chunk, though.
    deltas = [chunk for chunk in texts if any("DELTA" in name for name in chunk.encodings)]
    longest = max((chunk.total_uncompressed_size for chunk in deltas), default=1)
    packed = {chunk.path_in_schema for chunk in texts} - {chunk.path_in_schema for chunk in deltas}
    file = pyarrow.parquet.ParquetFile(io.BytesIO(data), read_dictionary=sorted(packed))
    size = 0
    for batch in file.iter_batches(min(_BATCH_ROWS, limits.FILE_BYTES // longest)):
        check_unpacked(size := size + sum(map(_unpacked_size, batch.columns)))


def _unpacked_size(array: Any) -> int:
    if isinstance(array, pyarrow.ExtensionArray):
        return _unpacked_size(array.storage)
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_unpacked_size, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _unpacked_size(array.values)
    if isinstance(array, pyarrow.DictionaryArray) and not pyarrow.types.is_primitive(
        array.dictionary.type
    ):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return int(pyarrow.compute.sum(lengths).as_py() or 0)
    return int(array.nbytes)
