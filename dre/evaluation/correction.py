"""The DRE rate, corrected for the judge's errors by the best evidence that a group has.

With a labelled sample, a prediction for every response is corrected by the sample's residuals.
For a simple random sample that is prediction-powered inference with a fitted weight, and for a
stratified one it is the stratified mean. With no labels, see `judge_errors.py`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import covariance, fmean, variance
from typing import Literal, NamedTuple

from dre.evaluation.groups import Group
from dre.evaluation.intervals import Estimate, Z, t_quantile, wilson
from dre.evaluation.judge_errors import measured_errors
from dre.evaluation.observations import Observation


class Corrected(NamedTuple):
    estimate: Estimate
    basis: Literal["strong_judge", "labels", "measured_errors"]


def corrected_rate(group: Group) -> Corrected | None:
    """None if nothing is known of the judge's errors on these responses."""
    responses = [each for each in group.observations if each.has_text]
    labels = sum(each.label is not None for each in responses)
    if labels and responses[0].stratum is not None:
        return Corrected(stratified(responses), "strong_judge")
    if labels >= 2:
        return Corrected(prediction_powered(responses), "labels")
    errors = measured_errors(group.key.judge, group.key.prompt_version)
    # Responses that were chosen for passing a judge hold the very errors that it misses.
    if errors and group.key.method in (None, "majority"):
        return Corrected(errors.correct(group.observations), "measured_errors")
    return None


def prediction_powered(responses: Sequence[Observation]) -> Estimate:
    """The labels' own rate, moved by how far the judge's rate on them lies from its rate on all.

    The move is weighted by how well the judge predicts the labels, so a poor judge does no harm.
    """
    sample = [each for each in responses if each.label is not None]
    flags, labels = [float(x.is_flagged) for x in sample], [float(bool(x.label)) for x in sample]
    spread = variance(flags)
    weight = min(max(covariance(flags, labels) / spread, 0), 1) if spread else 0
    size, share = len(responses), fmean(each.is_flagged for each in responses)
    residuals = [label - weight * flag for flag, label in zip(flags, labels, strict=True)]
    bias = fmean(residuals)
    influences = [(each.table, weight * (each.is_flagged - share) / size) for each in responses]
    influences += [
        (each.table, (residual - bias) / len(sample))
        for each, residual in zip(sample, residuals, strict=True)
    ]
    # A sample may show no error of the judge by luck, so half an error is allowed for.
    allowance = 0.5 * weight * (1 - len(sample) / size) / len(sample) ** 2
    tables = len({each.table for each in sample})
    return _estimate(weight * share + bias, influences, allowance, tables, size)


def stratified(responses: Sequence[Observation]) -> Estimate:
    """Each stratum's labelled rate, weighted by its size. The interval allows for lost labels."""
    known = fmean(bool(each.label) for each in responses if each.label is not None)
    least, middle, most = (_stratified(responses, missing) for missing in (0.0, known, 1.0))
    return Estimate(middle.value, least.low, most.high)


def _stratified(responses: Sequence[Observation], missing: float) -> Estimate:
    """`missing` stands in for a label that failed, and for a stratum with no sampled response."""
    size, sizes = len(responses), Counter(each.stratum for each in responses)
    samples: dict[int | None, list[tuple[str, float]]] = defaultdict(list)
    for each in responses:
        if each.is_sampled:
            samples[each.stratum].append(
                (each.table, missing if each.label is None else each.label)
            )
    rates = dict.fromkeys(sizes, missing)
    rates |= {stratum: fmean(label for _, label in sample) for stratum, sample in samples.items()}
    value = sum(rates[stratum] * count for stratum, count in sizes.items()) / size

    influences = [(each.table, (rates[each.stratum] - value) / size) for each in responses]
    allowance = 0.0
    for stratum, sample in samples.items():
        weight = sizes[stratum] / size / len(sample)
        influences += [(table, weight * (label - rates[stratum])) for table, label in sample]
        # A small sample understates its stratum's variance, above all when its labels agree.
        allowance += 0.5 * weight**2 * (1 - len(sample) / sizes[stratum])
    tables = len({each.table for each in responses if each.is_sampled})
    return _estimate(value, influences, allowance, tables, size)


def _estimate(
    value: float, influences: Iterable[tuple[str, float]], allowance: float, tables: int, size: int
) -> Estimate:
    """A Wilson interval, from each response's influence on the value, clustered by table.

    Args:
        allowance: Variance to add.
        tables: How many tables have a label.
        size: The number of responses, which the effective size never exceeds.
    """
    value = min(max(value, 0.0), 1.0)
    if tables < 2 or value in (0, 1):
        return Estimate(value, *wilson(value, tables))
    by_table: dict[str, float] = defaultdict(float)
    for table, influence in influences:
        by_table[table] += influence
    noise = tables / (tables - 1) * sum(total**2 for total in by_table.values()) + allowance
    noise *= (t_quantile(tables - 1) / Z) ** 2
    effective = min(value * (1 - value) / noise, size) if noise else size
    return Estimate(value, *wilson(value, effective))
