"""Correct a DRE rate with no labels, from the judge's measured recall and false-positive rate.

Both vary between generators, so a new generator's are known only by their mean and standard
deviation. At a true rate `p`, the judge flags `p × recall + (1 − p) × false-positive rate` of the
responses. That share is taken as beta-distributed, and the number flagged as beta-binomial. The
prior on `p` is mostly the Beta(1, b) that has the measured generators' mean rate. The estimate is
the posterior median, with the narrowest interval that holds 90% of the posterior.

`scripts/quality/rates.py` writes the measurements, and checks how often the interval holds.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from dre.evaluation.intervals import Estimate
from dre.evaluation.observations import Observation
from dre.evaluation.outcomes import flagged, proportion

MEASUREMENTS = "judge_errors.json"

_LEVEL = 0.9
_FLAT_SHARE = 0.05  # of the prior, so that a generator far worse than any measured can show it
_RATES = np.linspace(0, 1, 1001)


class Spread(NamedTuple):
    """What to expect of a rate on a generator that has not been measured."""

    mean: float
    sd: float


def evidence_in(responses: Sequence[Observation], unchecked: int) -> list[Observation]:
    """Those with something checked, and for each of them up to `unchecked` with nothing.

    Every generator has some of the latter, and the measured recall allows for them. One that has
    little else, because it shows no work, gives no evidence of being clean.
    """
    checked = [each for each in responses if not each.nothing_checked]
    rest = [each for each in responses if each.nothing_checked]
    return checked + rest[: unchecked * len(checked)]


@dataclass(frozen=True)
class JudgeErrors:
    """Measured on the responses that are evidence."""

    recall: Spread
    false_positive_rate: Spread
    dre_rate: Spread
    unchecked: int = 0  # for each response with something checked, as in `evidence_in`

    def correct(self, observations: Sequence[Observation]) -> Estimate:
        """Estimate the true DRE rate of these responses from the judge's verdicts."""
        responses = [each for each in observations if each.state != "empty"]
        if not any(each.state == "judged" for each in responses):
            return Estimate()
        evidence = evidence_in(responses, self.unchecked)
        share = proportion(evidence, flagged)
        if (observed := share.estimate().value) is None:
            return Estimate(0.0, 0.0, 1.0)
        value = self._posterior(observed, share.effective_size)[0]
        least, most = (self._posterior(x.value, x.effective_size) for x in share.extremes())
        # The rest are taken to lie between having no DREs and having as many as the others.
        checked = len(evidence) / len(responses)
        return Estimate(value * (1 + checked) / 2, min(least[1], value) * checked, most[2])

    def _posterior(self, share: float, size: float) -> tuple[float, float, float]:
        from scipy.special import betaln

        recall, alarms = self.recall, self.false_positive_rate
        mean = _RATES * recall.mean + (1 - _RATES) * alarms.mean
        variance = (_RATES * recall.sd) ** 2 + ((1 - _RATES) * alarms.sd) ** 2
        concentration = mean * (1 - mean) / variance - 1
        a, b = mean * concentration, (1 - mean) * concentration
        log_likelihood = betaln(a + share * size, b + (1 - share) * size) - betaln(a, b)
        shape = max(1 / self.dre_rate.mean - 1, 1)
        prior = (1 - _FLAT_SHARE) * shape * (1 - _RATES) ** (shape - 1) + _FLAT_SHARE
        mass = np.exp(log_likelihood - log_likelihood.max()) * prior
        mass /= mass.sum()
        order = np.argsort(-mass, kind="stable")
        held = _RATES[order[: np.searchsorted(mass[order].cumsum(), _LEVEL) + 1]]
        median = _RATES[np.searchsorted(mass.cumsum(), 0.5)]
        return round(float(median), 3), round(float(held.min()), 3), round(float(held.max()), 3)


@cache
def measured_errors(judge: str | None, version: str | None) -> JudgeErrors | None:
    """The errors of this version of a judge, or of its latest if the version is not listed."""
    measured = json.loads((files("dre.evaluation") / MEASUREMENTS).read_bytes()).get(judge)
    if not measured:
        return None
    entry = measured.get(version) or [*measured.values()][-1]
    spreads = {name: Spread(**each) for name, each in entry["expected"].items()}
    return JudgeErrors(**spreads, unchecked=entry.get("unchecked", 0))
