"""Voting on records."""

from dataclasses import dataclass

from critic.voting import Ballot, filtered_majority
from dre.answers import answer_key, ensure_graded
from dre.evaluation.annotate import Annotate
from dre.records import Record, Response, Vote


def ballots_of(record: Record) -> list[Ballot]:
    return [_ballot(response, record.benchmark) for response in record.responses]


def _ballot(response: Response, benchmark: str) -> Ballot:
    statuses = [segment.status for segment in response.segments] or [response.status or "unknown"]
    answer = answer_key(response.answer, benchmark) if response.answer else None
    return Ballot(answer, statuses.count("dre"), "unknown" in statuses)


def vote_for(record: Record, winner: int | None) -> Vote:
    if winner is None:
        return Vote(answer=None, correct=False if record.gold else None)
    response = record.responses[winner]
    return Vote(answer=response.answer, correct=response.correct)


@dataclass(frozen=True)
class VoteStage:
    """The stage behind `dre vote`."""

    annotate: Annotate
    keeps_verdicts: bool  # those that a record already has, from whatever judge

    @property
    def settings(self) -> dict[str, object]:
        return self.annotate.settings | {"vote": "filtered", "keeps": self.keeps_verdicts}

    @property
    def is_cpu_bound(self) -> bool:
        return self.annotate.is_cpu_bound

    async def __call__(self, record: Record) -> None:
        if self.keeps_verdicts and all(response.status for response in record.responses):
            ensure_graded(record)
        else:
            await self.annotate(record)
        record.vote = vote_for(record, filtered_majority(ballots_of(record)))
