"""Write a whole file, so that a failure leaves the old one as it was."""

import filecmp
import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from dre.errors import InputError


def refuse_same_file(output: Path, inputs: list[Path]) -> None:
    if output.is_dir():
        raise InputError(f"{output}: this is a folder; name a file for the output")
    for path in inputs:
        if output.exists() and path.exists() and output.samefile(path):
            raise InputError(f"{output}: this is an input of the run; name another output")


def refuse_other_kind(output: Path, *suffixes: str) -> None:
    """`dre report -o *.jsonl` would otherwise write the page over the first file of records."""
    if output.exists() and output.suffix.lower() not in suffixes:
        raise InputError(
            f"{output}: this file exists and is not a page; name an {suffixes[0]} file"
        )


@contextmanager
def replacing(path: Path, *, overwrite: bool = True) -> Iterator[BufferedIOBase]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: the output must be a regular file")
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not overwrite and path.exists() and not filecmp.cmp(draft, path, shallow=False):
            raise InputError(
                f"{path}: this file exists. Name another, or replace it with --overwrite"
            )
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def packing(path: Path, *, overwrite: bool = True) -> Iterator[BufferedIOBase]:
    """Like `replacing`, through gzip if the name ends in .gz."""
    with replacing(path, overwrite=overwrite) as file:
        if path.suffix != ".gz":
            yield file
            return
        # With no name or time in its header, equal content gives an equal file.
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
            yield packed
