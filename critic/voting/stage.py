"""Voting on records."""

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from critic.voting.lazy import Candidate, lazy_vote, vote_while_sampling
from critic.voting.selection import Ballot, filtered_majority, weighted_majority
from critic.voting.stored import has_verdicts, refuse_gold, retry_unknown
from dre.answers import answer_keys, grade
from dre.concurrency import gather, off_loop
from dre.errors import InputError
from dre.judges import Judge
from dre.pipeline.annotate import Annotate, set_segments, to_segments
from dre.records import Record, Response, Vote
from dre.records.segments import split

VoteRule = Literal["filtered", "lazy", "weighted"]
Keys = Sequence[Hashable | None]  # one for each response: equal for equal answers, None for none

# The probability of a DRE where the judge gives none.
_RISKS = {"clean": 0.0, "unknown": 0.5, "dre": 1.0}


def vote_rule(*, lazy: bool, weighted: bool) -> VoteRule:
    if lazy and weighted:
        raise InputError("a weighted vote needs every score, so it cannot be lazy")
    return "lazy" if lazy else "weighted" if weighted else "filtered"


def ballots_of(record: Record) -> list[Ballot]:
    return list(map(_ballot, record.responses, answer_keys(record)))


def _ballot(response: Response, key: Hashable | None) -> Ballot:
    parts = [(each.status, each.score) for each in response.segments]
    # Without a status, a `score` is the user's own.
    parts = parts or [(response.status, response.score) if response.status else ("unknown", None)]
    statuses = [status for status, _ in parts]
    risk = max(_RISKS[status] if score is None else score for status, score in parts)
    return Ballot(key, statuses.count("dre"), "unknown" in statuses, risk)


def vote_for(record: Record, keys: Keys, winner: int | None) -> Vote:
    """The answer as the earliest response spelled it, so that every rule gives the same words."""
    if winner is None:
        is_marked = any(response.correct is not None for response in record.responses)
        return Vote(answer=None, correct=False if is_marked else None)
    response = record.responses[keys.index(keys[winner])]
    return Vote(answer=response.answer, correct=response.correct)


@dataclass(frozen=True)
class VoteStage:
    """The stage behind `dre vote`.

    Args:
        annotate: Judges the responses. If it is shown gold, the vote is marked as an oracle.
        keeps_verdicts: Use those that a record already has, from whatever judge.
        stored_judges: By name, the judges that retry their own `unknown` among those verdicts.
    """

    annotate: Annotate
    keeps_verdicts: bool = False
    rule: VoteRule = "filtered"
    stored_judges: Mapping[str, Judge] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, object]:
        own: dict[str, object] = {"vote": self.rule, "keeps": self.keeps_verdicts}
        return self.annotate.settings | own

    @property
    def is_cpu_bound(self) -> bool:
        return self.annotate.is_cpu_bound and not self.stored_judges

    async def __call__(self, record: Record) -> None:
        if self.keeps_verdicts and has_verdicts(record):
            if not self.annotate.with_gold:
                refuse_gold(record)
            await off_loop(record.work, lambda: grade(record))
            if judge := self.stored_judges.get(record.judge or ""):
                same = replace(self.annotate, judge=judge, with_gold=record.judge_saw_gold)
                await retry_unknown(record, same)
        elif self.rule == "lazy":
            candidates = await self._candidates(record, 0, graded_keys)
            winner = await lazy_vote(candidates, self.annotate.judge, self.annotate.case(record))
            self._store_lazy_vote(record, candidates, winner)
            return
        else:
            await self.annotate(record)
        ballots = await off_loop(record.work, lambda: ballots_of(record))
        choose = weighted_majority if self.rule == "weighted" else filtered_majority
        _store(record, vote_for(record, [ballot.answer for ballot in ballots], choose(ballots)))

    async def sample_and_vote(
        self,
        record: Record,
        sample: Callable[[int], Awaitable[Response]],
        max_samples: int,
        keys: Callable[[Record], Keys] | None = None,
    ) -> int | None:
        """Fill the record with as few samples as settle the vote, and return the winner's index.

        `keys` reads the answers, in place of `graded_keys`.
        """

        async def more(count: int) -> list[Candidate]:
            known = len(record.responses)
            added = await gather(sample(known + number) for number in range(count))
            record.responses = [*record.responses, *added]
            return await self._candidates(record, known, keys or graded_keys)

        judge, case = self.annotate.judge, self.annotate.case(record)
        candidates, winner = await vote_while_sampling(more, max_samples, judge, case)
        self._store_lazy_vote(record, candidates, winner)
        if winner is not None and not candidates[winner].unjudged:
            chosen = candidates[winner]
            set_segments(record.responses[winner], to_segments(chosen.segments, chosen.verdicts))
        return winner

    async def _candidates(
        self, record: Record, start: int, keys: Callable[[Record], Keys]
    ) -> list[Candidate]:
        def build() -> list[Candidate]:
            pairs = list(zip(keys(record), record.responses, strict=True))[start:]
            return [
                Candidate(key, split(each.text, self.annotate.rule), response=each)
                for key, each in pairs
            ]

        return await off_loop(record.work, build)

    def _store_lazy_vote(
        self, record: Record, candidates: list[Candidate], winner: int | None
    ) -> None:
        # The judged responses are no random sample, so their verdicts must not be scored.
        record.clear_verdicts()
        self.annotate.sign(record)
        verdicts = [verdict for candidate in candidates for verdict in candidate.verdicts]
        vote = vote_for(record, [candidate.answer for candidate in candidates], winner)
        vote.judge_calls = len(verdicts)
        if error := next((verdict.error for verdict in verdicts if verdict.error), None):
            vote.error = error
        _store(record, vote)


def graded_keys(record: Record) -> Keys:
    grade(record)
    return answer_keys(record)


def _store(record: Record, vote: Vote) -> None:
    if record.judge_saw_gold:
        vote.oracle = True
    record.vote = vote
