"""The records to score, in a form that can be read more than once."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from dre.records import Record
from dre.records.files import as_records, read_records

_Path = str | os.PathLike[str]
Records = _Path | Iterable[_Path] | Iterable[Record | Mapping[str, Any]]


class Source(NamedTuple):
    name: str
    records: Iterable[Record]


@dataclass(frozen=True)
class _File:
    path: Path

    def __iter__(self) -> Iterator[Record]:
        return read_records(self.path)


def as_sources(given: Records, name: str = "the input") -> list[Source]:
    """A source for each file, however often it is named, or one for records in memory."""
    items: list[Any] = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not items or not all(isinstance(each, str | os.PathLike) for each in items):
        return [Source(name, list(as_records(items)))]
    return [
        # A pipe can be read only once.
        Source(str(path), _File(path) if path.is_file() else list(read_records(path)))
        for path in {Path(each).resolve(): Path(each) for each in items}.values()
    ]
