"""What each benchmark's module declares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dre.errors import InputError

Fields = dict[str, Any]


@dataclass(frozen=True)
class Benchmark:
    # Each split's file, as a pattern for its name. The first split is the default.
    splits: dict[str, str]
    # The official address, where `{file}` stands for the split's file.
    url: str
    # Yields the fields of each record in a split's file. The split is None if none was named.
    read: Callable[[Path, str | None], Iterator[Fields]]
    # The download's hash, as pooch takes it, where the address is of a fixed release.
    checksum: str | None = None


def beside(file: Path, relative: str) -> Path:
    """Find a file of the same release, in one of the folders above `file`."""
    for folder in list(file.resolve().parents)[:3]:
        if (path := (folder / relative).resolve()).is_relative_to(folder) and path.exists():
            return path
    raise InputError(f"{file}: it needs {relative}, which is not beside it; give the whole release")
