"""Proportions with 95% intervals that allow for responses sharing a table."""

import math
from collections import defaultdict
from dataclasses import dataclass

Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """All three are None when the ratio is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Proportion:
    def __init__(self) -> None:
        self._hits: dict[str, float] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, cluster: str, hit: float) -> None:
        self._hits[cluster] += hit
        self._counts[cluster] += 1

    def estimate(self) -> Estimate:
        if not self._counts:
            return Estimate()
        value = sum(self._hits.values()) / sum(self._counts.values())
        return Estimate(value, *wilson(value, self._effective_size(value)))

    def _effective_size(self, value: float) -> float:
        """The number of independent responses that would be as informative as ours."""
        size, clusters = sum(self._counts.values()), len(self._counts)
        # The worst case: all the responses on a table stand or fall together.
        least = size**2 / sum(count**2 for count in self._counts.values())
        if clusters == 1 or value in (0, 1):
            return least
        residuals = [self._hits[key] - value * count for key, count in self._counts.items()]
        variance = clusters / (clusters - 1) * sum(r * r for r in residuals) / size**2
        # A variance from few clusters is itself uncertain, so t takes the place of z.
        variance *= (t_quantile(clusters - 1) / Z) ** 2
        return min(max(value * (1 - value) / variance, least), size) if variance else size


def t_quantile(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


def wilson(value: float, size: float) -> tuple[float, float]:
    weight = Z**2 / size
    centre = (value + weight / 2) / (1 + weight)
    half = math.sqrt(weight * value * (1 - value) + weight**2 / 4) / (1 + weight)
    return max(min(centre - half, value), 0.0), min(max(centre + half, value), 1.0)
