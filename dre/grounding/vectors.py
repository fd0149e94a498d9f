"""Word vectors for the common words of twelve languages, so that "wage" is near "salary"."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np

WEIGHTS = Path(str(files(__package__) / "vectors.npz"))
STEPS = 40  # to a unit of length; coarser vectors compress better
_MIN_PART = 5  # letters


@cache
def _shipped() -> tuple[dict[str, int], np.ndarray]:
    stored = np.load(WEIGHTS, allow_pickle=False)
    keys = stored["keys"].tobytes().decode().split("\n")
    vectors = np.pad(stored["vectors"], ((1, 0), (0, 0)))
    return dict(zip(keys, range(1, len(vectors)), strict=True)), vectors


@lru_cache(maxsize=100_000)
def word_id(key: str) -> int:
    """0 for an unknown word. A compound or an inflection counts as its longest known part."""
    ids = _shipped()[0]
    cuts = range(1, min(len(key) - _MIN_PART + 1, 20)) if key.isalpha() else ()
    parts = (part for cut in cuts for part in (key[:-cut], key[cut:]))
    return ids.get(key) or next((ids[part] for part in parts if part in ids), 0)


def vectors_of(ids: Iterable[int] | np.ndarray) -> np.ndarray:
    """Each of length 1, or 0 for an unknown word."""
    taken = ids if isinstance(ids, np.ndarray) else np.fromiter(ids, int)
    vectors: np.ndarray = _shipped()[1].take(taken, 0) * np.float32(1 / STEPS)
    return vectors


def mean_vectors(texts: Iterable[Mapping[str, float]]) -> np.ndarray:
    """One for each text, from its keys and their weights."""
    texts = list(texts)
    ids = [0, *(word_id(key) for text in texts for key in text)]
    weights = np.array([0, *(weight for text in texts for weight in text.values())], np.float32)
    sums = (vectors_of(ids) * weights[:, None]).cumsum(0)
    means: np.ndarray = np.diff(sums[np.cumsum([0, *map(len, texts)])], axis=0)
    return means
