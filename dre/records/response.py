"""A response, and what grading, judging and resampling add to it."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from dre.io import limits
from dre.records import display
from dre.records.fields import OpenModel, Parts, free_name
from dre.tables.table import Table

Status = Literal["dre", "clean", "unknown"]
Kind = Literal["incorrect_citation", "omitted_information"]
FindingType = Literal[
    "wrong_row", "wrong_column", "miscopied", "invented", "missing_row", "false_absence"
]
Cell = tuple[int, int]
Evidence = Literal["none", "text", "chart", "free"]  # which results of tools an agent may see


class Finding(OpenModel):
    """The wrong words, as offsets into the response, and the cells that correct them."""

    kind: Kind
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    table: int = Field(default=0, ge=0)  # which of the record's tables, then `results`, has them
    cells: list[Cell] = Field(default_factory=list)
    type: FindingType | None = None
    note: str = ""
    score: float | None = None


class Coverage(OpenModel):
    """Of the numbers, dates and cell names in a text, how many were compared with their rows."""

    values: int
    checked: int


class Segment(OpenModel):
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    status: Status
    score: float | None = None
    findings: list[Finding] = Field(default_factory=list)
    coverage: Coverage | None = None
    reason: str | None = None
    error: str | None = None


class Tokens(OpenModel):
    prompt: int
    completion: int


class Attempt(OpenModel):
    """One try at a segment, or at a whole response, in resampling."""

    start: int
    text: str
    status: Status
    notes: list[str] = Field(default_factory=list)
    kept: bool = False


class Step(OpenModel):
    """An agent's query or chart, and what came of it."""

    at: int = Field(default=0, ge=0)  # how much of the response's text precedes it
    sql: str
    spec: str | None = None  # of a chart, as the model wrote it
    error: str | None = None
    result: Table | None = None
    image: str | None = Field(default=None, pattern=r"^[A-Za-z0-9+/=]+$")  # a PNG, in base64
    has_literals: bool = False  # the model typed the result's numbers, so it bears nothing out

    @property
    def evidence(self) -> Table | None:
        return None if self.has_literals else self.result


def _has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, OpenModel) or (isinstance(value, dict) and value.keys() >= set(keys))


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


class Response(OpenModel):
    """One response of a model, with its answer and its verdicts once a stage has added them."""

    text: str
    answer: Parts = None
    correct: bool | None = None
    graded: bool = False  # `correct` was computed from gold, and is not a user's own mark
    cut_off: bool = False
    failure: str | None = None
    tokens: Tokens | None = None
    agent_steps: list[Step] | None = None  # None unless an agent wrote it
    status: Status | None = None
    score: float | None = None
    coverage: Coverage | None = None
    nothing_checked: bool = False  # it is `clean`, but none of its values could be checked
    segments: list[Segment] = Field(default_factory=list)
    # Written by resampling: the response without it, every try, and the tokens that it cost.
    plain: "Response | None" = None
    attempts: list[Attempt] = Field(default_factory=list)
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
    def results(self) -> list[Table]:
        """The tables that an agent's steps gave. It is judged by them and by the record's."""
        return [step.evidence for step in self.agent_steps or () if step.evidence]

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
