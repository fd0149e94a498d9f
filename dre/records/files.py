"""Stream the records of a file, each with its place for error messages."""

import io
import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from dre.errors import InputError, describe_invalid
from dre.io import limits
from dre.io.files import decode, open_bytes, parse_json, read_text, wide_encoding
from dre.io.writing import open_output
from dre.records import Record


class Line(NamedTuple):
    """One unparsed line of JSON, with its place for error messages."""

    path: Path
    number: int
    text: str

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.path}: line {self.number}: {cause}")

    def parse(self) -> dict[str, Any]:
        try:
            data = parse_json(self.text, self.number)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        if not isinstance(data, dict):
            raise self.error("expected a JSON object, {…}")
        return data

    def record(self, data: dict[str, Any] | None = None) -> Record:
        """The line as a record; or `data`, if the line had another shape and was converted."""
        data = data or self.parse()
        if data.get("id") is None:
            data["id"] = str(self.number)
        try:
            return Record.model_validate(data)
        except ValidationError as error:
            raise self.error(describe_invalid(error)) from None


def read_records(path: str | Path) -> Iterator[Record]:
    """Stream the records of a JSON Lines file, plain or gzipped."""
    return (line.record() for line in read_lines(Path(path)))


def read_lines(path: Path) -> Iterator[Line]:
    """Stream a file's lines of JSON. One JSON document counts as a line an item."""
    is_first = True
    for line in _text_lines(path):
        if not line.text:
            continue
        if is_first and (line.text[0] == "[" or line.text == "{"):
            yield from _document_items(path)
            return
        is_first = False
        yield line


def _text_lines(path: Path) -> Iterator[Line]:
    with open_bytes(path) as file:
        encoding = wide_encoding(file.peek(200)[:200])  # type: ignore[attr-defined]
        # Latin-1 hands the bytes through, to be decoded a line at a time.
        stream = io.TextIOWrapper(file, encoding or "latin-1", errors="replace")  # type: ignore[type-var]
        for number, text in enumerate(iter(lambda: stream.readline(limits.LINE_BYTES + 1), ""), 1):
            line = Line(path, number, "")
            if len(text) > limits.LINE_BYTES:
                raise line.error(f"longer than the limit of {limits.LINE_BYTES >> 20} MB")
            try:
                text = text if encoding else decode(text.encode("latin-1"))
            except InputError as error:
                raise line.error(error) from None
            yield line._replace(text=text.strip().strip("\0\x1a\ufeff"))


def _document_items(path: Path) -> Iterator[Line]:
    text = read_text(path)
    decoder = json.JSONDecoder(strict=False)
    position = text.index("[") + 1 if text.lstrip().startswith("[") else 0
    number = 0
    while True:
        while position < len(text) and text[position] in " \t\r\n,]":
            position += 1
        if position == len(text):
            return
        try:
            _, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            Line(path, text.count("\n", 0, position) + 1, text[position:]).parse()
            raise
        number += 1
        yield Line(path, number, text[position:end])
        position = end


def random_sample(records: list[Record], limit: int | None) -> list[Record]:
    """The same sample every time, in the file's order. A larger one holds a smaller one."""
    order = list(range(len(records)))
    random.Random(0).shuffle(order)
    return [records[index] for index in sorted(order[:limit])]


def write_records(records: Iterable[Record], path: Path, *, overwrite: bool) -> int:
    count = 0
    with open_output(path, overwrite=overwrite, compress=path.suffix == ".gz") as file:
        for record in records:
            file.write(record.to_line())
            count += 1
    return count
