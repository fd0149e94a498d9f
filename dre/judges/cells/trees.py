"""Run boosted trees with NumPy. `scripts/judge/` trains them."""

from collections.abc import Mapping, Sequence

import numpy as np


class Trees:
    """Complete binary trees, stored level by level, so that all are walked at once."""

    def __init__(self, weights: Mapping[str, np.ndarray], name: str) -> None:
        self._names = weights[f"{name}.names"].tolist()
        self._features = weights[f"{name}.features"].astype(np.intp)
        self._thresholds = weights[f"{name}.thresholds"]
        self._leaves = weights[f"{name}.leaves"]

    def logits(self, examples: Sequence[Mapping[str, float]]) -> list[float]:
        """A feature that an example lacks is 0."""
        values = np.array([[each.get(n, 0) for n in self._names] for each in examples], np.float32)
        trees, splits = self._features.shape
        rows = np.arange(len(values))[:, None] * len(self._names)
        roots = np.arange(trees) * splits
        nodes = np.zeros((len(values), trees), np.intp)
        for _ in range(splits.bit_length()):
            at = roots + nodes
            goes_right = values.take(rows + self._features.take(at)) > self._thresholds.take(at)
            nodes = 2 * nodes + 1 + goes_right
        logits: list[float] = self._leaves[np.arange(trees), nodes - splits].sum(1).tolist()
        return logits
