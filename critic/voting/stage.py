"""Voting on records."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Literal

from critic.voting.lazy import Candidate, lazy_vote, vote_while_sampling
from critic.voting.selection import Ballot, filtered_majority, weighted_majority
from dre.answers import answer_key, ensure_graded, grade
from dre.concurrency import gather, off_loop
from dre.judges import Case
from dre.pipeline.annotate import Annotate, set_segments, to_segments
from dre.records import Record, Response, Vote
from dre.records.segments import split

VoteRule = Literal["filtered", "lazy", "weighted"]

# The probability of a DRE where the judge gives none.
_RISKS = {"clean": 0.0, "unknown": 0.5, "dre": 1.0}


def ballots_of(record: Record) -> list[Ballot]:
    return [_ballot(response, record) for response in record.responses]


def _ballot(response: Response, record: Record) -> Ballot:
    parts = [(each.status, each.score) for each in response.segments]
    parts = parts or [(response.status or "unknown", response.score)]
    statuses = [status for status, _ in parts]
    risk = max(_RISKS[status] if score is None else score for status, score in parts)
    return Ballot(_key(response, record), statuses.count("dre"), "unknown" in statuses, risk)


def _key(response: Response, record: Record) -> Hashable | None:
    return answer_key(response.answer, record.benchmark) if response.answer else None


def vote_for(record: Record, winner: int | None) -> Vote:
    """The answer as the earliest response spelled it, so that every rule gives the same words."""
    if winner is None:
        return Vote(answer=None, correct=False if record.gold else None)
    keys = [_key(response, record) for response in record.responses]
    response = record.responses[keys.index(keys[winner])]
    return Vote(answer=response.answer, correct=response.correct)


@dataclass(frozen=True)
class VoteStage:
    """The stage behind `dre vote`."""

    annotate: Annotate
    keeps_verdicts: bool = False  # those that a record already has, from whatever judge
    rule: VoteRule = "filtered"

    @property
    def settings(self) -> dict[str, object]:
        return self.annotate.settings | {"vote": self.rule, "keeps": self.keeps_verdicts}

    @property
    def is_cpu_bound(self) -> bool:
        return self.annotate.is_cpu_bound

    async def __call__(self, record: Record) -> None:
        if self.keeps_verdicts and all(response.status for response in record.responses):
            ensure_graded(record)
        elif self.rule == "lazy":
            await off_loop(record.table.size, lambda: grade(record))
            candidates = [self._candidate(response, record) for response in record.responses]
            winner = await lazy_vote(candidates, self.annotate.judge, Case.of(record))
            self._record_lazy_vote(record, candidates, winner)
            return
        else:
            await self.annotate(record)
        choose = weighted_majority if self.rule == "weighted" else filtered_majority
        record.vote = vote_for(record, choose(ballots_of(record)))

    async def sample_and_vote(
        self, record: Record, draw: Callable[[int], Awaitable[Response]], most: int
    ) -> int | None:
        """Fill the record with as few of `most` samples as settle the vote. Returns the winner."""

        async def sample(count: int) -> list[Candidate]:
            known = len(record.responses)
            drawn = await gather(draw(known + number) for number in range(count))
            record.responses = [*record.responses, *drawn]
            await off_loop(record.table.size, lambda: grade(record))
            return [self._candidate(response, record) for response in drawn]

        case = Case.of(record)
        candidates, winner = await vote_while_sampling(sample, most, self.annotate.judge, case)
        self._record_lazy_vote(record, candidates, winner)
        if winner is not None and not candidates[winner].unjudged:
            chosen = candidates[winner]
            set_segments(record.responses[winner], to_segments(chosen.segments, chosen.verdicts))
        return winner

    def _candidate(self, response: Response, record: Record) -> Candidate:
        return Candidate(_key(response, record), split(response.text, self.annotate.rule))

    def _record_lazy_vote(
        self, record: Record, candidates: list[Candidate], winner: int | None
    ) -> None:
        # The judged responses are no random sample, so their verdicts must not be scored.
        for response in record.responses:
            response.status, response.score, response.segments = None, None, []
            response.model_fields_set.difference_update(("status", "score", "segments"))
        verdicts = [verdict for candidate in candidates for verdict in candidate.verdicts]
        record.vote = vote_for(record, winner)
        record.vote.judge_calls = len(verdicts)
        if error := next((verdict.error for verdict in verdicts if verdict.error), None):
            record.vote.error = error
        self.annotate.sign(record)
