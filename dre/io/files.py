"""Open users' files, whatever their compression and encoding."""

import gzip
import json
import logging
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.io import limits

log = logging.getLogger(__name__)

_GZIP_MAGIC = b"\x1f\x8b"
_PADDING = "\ufeff\0\x1a"
_UNDECODED = re.compile("[\udc80-\udcff]")
_HEAD_BYTES = limits.MEGABYTE  # of a stream, to detect its encoding by
# The encodings that programs save text in, each with a prior. A few symbols such as £ or ° leave
# the detector nearly tied, and Windows-1252 is then by far the likeliest.
_ENCODINGS = {
    **dict.fromkeys(("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"), 0.0),
    **dict.fromkeys(("utf-32", "utf-32-le", "utf-32-be", "cp1250", "cp1251", "cp1253"), 0.0),
    **dict.fromkeys(("cp1254", "cp1255", "cp1256", "cp874", "gb18030", "cp932", "cp949"), 0.0),
    "cp1252": 0.005,
    "big5hkscs": -0.02,
}
# In these, "°C" or "µg" of a Windows code page is one valid character, though never a word.
_DOUBLE_BYTE = ("big5hkscs", "gb18030", "cp932", "cp949")
_LONE_UNIT = re.compile(rb"[\d ,;(\t](?:\xb0[CFNSEW]|\xb5[gmlLsMAV])(?![A-Za-z\x80-\xff])")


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
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the {error.encoding} text is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Stream a text file's lines, each with its number from 1 and without its line ending."""
    with open_bytes(path) as file:
        buffered = BufferedReader(file, _HEAD_BYTES)
        encoding = _detect_encoding(buffered.peek(), path)
        stream = TextIOWrapper(buffered, encoding, errors="surrogateescape")
        for number, text in enumerate(iter(lambda: stream.readline(limits.LINE_BYTES + 1), ""), 1):
            if len(text) > limits.LINE_BYTES:
                raise InputError(
                    f"{path}: line {number}: longer than the limit of {limits.LINE_BYTES >> 20} MB"
                )
            if not text.isascii() and _UNDECODED.search(text):
                raise InputError(f"{path}: line {number}: not valid {encoding}; save it as UTF-8")
            yield number, text.rstrip("\n").strip(_PADDING)


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        data = file.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {limits.FILE_BYTES >> 20} MB")
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    data = read_bytes(path)
    try:
        return decode(data, encoding, path)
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


def decode(data: bytes, encoding: str | None = None, source: object = "the input") -> str:
    """Bytes as text. `source` names them in the warning about a guessed encoding."""
    encoding = encoding or _detect_encoding(data, source)
    try:
        text = data.decode(encoding).strip(_PADDING)
    except LookupError:
        raise InputError(f"there is no encoding named {encoding!r}") from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"byte {error.start} is not valid {encoding}: it is binary data, or in another encoding"
        ) from None
    if text.count("\0", 0, 4096) > 2:
        raise InputError("this is binary data, not text")
    return text


def _detect_encoding(data: bytes, source: object) -> str:
    import chardet

    ruled_out = _DOUBLE_BYTE if _LONE_UNIT.search(data, 0, _HEAD_BYTES) else ()
    candidates = chardet.detect_all(
        data.rstrip(b"\x1a"),
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=[name for name in _ENCODINGS if name not in ruled_out],
        compat_names=False,
    )
    best = max(candidates, key=lambda c: c["confidence"] + _ENCODINGS.get(c["encoding"] or "", 0))
    if (encoding := best["encoding"]) in (None, "ascii"):
        return "utf-8"
    if not encoding.startswith("utf"):
        log.warning("%s is not Unicode; reading it as %s.", source, encoding)
    return encoding


class WrittenNumber(float):
    """A JSON number that remembers its digits, so that a cell written 1.50 stays "1.50"."""

    def __init__(self, text: str) -> None:
        self._text = str(text)

    def __str__(self) -> str:
        return self._text


def load_json(text: str) -> Any:
    """JSON that may hold a table: numbers keep their digits, and a repeated key its value."""
    return json.loads(text, parse_float=WrittenNumber, strict=False, object_pairs_hook=_every_pair)


def _every_pair(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A join's result repeats a column's name. The second becomes `name.1`, as in pandas."""
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    names, fields, repeats = set(fields), {}, Counter[str]()
    for name, value in pairs:
        key = name
        while key in fields or (key != name and key in names):
            repeats[name] += 1
            key = f"{name}.{repeats[name]}"
        fields[key] = value
    return fields


def parse_json(text: str, first_line: int = 1, *, is_table: bool = False) -> Any:
    try:
        if is_table:
            return _shallow(load_json(text))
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
