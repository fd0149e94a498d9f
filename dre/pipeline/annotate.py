"""Label every segment of every response."""

from dataclasses import asdict, dataclass

from dre.answers import grade
from dre.concurrency import gather, off_loop
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.judges.protocol import judge_in_order
from dre.records import Coverage, Record, Response, Segment, Status
from dre.records.segments import SplitRule, split


@dataclass(frozen=True)
class Annotate:
    """The stage behind `dre annotate`.

    `with_gold` shows the judge the gold answer, as the paper's annotator is. That suits
    measuring and labelling. Whatever chooses among responses leaves it off.
    """

    judge: Judge
    rule: SplitRule
    with_gold: bool = False

    @property
    def settings(self) -> dict[str, object]:
        settings = {"judge": self.judge.name, "version": self.judge.version, **asdict(self.rule)}
        if self._reads_gold and not self.with_gold:
            settings["gold"] = False
        if origin := getattr(self.judge, "origin", None):
            settings["origin"] = origin
        return settings

    @property
    def _reads_gold(self) -> bool:
        """A judge that does not say is taken to read it."""
        return bool(getattr(self.judge, "reads_gold", True))

    @property
    def is_cpu_bound(self) -> bool:
        return isinstance(self.judge, CellsJudge)

    async def __call__(self, record: Record) -> None:
        if not (record.fingerprint or record.vote or any(r.status for r in record.responses)):
            record.keep_user_field("judge")  # with no verdict of ours, it names a user's grader
        await off_loop(record.work, lambda: grade(record))
        case = self.case(record)
        await gather(self.label(case, response) for response in record.responses)
        self.sign(record)

    def case(self, record: Record) -> Case:
        return Case.of(record, with_gold=self.with_gold)

    def sign(self, record: Record) -> None:
        record.judge, record.prompt_version = self.judge.name, self.judge.version
        record.unset("judge_saw_gold")
        if self.with_gold and self._reads_gold and record.gold:
            record.judge_saw_gold = True

    async def label(self, case: Case, response: Response) -> None:
        pieces = [] if response.is_empty else split(response.text, self.rule)
        verdicts = await judge_in_order(self.judge, case.with_results(response), pieces)
        set_segments(response, to_segments(pieces, verdicts))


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
    """Give a response the status and score of its worst segment. An empty one is `unknown`."""
    if response.status is None:
        response.keep_user_field("score")
    response.unset("coverage", "nothing_checked")
    worst_first: list[Status] = ["dre", "unknown"]
    has_no_text = response.failure or response.is_empty
    statuses = {"unknown"} if has_no_text else {segment.status for segment in segments}
    response.status = next((status for status in worst_first if status in statuses), "clean")
    response.score = max((s.score for s in segments if s.score is not None), default=None)
    response.segments = segments
    counts = [segment.coverage for segment in segments if segment.coverage]
    if counts and len(counts) == len(segments):
        values, checked = sum(c.values for c in counts), sum(c.checked for c in counts)
        response.coverage = Coverage(values=values, checked=checked)
        if not checked and response.status == "clean":
            response.nothing_checked = True
