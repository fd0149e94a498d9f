"""The one data format: JSON Lines, a question a line. See `docs/records.md`."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from dre.io import limits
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

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer(cls, fields: Any) -> Any:
        version = fields.get("version") if isinstance(fields, dict) else None
        if re.fullmatch(r"\d+(?:\.\d+)?", str(version)) and float(str(version)) > VERSION:
            raise ValueError(
                f"this record has version {version}, and this release reads "
                f"version {VERSION}; upgrade dre"
            )
        return fields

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
