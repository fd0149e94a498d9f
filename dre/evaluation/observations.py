"""Reduce each response to the few facts that the statistics need, so that no text is kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dre.answers import grade, is_description
from dre.evaluation.benchmark_metrics import Credit, credit_of
from dre.evaluation.breakdowns import Trait, Value, field_value, traits_of
from dre.evaluation.effort import Effort
from dre.evaluation.labels import Labels
from dre.records import Record, Response

Question = tuple[str, int]  # its tables' digest, and a hash of its text
# Only `judged` responses enter a DRE rate. The others are left out, for the reason named.
State = Literal["judged", "partly_judged", "unknown", "not_judged", "failed", "empty"]


class GroupKey(NamedTuple):
    """Responses are never pooled across these: a rate means little without its judge."""

    model: str | None
    dataset: str | None
    table_format: str | None
    prompt_style: str | None
    method: str | None
    run: str | None
    judge: str | None
    prompt_version: str | None

    @classmethod
    def of(cls, record: Record) -> "GroupKey":
        values = (getattr(record, field) for field in cls._fields)
        return cls._make(None if value is None else str(value) for value in values)


@dataclass(slots=True)
class Observation:
    question: Question
    state: State
    is_flagged: bool
    score: float | None = None
    checked: float | None = None  # the share of its values that the judge could check
    traits: frozenset[Trait] = frozenset()  # of its findings
    answer: list[str] | None = None
    correct: bool | None = None
    has_gold: bool = False
    cut_off: bool = False
    credit: Credit | None = None
    effort: Effort | None = None
    size: int = 0  # of its tables, in cells
    fields: tuple[Value, ...] = ()  # the values to break the scores down by
    label: bool | None = None
    stratum: int | None = None  # set once a stratified sample has been drawn from its group
    is_sampled: bool = False

    @property
    def table(self) -> str:
        return self.question[0]

    @property
    def has_text(self) -> bool:
        return self.state not in ("failed", "empty")

    @property
    def nothing_checked(self) -> bool:
        return self.state == "judged" and self.checked == 0 and not self.is_flagged


def question_of(record: Record) -> Question:
    return "".join(table.digest() for table in record.tables), hash(record.question or record.id)


def observe(record: Record, fields: Sequence[str], labels: Labels | None) -> Iterator[Observation]:
    """Grade a record afresh, so that marks follow its gold, and observe each response."""
    grade(record)
    question = question_of(record)
    for response in record.responses:
        coverage = response.coverage
        yield Observation(
            question,
            _state(response),
            is_flagged=response.status == "dre",
            score=response.score if response.status else None,
            checked=coverage.checked / max(coverage.values, 1) if coverage else None,
            traits=traits_of(record, response),
            answer=response.answer,
            correct=response.correct,
            has_gold=bool(record.gold) and not is_description(record),
            cut_off=response.cut_off,
            credit=credit_of(record, response),
            effort=Effort.of(response),
            size=record.size,
            fields=tuple(field_value(record, response, field) for field in fields),
            label=labels.take(record, response) if labels else None,
        )


def is_fully_judged(response: Response) -> bool:
    return _state(response) == "judged"


def _state(response: Response) -> State:
    if response.failure:
        return "failed"
    if response.is_empty:
        return "empty"
    if response.status in (None, "unknown"):
        return "unknown" if response.status else "not_judged"
    has_gap = any(segment.status == "unknown" for segment in response.segments)
    return "partly_judged" if has_gap else "judged"
