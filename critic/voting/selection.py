"""Critic-filtered voting: keep the responses with the fewest DREs, and take their majority."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Ballot:
    answer: Hashable | None  # equal for equal answers, however they are spelled
    faults: int = 0  # segments with a DRE
    has_unknown: bool = False
    risk: float = 0  # the probability of a DRE

    @property
    def rank(self) -> tuple[int, bool]:
        """Lower is better."""
        return self.faults, self.has_unknown


def answered(ballots: Sequence[Ballot]) -> list[int]:
    return [index for index, ballot in enumerate(ballots) if ballot.answer is not None]


def least_faulty(ballots: Sequence[Ballot]) -> list[int]:
    candidates = answered(ballots)
    best = min((ballots[index].rank for index in candidates), default=None)
    return [index for index in candidates if ballots[index].rank == best]


def majority(
    ballots: Sequence[Ballot], voters: Sequence[int], *, is_weighted: bool = False
) -> int | None:
    """The first voter for the winning answer.

    A tie goes to the answer with more votes among all responses, then to the earliest.
    """
    votes: dict[Hashable, float] = defaultdict(float)
    for index in voters:
        votes[ballots[index].answer] += 1 - ballots[index].risk if is_weighted else 1
    overall = Counter(ballot.answer for ballot in ballots)

    def standing(index: int) -> tuple[float, int, int]:
        answer = ballots[index].answer
        return votes[answer], overall[answer], -index

    return max(voters, key=standing, default=None)


def filtered_majority(ballots: Sequence[Ballot]) -> int | None:
    return majority(ballots, least_faulty(ballots))


def weighted_majority(ballots: Sequence[Ballot]) -> int | None:
    """Every answer votes, with its probability of having no DRE."""
    return majority(ballots, answered(ballots), is_weighted=True)
