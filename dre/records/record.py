"""The one data format: JSON Lines, a question a line. See `docs/records.md`."""

import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_serializer,
    model_validator,
)

from dre.errors import describe_invalid
from dre.io import limits
from dre.records import display
from dre.records.migration import VERSION, free_name, migrate
from dre.tables.read import parse_table
from dre.tables.structured import table_from_data
from dre.tables.table import Table, cell_text

Status = Literal["dre", "clean", "unknown"]
Kind = Literal["incorrect_citation", "omitted_information"]
FindingType = Literal[
    "wrong_row", "wrong_column", "miscopied", "invented", "missing_row", "false_absence"
]
Cell = tuple[int, int]


def _as_parts(value: Any) -> Any:
    if value is None or isinstance(value, dict):
        return value
    return [cell_text(part) for part in (value if isinstance(value, list) else [value])]


def _as_gold(value: Any) -> Any:
    """Blank or NaN gold, as pandas or a CSV file gives for a missing value, is no gold."""
    parts = _as_parts(value)
    return None if isinstance(parts, list) and not "".join(parts).strip() else parts


def _as_table(value: Any) -> Any:
    if isinstance(value, Table):
        return value
    if isinstance(value, dict) and ("header" in value or "rows" in value):
        return value
    if isinstance(value, str) and not re.search(r"\n|<table|^\s*[{\[]", value):
        raise ValueError(f"it must hold the table's cells, not {value[:40]!r}")
    return parse_table(value) if isinstance(value, str) else table_from_data(value)


_Parts = Annotated[list[str] | None, BeforeValidator(_as_parts)]
_Gold = Annotated[list[str] | None, BeforeValidator(_as_gold)]
_AnyTable = Annotated[Table, BeforeValidator(_as_table)]
_TABLE: TypeAdapter[Table] = TypeAdapter(_AnyTable)


def _as_tables(value: Any) -> list[Table]:
    """Validate `tables`: a list, or an object whose keys are the titles."""
    if not isinstance(value, list | tuple | dict) or not value:
        raise ValueError("field 'tables': it must be a list of one or more tables")
    tables = []
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        try:
            table = _TABLE.validate_python(each)
        except ValidationError as error:
            raise ValueError(f"field 'tables[{key}]': {describe_invalid(error)}") from None
        tables.append(table.model_copy(update={"title": key}) if isinstance(key, str) else table)
    return tables


class _Open(BaseModel):
    """Keeps fields that it does not know, so that they pass through every stage."""

    model_config = ConfigDict(extra="allow")

    def to_dict(self) -> dict[str, Any]:
        """The fields that were read or set, as plain data."""
        return self.model_dump(exclude_unset=True)

    def unset(self, *names: str) -> None:
        """Reset these fields to their defaults, so that they are no longer written."""
        for name in names:
            default = type(self).model_fields[name].get_default(call_default_factory=True)
            setattr(self, name, default)
            self.model_fields_set.discard(name)

    def keep_user_field(self, name: str) -> None:
        """Copy a user's own value to `user_NAME`, before a stage writes to `name`."""
        if (value := getattr(self, name)) is not None:
            setattr(self, free_name(name, self.model_extra or {}), value)


class Finding(_Open):
    """The wrong words, as offsets into the response, and the cells that correct them."""

    kind: Kind
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    table: int = Field(default=0, ge=0)  # which of the record's tables holds the cells
    cells: list[Cell] = []
    type: FindingType | None = None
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


class Tokens(_Open):
    prompt: int
    completion: int


class Attempt(_Open):
    """One try at a segment, or at a whole response, in resampling."""

    start: int
    text: str
    status: Status
    notes: list[str] = []
    kept: bool = False


def _has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, _Open) or (isinstance(value, dict) and value.keys() >= set(keys))


_TOKEN_KEYS = tuple(Tokens.model_fields)
# Users' logs have these names too. Such a field is ours only if its value has our shape.
_COMMON_NAMES: dict[str, Callable[[Any], bool]] = {
    "tokens": lambda value: (
        isinstance(value, Tokens)
        or (isinstance(value, dict) and all(type(value.get(key)) is int for key in _TOKEN_KEYS))
    ),
    "plain": lambda value: _has_keys(value, "text"),
    "attempts": lambda value: (
        isinstance(value, list)
        and all(_has_keys(each, "start", "text", "status") for each in value)
    ),
    "extra_tokens": lambda value: type(value) is int,
}


