"""Voting and resampling as methods of `dre eval`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from critic.resampling.stage import Resample, summarize_resampling
from critic.voting.selection import Ballot, answered, filtered_majority, least_faulty, majority
from critic.voting.stage import ballots_of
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
        if record.judge != self.annotate.judge.name:
            await self.annotate(record)
        record.responses = [record.responses[_RULES[self.rule](ballots_of(record)) or 0]]
        record.method = self.rule


FILTER = Method(lambda _generate, annotate: _Choose("filter", annotate))
MAJORITY = Method(lambda _generate, annotate: _Choose("majority", annotate))
VOTE = Method(lambda _generate, annotate: _Choose("vote", annotate))
RESAMPLE = Method(Resample, summarize_resampling)
RESAMPLE_WHOLE = Method(partial(Resample, is_whole=True), summarize_resampling)
