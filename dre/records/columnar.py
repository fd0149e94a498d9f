"""Turn the rows of a Parquet file or a data frame into lines of JSON."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.io import limits

_BATCH_ROWS = 8
_NESTED = ("responses", "tables", "history", "messages")  # often stored as JSON text


def parquet_lines(path: Path) -> Iterator[str]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=limits.MEGABYTE) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                if batch.nbytes > limits.LINE_BYTES:
                    limit = limits.LINE_BYTES >> 20
                    raise InputError(f"{path}: its rows unpack past the limit of {limit} MB")
                yield from map(row_json, batch.to_pylist(maps_as_pydicts="lossy"))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error})") from None


def row_json(row: Mapping[str, Any]) -> str:
    """All rows share one schema, so a null is a field that this row never had, and is dropped."""
    fields = {name: value for name, value in row.items() if name != "__index_level_0__"}
    for name in _NESTED:
        if isinstance(fields.get(name), str):
            with suppress(ValueError, RecursionError):
                fields[name] = json.loads(fields[name])
    return json.dumps(_plain(fields), ensure_ascii=False, default=str)


def _plain(value: Any, keep_nulls: bool = False) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        items = (
            (name, _plain(each, keep_nulls or name in ("table", "tables")))
            for name, each in value.items()
        )
        return {name: each for name, each in items if keep_nulls or each is not None}
    if isinstance(value, list | tuple):
        return [_plain(each, keep_nulls) for each in value]
    is_missing = type(value).__name__ in ("NAType", "NaTType") or value != value
    return None if is_missing else value
