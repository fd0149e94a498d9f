"""What a judge is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

from dre.records import Cell, Coverage, Finding, Record, Response, Status, Turn
from dre.tables import Table


@dataclass(frozen=True, eq=False)
class Case:
    """What a response was given. `table` is the last of `tables`."""

    table: Table
    question: str = ""
    context: str = ""
    gold: list[str] | None = None
    history: tuple[Turn, ...] = ()
    earlier_tables: tuple[Table, ...] = ()

    @property
    def tables(self) -> tuple[Table, ...]:
        return (*self.earlier_tables, self.table)

    @classmethod
    def from_tables(
        cls,
        tables: Sequence[Table],
        question: str = "",
        context: str = "",
        gold: list[str] | None = None,
        history: Sequence[Turn] = (),
    ) -> Self:
        return cls(tables[-1], question, context, gold, tuple(history), tuple(tables[:-1]))

    @classmethod
    def of(cls, record: Record, *, with_gold: bool = False) -> Self:
        """The record's case. Gold is left out unless asked for, so that it cannot choose."""
        gold = record.gold if with_gold else None
        question, context = record.question or "", record.context or ""
        return cls.from_tables(record.tables, question, context, gold, record.history)

    def with_results(self, response: Response) -> Self:
        """The case of one response: its own queries' results follow the tables."""
        if not (results := response.results):
            return self
        tables = [*self.tables, *results]
        return self.from_tables(tables, self.question, self.context, self.gold, self.history)


class Support(NamedTuple):
    """Words of the response, and the cell that bears them out."""

    start: int
    end: int
    cell: Cell
    table: int = 0


@dataclass(frozen=True)
class Verdict:
    """Findings' offsets count from the start of the response, not of the segment."""

    status: Status
    findings: list[Finding] = field(default_factory=list)
    score: float | None = None
    reason: str | None = None
    cites_table: bool | None = None  # if the judge can tell
    error: str | None = None  # why the status is `unknown`
    coverage: Coverage | None = None
    supports: list[Support] | None = None  # if the judge can tell


class Judge(Protocol):
    """Judges one segment at a time.

    A judge may also have:
        reads_gold: False if it ignores `case.gold`.
        origin: What decides its verdicts besides its name and version, such as a hash of local
            weights. A run resumes only on verdicts of the same origin.
        judge_response(case, segments): The verdicts on a finished response, all at once.
    """

    @property
    def name(self) -> str:
        """The string that names this judge, which records carry."""

    @property
    def version(self) -> str:
        """Changes whenever the prompt or the rules do."""

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        """Judge `segment`, which follows `before`. Later text is never shown."""


async def judge_in_order(judge: Judge, case: Case, segments: Sequence[str]) -> list[Verdict]:
    """A verdict for each segment of a finished response."""
    if judge_response := getattr(judge, "judge_response", None):
        return list(await judge_response(case, segments))
    before, verdicts = "", []
    for number, segment in enumerate(segments, 1):
        verdicts.append(await judge.judge(case, before, segment, number == len(segments)))
        before += segment
    return verdicts
