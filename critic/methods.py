"""Voting and resampling as methods of `dre eval`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from critic.resampling.resampler import Resampler
from critic.resampling.stage import Resample
from critic.resampling.summary import summarize_resampling
from critic.voting.selection import Ballot, answered, filtered_majority, least_faulty, majority
from critic.voting.stage import ballots_of
from critic.voting.stored import has_verdicts, retry_unknown
from dre.answers import grade
from dre.evaluation.methods import Method
from dre.pipeline.annotate import Annotate
from dre.records import Record

_RULES: dict[str, Callable[[Sequence[Ballot]], int | None]] = {
    "filter": lambda ballots: next(iter(least_faulty(ballots)), None),
    "majority": lambda ballots: majority(ballots, answered(ballots)),
    "vote": filtered_majority,
}


@dataclass(frozen=True)
class _Choose:
    """Keeps the one response that a rule picks."""

    rule: str
    annotate: Annotate

    @property
    def settings(self) -> dict[str, object]:
        return self.annotate.settings | {"method": self.rule}

    @property
    def is_cpu_bound(self) -> bool:
        return self.annotate.is_cpu_bound

    async def __call__(self, record: Record) -> None:
        uses_verdicts = self.rule != "majority"
        if uses_verdicts:
            await self._judge(record)
        grade(record)
        if record.responses:
            winner = _RULES[self.rule](ballots_of(record))
            # With no answer the question is wrong. A failed call would leave it out instead.
            unanswered = min(record.responses, key=lambda response: bool(response.failure))
            record.responses = [unanswered if winner is None else record.responses[winner]]
        if not uses_verdicts and not self._has_our_verdicts(record):
            await self.annotate(record)
        record.method = self.rule + "-oracle" * (uses_verdicts and record.judge_saw_gold)

    async def _judge(self, record: Record) -> None:
        if self._has_our_verdicts(record):
            await retry_unknown(record, self.annotate)
        else:
            await self.annotate(record)

    def _has_our_verdicts(self, record: Record) -> bool:
        signed = record.model_copy()
        self.annotate.sign(signed)
        names = ("judge", "prompt_version", "judge_saw_gold")
        return has_verdicts(record) and all(getattr(record, n) == getattr(signed, n) for n in names)


def _choosing(rule: str) -> Method:
    return Method(lambda _generate, annotate: _Choose(rule, annotate), needs_model=False)


FILTER, MAJORITY, VOTE = map(_choosing, ("filter", "majority", "vote"))
RESAMPLE = Method(Resample, summarize_resampling)
RESAMPLE_WHOLE = Method(partial(Resample, resampler=Resampler(is_whole=True)), summarize_resampling)
