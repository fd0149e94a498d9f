"""Critic-filtered voting: keep the responses with the fewest DREs, and take their majority."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Ballot:
    answer: Hashable | None  # equal for equal answers, however they are spelled
    faults: int = 0  # segments with a DRE
    has_unknown: bool = False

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


def majority(ballots: Sequence[Ballot], voters: Sequence[int]) -> int | None:
    """The first voter for the winning answer.

    A tie goes to the answer with more votes among all responses, then to the earliest.
    """
    votes = Counter(ballots[index].answer for index in voters)
    overall = Counter(ballot.answer for ballot in ballots)

    def standing(index: int) -> tuple[int, int, int]:
        answer = ballots[index].answer
        return votes[answer], overall[answer], -index

    return max(voters, key=standing, default=None)


def filtered_majority(ballots: Sequence[Ballot]) -> int | None:
    return majority(ballots, least_faulty(ballots))
