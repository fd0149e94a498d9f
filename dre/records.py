"""The one data format: JSON Lines, a question a line. See `docs/records.md`."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from dre import limits
from dre.errors import InputError, describe_invalid
from dre.files import decode, open_bytes, parse_json, read_text, wide_encoding
from dre.tables.read import parse_table
from dre.tables.structured import table_from_data
from dre.tables.table import Table, cell_text

VERSION = 1

Status = Literal["dre", "clean", "unknown"]
Kind = Literal["incorrect_citation", "omitted_information"]
Cell = tuple[int, int]


def _as_parts(value: Any) -> Any:
    if value is None or isinstance(value, dict):
        return value
    return [cell_text(part) for part in (value if isinstance(value, list) else [value])]


_Parts = Annotated[list[str] | None, BeforeValidator(_as_parts)]


class _Open(BaseModel):
    """Keeps fields that it does not know, so that they pass through every stage."""

    model_config = ConfigDict(extra="allow")

    def to_dict(self) -> dict[str, Any]:
        """The fields that were read or set, as plain data."""
        return self.model_dump(exclude_unset=True)


class Finding(_Open):
    """The wrong words, as offsets into the response, and the cells that correct them."""

    kind: Kind
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    cells: list[Cell] = []
    note: str = ""
    score: float | None = None


class Coverage(_Open):
    """Of the numbers, dates and cell names in a text, how many were compared with their rows."""

    values: int
    checked: int


class Segment(_Open):
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    status: Status
    score: float | None = None
    findings: list[Finding] = []
    coverage: Coverage | None = None
    reason: str | None = None
    error: str | None = None


class Response(_Open):
    text: str
    answer: _Parts = None
    correct: bool | None = None
    cut_off: bool = False
    failure: str | None = None
    status: Status | None = None
    score: float | None = None
    coverage: Coverage | None = None
    segments: list[Segment] = []

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_text(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value

    @field_validator("text")
    @classmethod
    def _limit_length(cls, text: str) -> str:
        if len(text) > limits.RESPONSE_CHARACTERS:
            raise ValueError(f"longer than the limit of {limits.RESPONSE_CHARACTERS:,} characters")
        return text

    @property
    def has_failed_call(self) -> bool:
        return bool(self.failure) or any(segment.error for segment in self.segments)

    @property
    def findings(self) -> list[Finding]:
        """The findings of all segments, in order."""
        return [finding for segment in self.segments for finding in segment.findings]


class Vote(_Open):
    answer: _Parts = None
    correct: bool | None = None
    judge_calls: int | None = None  # of a lazy vote, which leaves no verdicts on the responses
    error: str | None = None


class Record(_Open):
    version: int = VERSION
    id: str | int = ""
    dataset: str | None = None
    model: str | None = None
    question: str | None = None
    context: str | None = None
    table: Table
    gold: _Parts = None
    gold_canonical: _Parts = None
    table_format: str | None = None
    prompt_style: str | None = None
    method: str | None = None
    responses: list[Response] = []
    judge: str | None = None
    prompt_version: str | None = None
    vote: Vote | None = None
    fingerprint: str | None = None

    @field_validator("table", mode="before")
    @classmethod
    def _accept_other_shapes(cls, value: Any) -> Any:
        if isinstance(value, Table):
            return value
        if isinstance(value, dict) and ("header" in value or "rows" in value):
            return value
        if isinstance(value, str) and "\n" not in value and "<table" not in value:
            raise ValueError(f"it must hold the table's cells, not {value[:40]!r}")
        return parse_table(value) if isinstance(value, str) else table_from_data(value)

    @field_validator("id", mode="before")
    @classmethod
    def _accept_any_number(cls, value: Any) -> Any:
        if isinstance(value, list | dict):
            raise ValueError("it must be text or a number")
        return str(value) if isinstance(value, float) else value

    @model_validator(mode="after")
    def _stamp_version(self) -> Self:
        self.version = VERSION
        return self

    @property
    def benchmark(self) -> str:
        """The dataset's first word, so that `tablebench-FactChecking` is `tablebench`."""
        return re.split(r"[\W_]", (self.dataset or "").lower())[0]

    def to_line(self) -> bytes:
        line = json.dumps(self.to_dict(), ensure_ascii=False) + "\n"
        # Half an emoji, left by a cut stream, is written as its JSON escape.
        return line.encode(errors="backslashreplace")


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
        version = data.get("version", VERSION)
        if isinstance(version, int | float) and version > VERSION:
            raise self.error(
                f"this record has version {version}, and this release reads "
                f"version {VERSION}; upgrade dre"
            )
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
