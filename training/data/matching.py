"""Pair each faulty segment with the most similar clean one, so that style predicts no label."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from training.data.examples import Example, Pair

_FAR_CANDIDATES = 2000  # sampled from other tables
# Costs, in the units of `_profile`, of a partner with another question, table or source.
_PENALTIES = np.array([0.5, 0.1, 0.5])


def matched_pairs(
    faulty: Sequence[Example], clean: Sequence[Example], take: Callable[[Example], bool], seed: int
) -> Iterator[Pair]:
    """No clean example is used twice. `take` may turn an example down."""
    if not clean:
        return
    rng, numbers = np.random.default_rng(seed), defaultdict[object, int](count().__next__)

    def kin(each: Example) -> list[int]:
        return [numbers[each.table, each.case.question], numbers[each.table], numbers[each.source]]

    profiles, kins = np.array(list(map(_profile, clean))), np.array(list(map(kin, clean)))
    on_table = defaultdict(list)
    for at, each in enumerate(clean):
        on_table[each.table].append(at)
    is_free = np.ones(len(clean), dtype=bool)
    for example in filter(take, faulty):
        if not len(free := np.flatnonzero(is_free)):
            return
        far = rng.choice(free, _FAR_CANDIDATES) if len(free) > _FAR_CANDIDATES else free
        near = [at for at in on_table[example.table] if is_free[at]]
        candidates = np.append(np.array(near, dtype=int), far)
        costs = np.abs(profiles[candidates] - _profile(example)).sum(axis=1)
        costs += (kins[candidates] != kin(example)) @ _PENALTIES
        for at in candidates[costs.argsort(kind="stable")]:
            was_free, is_free[at] = is_free[at], False
            if was_free and take(clean[at]):
                yield example, clean[at]
                break


def _profile(example: Example) -> list[float]:
    """What a classifier could learn without the table. The count of numbers matters most."""
    return [
        np.log1p(len(re.findall(r"\d[\d,.]*", example.segment))),
        0.5 * np.log1p(len(example.segment)),
        0.05 * np.log1p(len(example.before)),
        0.2 * example.last,
    ]
