"""Open users' files, whatever their compression and encoding."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, TextIOWrapper
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.io import limits

_GZIP_MAGIC = b"\x1f\x8b"
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]+")


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    """Open a plain or gzipped file. The content decides which it is, not the name."""
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(_GZIP_MAGIC):
                with gzip.GzipFile(fileobj=file) as unpacked:
                    yield unpacked
            else:
                yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Stream a text file's lines, each with its number from 1 and without its line ending."""
    with open_bytes(path) as file:
        encoding = wide_encoding(file.peek(200)[:200])  # type: ignore[attr-defined]
        stream = TextIOWrapper(file, encoding or "latin-1", errors="replace")  # type: ignore[type-var]
        for number, text in enumerate(iter(lambda: stream.readline(limits.LINE_BYTES + 1), ""), 1):
            try:
                if len(text) > limits.LINE_BYTES:
                    raise InputError(f"longer than the limit of {limits.LINE_BYTES >> 20} MB")
                text = text if encoding else decode(text.encode("latin-1"))
            except InputError as error:
                raise InputError(f"{path}: line {number}: {error}") from None
            yield number, text.rstrip("\n").strip("\0\x1a\ufeff")


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        data = file.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {limits.FILE_BYTES >> 20} MB")
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    data = read_bytes(path)
    try:
        return decode(data, encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return parse_json(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dre")
    return Path(os.environ.get("DRE_CACHE_DIR") or usual)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, if a file's first bytes show it."""
    for mark, name in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[0:200:2], head[1:200:2]
    if 0 not in even and odd.count(0) > len(odd) / 2:
        return "utf-16-le"
    if 0 not in odd and even.count(0) > len(even) / 2:
        return "utf-16-be"
    return None


def decode(data: bytes, encoding: str | None = None) -> str:
    encoding = encoding or wide_encoding(data) or _narrow_encoding(data)
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except LookupError:
        raise InputError(f"there is no encoding named {encoding!r}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not valid {encoding}") from None


def _narrow_encoding(data: bytes) -> str:
    if data.rstrip(b"\0")[:4096].count(0) > 2:
        raise InputError("this is binary data, not text")
    if _decodes(data, "utf-8"):
        return "utf-8"
    # Detectors often mistake a short Western file. Its sign is accents that stand alone.
    runs = _NON_ASCII_RUN.findall(data[: limits.MEGABYTE])
    if sum(map(len, runs)) <= 1.5 * len(runs) and _decodes(data, "cp1252"):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    if best is None:
        raise InputError("its encoding cannot be told; save it as UTF-8")
    return best.encoding


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


class WrittenNumber(float):
    """A JSON number that remembers its digits, so that a cell written 1.50 stays "1.50"."""

    def __init__(self, text: str) -> None:
        self._text = str(text)

    def __str__(self) -> str:
        return self._text


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return _shallow(json.loads(text, parse_float=WrittenNumber, strict=False))
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InputError(f"line {line}, column {error.colno}: not valid JSON: {cause}") from None
    except RecursionError:
        cause = f"the JSON is nested too deeply, past the limit of {limits.NESTING} levels"
        raise InputError(f"line {first_line}: {cause}") from None
    except ValueError:
        raise InputError(f"line {first_line}: a JSON number is too long") from None


def _shallow(data: Any) -> Any:
    """What the parser can read may still be too deep to validate or to write back."""
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(limits.NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [v for values in inner for v in values if type(v) in (dict, list)]):
            return data
    raise RecursionError
