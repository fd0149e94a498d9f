"""The one data format: JSON Lines, a question a line. See `docs/records.md`."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    BeforeValidator,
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
from dre.records.fields import OpenModel, Parts, as_parts, free_name
from dre.records.migration import VERSION, migrate
from dre.records.response import Response
from dre.tables.read import parse_table
from dre.tables.structured import table_from_data
from dre.tables.table import Table

# As `str` writes them. "Nan", "None" and "N/A" may be answers.
_MISSING = ("", "nan", "NaN", "<NA>", "NaT")


def _as_gold(value: Any) -> Any:
    """Blank or NaN gold, as pandas or a CSV file gives for a missing value, is no gold."""
    parts = as_parts(value)
    is_missing = isinstance(parts, list) and all(part.strip() in _MISSING for part in parts)
    return None if is_missing else parts


def _as_table(value: Any) -> Any:
    if isinstance(value, Table):
        return value
    if isinstance(value, dict) and value.keys() & {"header", "rows"} and "columns" not in value:
        rows = value.get("rows")
        if not (isinstance(rows, list) and any(isinstance(row, dict) for row in rows)):
            return value  # our own shape, whose other fields pass through
    if isinstance(value, str) and not re.search(r"\n|<table|^\s*[{\[]", value):
        raise ValueError(f"it must hold the table's cells, not {value[:40]!r}")
    return parse_table(value) if isinstance(value, str) else table_from_data(value)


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


class Vote(OpenModel):
    answer: Parts = None
    correct: bool | None = None
    oracle: bool = False  # the judge saw gold
    judge_calls: int | None = None  # of a lazy vote, which leaves no verdicts on the responses
    error: str | None = None


class Turn(OpenModel):
    """An earlier message of the conversation, without its tables."""

    role: str
    text: str

    def __init__(self, /, role: str | None = None, text: str | None = None, **fields: Any) -> None:
        given = {"role": role, "text": text}
        super().__init__(
            **{name: each for name, each in given.items() if each is not None}, **fields
        )


class Record(OpenModel):
    """One question, its tables and its responses. Give `table`, or `tables` for several."""

    version: int = VERSION
    id: str | int = ""
    dataset: str | None = None
    model: str | None = None
    run: str | int | None = None  # keeps two runs of one model apart
    history: list[Turn] = Field(default_factory=list)
    question: str | None = None
    context: str | None = None
    table: _AnyTable  # the last of `tables`
    gold: _Gold = None
    gold_canonical: _Gold = None
    table_format: str | None = None
    prompt_style: str | None = None
    method: str | None = None
    responses: list[Response] = Field(default_factory=list)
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
        if self._earlier_tables and "tables" in (own := self.model_extra or {}):
            setattr(self, free_name("tables", own), own.pop("tables"))

    @property
    def size(self) -> int:
        """The number of cells in all tables."""
        return sum(table.size for table in self.tables)

    @property
    def work(self) -> int:
        """The cost of grading or judging it, in cells. Five characters cost about one cell."""
        return self.size + sum(len(response.text) for response in self.responses) // 5

    @property
    def benchmark(self) -> str:
        """The dataset's first word, so that `tablebench-FactChecking` is `tablebench`."""
        return re.split(r"[\W_]", (self.dataset or "").lower())[0]

    def set_grade(self, response: Response, answer: list[str] | None, correct: bool | None) -> None:
        """Store a response's answer and mark, without losing a user's own.

        `correct` is None where there is no gold to compare with. A user's own mark then stays,
        and one from gold that has since been removed goes.
        """
        if not (response.graded or response.status or self.vote):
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
