"""Stream the records of a file, each with its place for error messages."""

import hashlib
import json
import os
import random
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from dre.errors import InputError, describe_invalid
from dre.io.files import open_bytes, parse_json, read_text, text_lines
from dre.io.writing import open_output
from dre.records import Record
from dre.records.columnar import parquet_lines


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
    """Stream the records of a JSON Lines file, plain or gzipped, or of a Parquet file."""
    return (line.record() for line in read_lines(Path(path)))


def as_records(
    records: Iterable[Record | Mapping[str, Any]] | str | os.PathLike[str],
) -> Iterator[Record]:
    """Stream a file's records, or copies of records or dictionaries, which a stage may change."""
    if isinstance(records, str | os.PathLike):
        yield from read_records(Path(records))
        return
    if isinstance(records, Record | Mapping):
        raise InputError("expected several records or a path; put one record in a list")
    for number, each in enumerate(records, 1):
        if not isinstance(each, Record | Mapping):
            raise InputError(f"record {number}: expected a Record or a dict, not {type(each)}")
        try:
            record = each if isinstance(each, Record) else Record(**{"id": str(number), **each})
        except ValidationError as error:
            raise InputError(f"record {number}: {describe_invalid(error)}") from None
        responses = [response.model_copy(deep=True) for response in record.responses]
        yield record.model_copy(update={"responses": responses} if responses else None)


def read_lines(path: Path) -> Iterator[Line]:
    """Stream a file's lines of JSON. Each row of Parquet or item of an array counts as a line."""
    if starts_with(path, b"PAR1"):
        yield from (Line(path, n, text) for n, text in enumerate(parquet_lines(path), 1))
        return
    is_first = True
    for number, text in text_lines(path):
        line = Line(path, number, text.strip())
        if not line.text:
            continue
        if is_first and (line.text[0] == "[" or line.text == "{"):
            yield from _document_items(path)
            return
        is_first = False
        yield line


def starts_with(path: Path, magic: bytes) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with open_bytes(path) as file:
        return file.read(len(magic)) == magic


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


def write_records(records: Iterable[Record], path: str | Path, *, overwrite: bool = False) -> int:
    """Write records as JSON Lines, gzipped if the name ends in .gz, and return their number.

    A file that holds anything else is replaced only if `overwrite` is set.
    """
    path, count, digest = Path(path), 0, hashlib.sha256()

    def holds_the_same(existing: Path) -> bool:
        old = hashlib.sha256()
        with open_bytes(existing) as file:
            for line in file:  # an earlier release wrote the same records as version 1
                old.update(line.replace(b'{"version": 1,', b'{"version": 2,', 1))
        return old.digest() == digest.digest()

    may_replace = overwrite or holds_the_same
    with open_output(path, overwrite=may_replace, compress=path.suffix == ".gz") as file:
        for record in records:
            file.write(line := record.to_line())
            digest.update(line)
            count += 1
    return count
