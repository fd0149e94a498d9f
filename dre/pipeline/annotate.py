"""Label every segment of every response."""

from dataclasses import asdict, dataclass

from dre.answers import grade
from dre.concurrency import gather, off_loop
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.records import Coverage, Record, Response, Segment, Status
from dre.records.segments import SplitRule, split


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
        await off_loop(record.table.size, lambda: grade(record))
        case = Case.of(record)
        await gather(self.label(case, response) for response in record.responses)
        self.sign(record)

    def sign(self, record: Record) -> None:
        record.judge, record.prompt_version = self.judge.name, self.judge.version

    async def label(self, case: Case, response: Response) -> None:
        pieces = split(response.text, self.rule)
        set_segments(response, to_segments(pieces, await judge_in_order(self.judge, case, pieces)))


async def judge_in_order(judge: Judge, case: Case, pieces: list[str]) -> list[Verdict]:
    """A verdict for each segment of a finished response."""
    before, verdicts = "", []
    for number, piece in enumerate(pieces, 1):
        verdicts.append(await judge.judge(case, before, piece, number == len(pieces)))
        before += piece
    return verdicts


def to_segments(pieces: list[str], verdicts: list[Verdict]) -> list[Segment]:
    segments, start = [], 0
    for piece, verdict in zip(pieces, verdicts, strict=True):
        end = start + len(piece)
        segment = Segment(
            start=start,
            end=end,
            status=verdict.status,
            score=verdict.score,
            findings=verdict.findings,
        )
        if verdict.coverage:
            segment.coverage = verdict.coverage
        if verdict.reason:
            segment.reason = verdict.reason
        if verdict.error:
            segment.error = verdict.error
        # A stream may end with no further text; that counts only if it left a list short.
        if piece or verdict.findings:
            segments.append(segment)
        start = end
    return segments


def set_segments(response: Response, segments: list[Segment]) -> None:
    """A response is as bad as its worst segment."""
    worst_first: list[Status] = ["dre", "unknown"]
    statuses = {"unknown"} if response.failure else {segment.status for segment in segments}
    response.status = next((status for status in worst_first if status in statuses), "clean")
    response.score = max((s.score for s in segments if s.score is not None), default=None)
    response.segments = segments
    counts = [segment.coverage for segment in segments if segment.coverage]
    if counts and len(counts) == len(segments):
        values, checked = sum(c.values for c in counts), sum(c.checked for c in counts)
        response.coverage = Coverage(values=values, checked=checked)
    elif response.coverage:  # an earlier judge's
        response.coverage = None