class Response(_Open):
    """One response of a model, with its answer and its verdicts once a stage has added them."""

    text: str
    answer: _Parts = None
    correct: bool | None = None
    graded: bool = False  # `correct` was computed from gold, and is not a user's own mark
    cut_off: bool = False
    failure: str | None = None
    tokens: Tokens | None = None
    status: Status | None = None
    score: float | None = None
    coverage: Coverage | None = None
    nothing_checked: bool = False  # it is `clean`, but none of its values could be checked
    segments: list[Segment] = []
    # Written by resampling: the response without it, every try, and the tokens that it cost.
    plain: "Response | None" = None
    attempts: list[Attempt] = []
    extra_tokens: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_other_shapes(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"text": value} if isinstance(value, str) else value
        for name, is_ours in _COMMON_NAMES.items():
            if value.get(name) is not None and not is_ours(value[name]):
                value = dict(value)
                value[free_name(name, value)] = value.pop(name)
        return value

    @field_validator("text")
    @classmethod
    def _limit_length(cls, text: str) -> str:
        if len(text) > limits.RESPONSE_CHARACTERS:
            raise ValueError(f"longer than the limit of {limits.RESPONSE_CHARACTERS:,} characters")
        return text

    @property
    def is_empty(self) -> bool:
        return not self.text.strip()

    @property
    def has_failed_call(self) -> bool:
        return bool(self.failure) or any(segment.error for segment in self.segments)

    @property
    def findings(self) -> list[Finding]:
        """The findings of all segments, in order."""
        return [finding for segment in self.segments for finding in segment.findings]

    def to_frame(self) -> Any:
        """The findings as a pandas data frame."""
        return display.findings_frame(self)

    def _repr_html_(self) -> str:
        return display.response_html(self)

    def clear_verdicts(self) -> None:
        """Remove what a judge said of this response."""
        if self.status is not None:  # otherwise a `score` is the user's own
            self.unset("status", "score", "coverage", "nothing_checked", "segments")


class Vote(_Open):
    answer: _Parts = None
    correct: bool | None = None
    oracle: bool = False  # the judge saw gold
    judge_calls: int | None = None  # of a lazy vote, which leaves no verdicts on the responses
    error: str | None = None


class Turn(_Open):
    """An earlier message of the conversation, without its tables."""

    role: str
    text: str

    def __init__(self, /, role: str | None = None, text: str | None = None, **fields: Any) -> None:
        given = {"role": role, "text": text}
        super().__init__(
            **{name: each for name, each in given.items() if each is not None}, **fields
        )


class Record(_Open):
    """One question, its tables and its responses. Give `table`, or `tables` for several."""

    version: int = VERSION
    id: str | int = ""
    dataset: str | None = None
    model: str | None = None
    run: str | int | None = None  # keeps two runs of one model apart
    history: list[Turn] = []
    question: str | None = None
    context: str | None = None
    table: _AnyTable  # the last of `tables`
    gold: _Gold = None
    gold_canonical: _Gold = None
    table_format: str | None = None
    prompt_style: str | None = None
    method: str | None = None
    responses: list[Response] = []
    judge: str | None = None
    prompt_version: str | None = None
    judge_saw_gold: bool = False  # if so, choosing a response by these verdicts is an oracle
    vote: Vote | None = None
    fingerprint: str | None = None

    _earlier_tables: tuple[Table, ...] = PrivateAttr(())

    if TYPE_CHECKING:

        def __init__(self, **fields: Any) -> None: ...

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, fields: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(fields, dict):
            return validate(fields)
        fields, earlier = migrate(fields) | {"version": VERSION}, list[Table]()
        # Beside `table`, a field named `tables` is the user's own, and passes through.
        if fields.get("table") is None and fields.get("tables") is not None:
            *earlier, fields["table"] = _as_tables(fields.pop("tables"))
        record = validate(fields)
        record._earlier_tables = tuple(earlier)
        return record

    @model_serializer(mode="wrap")
    def _write(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialize(self)
        if not self._earlier_tables or "table" not in fields:
            return fields
        tables = [table.model_dump(exclude_unset=True) for table in self.tables]
        return {
            "tables" if name == "table" else name: tables if name == "table" else value
            for name, value in fields.items()
        }

    @field_validator("id", mode="before")
    @classmethod
    def _accept_any_number(cls, value: Any) -> Any:
        if isinstance(value, list | dict):
            raise ValueError("it must be text or a number")
        return str(value) if isinstance(value, float) else value

    @property
    def tables(self) -> list[Table]:
        """Every table that the responses were given, in order. Assign a list to change them."""
        return [*self._earlier_tables, self.table]

    @tables.setter
    def tables(self, tables: Sequence[Table]) -> None:
        self._earlier_tables, self.table = tuple(tables[:-1]), tables[-1]

    @property
    def size(self) -> int:
        """The number of cells in all tables."""
        return sum(table.size for table in self.tables)

    @property
    def benchmark(self) -> str:
        """The dataset's first word, so that `tablebench-FactChecking` is `tablebench`."""
        return re.split(r"[\W_]", (self.dataset or "").lower())[0]

    def set_grade(self, response: Response, answer: list[str] | None, correct: bool | None) -> None:
        """Store a response's answer and mark, without losing a user's own.

        `correct` is None where there is no gold to compare with. A user's own mark then stays,
        and one from gold that has since been removed goes.
        """
        if not (response.graded or self.judge or self.vote):
            if response.answer != answer:
                response.keep_user_field("answer")
            if correct is not None and response.correct != correct:
                response.keep_user_field("correct")
        response.answer = answer
        if correct is not None:
            response.correct, response.graded = correct, True
        elif response.graded or response.correct is None:
            response.correct = None
            response.unset("graded")

    def clear_verdicts(self) -> None:
        """Remove what a judge said of this record's responses."""
        self.unset("judge", "prompt_version", "judge_saw_gold")
        for response in self.responses:
            response.clear_verdicts()

    def to_line(self) -> bytes:
        line = json.dumps(self.to_dict(), ensure_ascii=False) + "\n"
        # Half an emoji, left by a cut stream, is written as its JSON escape.
        return line.encode(errors="backslashreplace")
