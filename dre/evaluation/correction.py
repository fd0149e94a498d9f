"""A DRE rate corrected for the judge's errors, by prediction-powered inference.

The estimate is the labelled sample's own rate, moved by how far the judge's rate on that sample
lies from its rate on all responses. The move is weighted by how well the judge predicts the
labels, so a poor judge does no harm.
"""

from collections import Counter, defaultdict
from statistics import covariance, fmean, variance

from dre.evaluation.intervals import Estimate, Z, t_quantile, wilson


class CorrectedRate:
    def __init__(self) -> None:
        self._flagged: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._labelled: list[tuple[str, bool, bool]] = []

    @property
    def labels(self) -> int:
        return len(self._labelled)

    def add(self, cluster: str, is_flagged: bool, label: bool | None) -> None:
        self._flagged[cluster] += is_flagged
        self._counts[cluster] += 1
        if label is not None:
            self._labelled.append((cluster, is_flagged, label))

    def estimate(self) -> Estimate:
        if self.labels < 2:
            return Estimate()
        clusters, flags, labels = zip(*self._labelled, strict=True)
        spread = variance(map(float, flags))
        weight = min(max(covariance(flags, labels) / spread, 0), 1) if spread else 0
        size, judged = self._counts.total(), self._flagged.total() / self._counts.total()
        residuals = [label - weight * flag for flag, label in zip(flags, labels, strict=True)]
        bias = fmean(residuals)
        value = min(max(weight * judged + bias, 0.0), 1.0)

        # Each table's pull on the estimate, through the judge's rate and through the labels.
        pulls: dict[str, float] = defaultdict(float)
        for cluster, count in self._counts.items():
            pulls[cluster] += weight * (self._flagged[cluster] - judged * count) / size
        for cluster, residual in zip(clusters, residuals, strict=True):
            pulls[cluster] += (residual - bias) / self.labels
        tables = len(set(clusters))
        if tables < 2 or value in (0, 1):
            return Estimate(value, *wilson(value, tables))
        noise = tables / (tables - 1) * sum(pull**2 for pull in pulls.values())
        # A sample may show no error of the judge by luck, so half an error is allowed for.
        noise += 0.5 * weight * (1 - self.labels / size) / self.labels**2
        noise *= (t_quantile(tables - 1) / Z) ** 2
        effective = min(value * (1 - value) / noise, size) if noise else size
        return Estimate(value, *wilson(value, effective))
