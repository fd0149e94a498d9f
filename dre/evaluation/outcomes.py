"""How one response counts towards a rate. What is left out never depends on the outcome."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dre.evaluation.intervals import Proportion
from dre.evaluation.observations import Observation


class Counted(NamedTuple):
    is_hit: bool
    is_complete: bool = True  # if not, a miss might really be a hit


Outcome = Counted | None  # None where the rate does not apply


def accuracy(response: Observation) -> Outcome:
    if response.state == "failed":
        return Counted(False, is_complete=False) if response.has_gold else None
    return None if response.correct is None else Counted(response.correct)


def flagged(response: Observation) -> Outcome:
    if response.state == "empty":
        return None
    return Counted(response.is_flagged, is_complete=response.state == "judged")


def proportion(
    observations: Iterable[Observation], outcome: Callable[[Observation], Outcome]
) -> Proportion:
    rate = Proportion()
    for each in observations:
        if (counted := outcome(each)) is None:
            continue
        if counted.is_complete:
            rate.add(each.table, counted.is_hit)
        else:
            rate.add_partial(each.table, is_hit=counted.is_hit)
    return rate
