"""Percentile bootstrap intervals, resampling whole clusters such as tables."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from dre.evaluation.intervals import Estimate, wilson

RESAMPLES = 1000
_BATCH = 50  # resamples in memory at once

Array = NDArray[np.float64]


def bootstrap(
    statistics: Callable[[Array], Mapping[str, Array]], clusters: int
) -> dict[str, Estimate]:
    """Estimate statistics that lie between 0 and 1, each with a 95% interval.

    Args:
        statistics: Takes weights of shape (resamples, clusters), the times that each cluster was
            drawn. Returns each statistic's value for each resample, or NaN where it is undefined.
        clusters: The number of clusters.
    """
    rng, chances = np.random.default_rng(0), np.full(clusters, 1 / clusters)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = statistics(np.ones((1, clusters)))
        batches = [
            statistics(rng.multinomial(clusters, chances, _BATCH).astype(float))
            for _ in range(RESAMPLES // _BATCH)
        ]
    return {
        name: _estimate(float(value[0]), np.concatenate([b[name] for b in batches]), clusters)
        for name, value in observed.items()
    }


def _estimate(value: float, resampled: Array, clusters: int) -> Estimate:
    if np.isnan(value):
        return Estimate()
    if clusters == 1 or value in (0, 1):  # every resample gives the same value
        return Estimate(value, *wilson(value, clusters))
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(value, min(float(low), value), max(float(high), value))
