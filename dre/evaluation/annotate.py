"""Label every segment of every response."""

from dataclasses import asdict, dataclass

from dre.answers import grade
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.records import Record, Response, Segment, Status
from dre.segments import SplitRule, split
from dre.stages.tasks import gather


@dataclass(frozen=True)
class Annotate:
    """The stage behind `dre annotate`."""

    judge: Judge
    rule: SplitRule

    @property
    def settings(self) -> dict[str, object]:
        return {"judge": self.judge.name, "version": self.judge.version, **asdict(self.rule)}

    @property
    def is_cpu_bound(self) -> bool:
        return isinstance(self.judge, CellsJudge)

    async def __call__(self, record: Record) -> None:
        grade(record)
        case = Case.of(record)
        await gather(self._label(case, response) for response in record.responses)
        record.judge, record.prompt_version = self.judge.name, self.judge.version

    async def _label(self, case: Case, response: Response) -> None:
        text, start, segments = response.text, 0, []
        for piece in split(text, self.rule):
            end = start + len(piece)
            verdict = await self.judge.judge(case, text[:start], piece, end == len(text))
            segments.append(to_segment(verdict, start, end))
            start = end
        set_segments(response, segments)


def to_segment(verdict: Verdict, start: int, end: int) -> Segment:
    segment = Segment(
        start=start, end=end, status=verdict.status, score=verdict.score, findings=verdict.findings
    )
    if verdict.reason:
        segment.reason = verdict.reason
    if verdict.error:
        segment.error = verdict.error
    return segment


def set_segments(response: Response, segments: list[Segment]) -> None:
    """A response is as bad as its worst segment."""
    worst_first: list[Status] = ["dre", "unknown"]
    statuses = {"unknown"} if response.failure else {segment.status for segment in segments}
    response.status = next((status for status in worst_first if status in statuses), "clean")
    response.score = max((s.score for s in segments if s.score is not None), default=None)
    response.segments = segments
