from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

from dre.records import Cell, Coverage, Finding, Record, Status
from dre.tables import Table


@dataclass(frozen=True, eq=False)
class Case:
    """What a response was given. Only the annotator reads `gold`."""

    table: Table
    question: str = ""
    context: str = ""
    gold: list[str] | None = None

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record.table, record.question or "", record.context or "", record.gold)


class Support(NamedTuple):
    """Words of the response, and the cell that bears them out."""

    start: int
    end: int
    cell: Cell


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
    @property
    def name(self) -> str:
        """The string that names this judge, which records carry."""

    @property
    def version(self) -> str:
        """Changes whenever the prompt or the rules do."""

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        """Judge `segment`, which follows `before`. Later text is never shown."""
