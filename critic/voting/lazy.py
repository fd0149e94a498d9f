"""The filtered vote's answer, from only the verdicts and samples that can change it."""

from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

from critic.voting.selection import Ballot, filtered_majority
from dre.judges import Case, Judge, Verdict
from dre.records import Response

_CLEAN_RANK = (0, False)


@dataclass(eq=False)
class Candidate:
    answer: Hashable | None
    segments: list[str]
    verdicts: list[Verdict] = field(default_factory=list)
    response: Response | None = None  # for the results of an agent's queries

    @property
    def unjudged(self) -> int:
        return len(self.segments) - len(self.verdicts)

    @property
    def ballot(self) -> Ballot:
        """As it stands so far. More verdicts can only lower its rank."""
        statuses = [verdict.status for verdict in self.verdicts]
        return Ballot(self.answer, statuses.count("dre"), "unknown" in statuses)

    async def judge_next(self, judge: Judge, case: Case) -> None:
        done = len(self.verdicts)
        case = case.with_results(self.response) if self.response else case
        before, is_last = "".join(self.segments[:done]), self.unjudged == 1
        self.verdicts.append(await judge.judge(case, before, self.segments[done], is_last))


async def lazy_vote(candidates: list[Candidate], judge: Judge, case: Case) -> int | None:
    """A response with the winning answer."""
    while not is_settled(candidates):
        await _next_to_judge(candidates).judge_next(judge, case)
    return _leader(candidates)


async def vote_while_sampling(
    sample: Callable[[int], Awaitable[list[Candidate]]], max_samples: int, judge: Judge, case: Case
) -> tuple[list[Candidate], int | None]:
    """Like `lazy_vote` on `max_samples` samples. `sample(count)` gives further ones."""
    candidates: list[Candidate] = []
    while (unseen := max_samples - len(candidates)) > 0:
        clean = [c for c in _answered(candidates) if c.ballot.rank == _CLEAN_RANK]
        votes = [count for _, count in Counter(c.answer for c in clean).most_common(2)]
        first, second = [*votes, 0, 0][:2]
        # Any unseen sample may be clean, and may side with the runner-up.
        if (short := second + unseen - first) >= 0:
            candidates += await sample(min(short // 2 + 1, unseen))
            continue
        answer = candidates[_leader(candidates) or 0].answer
        supporters = [candidate for candidate in clean if candidate.answer == answer]
        if sum(not supporter.unjudged for supporter in supporters) > second + unseen:
            return candidates, _leader(candidates)
        await _shortest(supporters).judge_next(judge, case)
    return candidates, await lazy_vote(candidates, judge, case)


def is_settled(candidates: list[Candidate]) -> bool:
    """Whether the leader wins whatever the remaining verdicts are."""
    answered = _answered(candidates)
    finished = [candidate.ballot.rank for candidate in answered if not candidate.unjudged]
    # A response that already ranks below a finished one has lost.
    alive = [c for c in answered if not finished or c.ballot.rank <= min(finished)]
    if len({candidate.answer for candidate in alive}) <= 1:
        return True
    # The leader's worst case: its unfinished supporters all fail, and every rival is clean.
    answer = candidates[_leader(candidates) or 0].answer
    failed = Ballot(answer, faults=sum(len(c.segments) for c in candidates) + 1)
    worst = [failed if c.answer == answer and c.unjudged else c.ballot for c in candidates]
    return candidates[filtered_majority(worst) or 0].answer == answer


def _leader(candidates: list[Candidate]) -> int | None:
    """The winner if no further fault is found; of its supporters, the most fully judged."""
    winner = filtered_majority([candidate.ballot for candidate in candidates])
    if winner is None:
        return None
    supporters = [at for at, c in enumerate(candidates) if c.ballot == candidates[winner].ballot]
    return min(supporters, key=lambda at: candidates[at].unjudged > 0)


def _next_to_judge(candidates: list[Candidate]) -> Candidate:
    """A supporter of the leader: if it holds, the rivals need never be read."""
    leader = candidates[_leader(candidates) or 0].ballot
    return _shortest([candidate for candidate in candidates if candidate.ballot == leader])


def _shortest(candidates: list[Candidate]) -> Candidate:
    return min((c for c in candidates if c.unjudged), key=lambda candidate: candidate.unjudged)


def _answered(candidates: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.answer is not None]
