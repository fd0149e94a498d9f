"""Proportions and differences, with 95% intervals that allow for responses sharing a table."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A value with its interval. What cannot be estimated is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, -1 if it is below, and otherwise 0."""
        return ((self.low or 0) > 0) - ((self.high or 0) < 0)


class Proportion:
    """A share of responses, with a Wilson interval at the effective sample size."""

    def __init__(self) -> None:
        self._hits: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()
        self._partial: list[tuple[str, bool]] = []

    def add(self, cluster: str, hit: float) -> None:
        self._hits[cluster] += hit
        self._counts[cluster] += 1

    def add_partial(self, cluster: str, *, is_hit: bool = False) -> None:
        """Add a response that was not observed in full: a known hit, or else undecided.

        It stays out of the value either way, since keeping only the hits would inflate it. The
        interval reaches from every undecided response being a miss to every one being a hit.
        """
        self._partial.append((cluster, is_hit))

    def estimate(self) -> Estimate:
        if not self._counts and not any(is_hit for _, is_hit in self._partial):
            return Estimate()
        if not self._partial:
            return Estimate(self.value, *wilson(self.value, self.effective_size))
        least, most = self.extremes()
        value = min(max(self.value, least.value), most.value) if self._counts else None
        return Estimate(value, least.estimate().low, most.estimate().high)

    def extremes(self) -> "tuple[Proportion, Proportion]":
        """This proportion with the undecided responses as misses, and as hits."""
        least, most = Proportion(), Proportion()
        for extreme in (least, most):
            extreme._hits.update(self._hits)
            extreme._counts.update(self._counts)
            for cluster, is_hit in self._partial:
                extreme.add(cluster, is_hit or extreme is most)
        return least, most

    @property
    def value(self) -> float:
        """The share among responses that were observed in full."""
        return sum(self._hits.values()) / self._counts.total()

    @property
    def effective_size(self) -> float:
        """The number of independent responses that would be as informative as these."""
        value, size, clusters = self.value, self._counts.total(), len(self._counts)
        # The worst case: all the responses on a table agree.
        least = size**2 / sum(count**2 for count in self._counts.values())
        if clusters == 1 or value in (0, 1):
            return least
        residuals = [self._hits[key] - value * count for key, count in self._counts.items()]
        variance = clusters / (clusters - 1) * sum(r * r for r in residuals) / size**2
        # A variance from few clusters is itself uncertain, so t takes the place of z.
        variance *= (t_quantile(clusters - 1) / Z) ** 2
        return min(max(value * (1 - value) / variance, least), size) if variance else size


def mean_difference(by_cluster: Mapping[str, Sequence[float]], bound: float = 1.0) -> Estimate:
    """The mean of paired differences within ±`bound`, with a cluster-robust t interval."""
    size, clusters = sum(map(len, by_cluster.values())), len(by_cluster)
    if not size:
        return Estimate()
    value = sum(map(sum, by_cluster.values())) / size
    if clusters == 1:
        return Estimate(value, -bound, bound) if math.isfinite(bound) else Estimate(value)
    squares = sum((sum(gaps) - value * len(gaps)) ** 2 for gaps in by_cluster.values())
    # One more disagreement than was seen, so that agreeing on a few questions proves little.
    error = math.sqrt(clusters / (clusters - 1) * squares + 1) / size
    half = t_quantile(clusters - 1) * error
    return Estimate(value, max(value - half, -bound), min(value + half, bound))


def independent_difference(first: Estimate, second: Estimate) -> Estimate:
    """`second` minus `first`, by Newcombe's square-and-add of their two intervals."""
    match first, second:
        case (
            Estimate(float(a), float(a_low), float(a_high)),
            Estimate(float(b), float(b_low), float(b_high)),
        ):
            below, above = math.hypot(b - b_low, a_high - a), math.hypot(b_high - b, a - a_low)
            return Estimate(b - a, max(b - a - below, -1.0), min(b - a + above, 1.0))
    return Estimate()


def t_quantile(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


def wilson(value: float, size: float) -> tuple[float, float]:
    weight = Z**2 / size
    centre = (value + weight / 2) / (1 + weight)
    half = math.sqrt(weight * value * (1 - value) + weight**2 / 4) / (1 + weight)
    return max(min(centre - half, value), 0.0), min(max(centre + half, value), 1.0)
