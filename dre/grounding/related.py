"""The labels and cells that a word is near in meaning, where it shares no spelling with them."""

from collections.abc import Iterable

import numpy as np

from dre.grounding.index import Index, Matches
from dre.grounding.lexicon import STOP_WORDS
from dre.grounding.matching import MAX_REMEMBERED, best_of
from dre.grounding.vectors import vectors_of, word_id

_MIN_COSINE = 0.4
_MAX_WORDS = 1000  # of the tables, labels first
_MAX_ENTRIES = 32  # for one of those


class Related:
    def __init__(self, index: Index) -> None:
        self._index = index
        labels = (key for entry in index.headers for key in index.entries[entry].shares)
        keys = dict.fromkeys([*labels, *index.words])
        self._keys = [key for key in keys if key in index.words and _has_meaning(key)][:_MAX_WORDS]
        self._vectors = vectors_of(map(word_id, self._keys))
        self._known: dict[str, Matches] = {}

    def of(self, keys: Iterable[str]) -> dict[str, Matches]:
        """For each key, the entries that hold a related word, and how near that is, 0 to 1."""
        if len(self._known) > MAX_REMEMBERED:
            self._known = {}
        known = self._known
        found: dict[str, Matches] = {key: {} for key in keys if key not in known}
        new = list(filter(_has_meaning, found))
        cosines = vectors_of(map(word_id, new)) @ self._vectors.T
        pairs = np.nonzero(cosines > _MIN_COSINE)
        nearness = (cosines[pairs] - _MIN_COSINE) / (1 - _MIN_COSINE)
        for at, other, near in zip(*(each.tolist() for each in (*pairs, nearness)), strict=True):
            holders, matches = self._index.words[self._keys[other]], found[new[at]]
            for number, share in holders.items() if len(holders) <= _MAX_ENTRIES else ():
                matches[number] = max(matches.get(number, 0), near * share**0.5)
        known.update((key, best_of(matches)) for key, matches in found.items())
        return known


def _has_meaning(key: str) -> bool:
    return (len(key) > 2 or key > "\u3000") and key not in STOP_WORDS and word_id(key) > 0
