"""Whether a number follows from others by one step of arithmetic."""

from collections.abc import Sequence

import numpy as np

from dre.text.numbers import Number

MAX_OPERANDS = 14


def size_of(number: Number) -> float:
    return abs(float(number.value)) * 10.0**number.scale


def follows(number: Number, operands: Sequence[float] | np.ndarray) -> bool:
    """As a sum, difference, product, ratio, share, change or mean, at its written precision."""
    known = np.abs(np.asarray(operands, dtype=float))
    known = known[known > 0][:MAX_OPERANDS]
    if len(known) < 2:
        return False
    a, b = known[:, None], known
    ratio, total = a / b, a + b
    if number.is_percent:
        results = [100 * ratio, 100 * abs(ratio - 1), 100 * a / total, abs(a - b), total]
        results.append(100 * abs(a - b))
    else:
        results = [total, abs(a - b), a * b, ratio, total / 2, abs(ratio - 1)]
        results += [a * b / 100, a * (1 + b / 100), a * abs(1 - b / 100)]
    pairs = np.stack(results)[:, ~np.eye(len(known), dtype=bool)]
    return _is_among(number, np.append(pairs, [*known.cumsum()[1:], known.mean()]))


def aggregates(number: Number, values: np.ndarray) -> bool:
    """Whether it is the sum, a running sum or the mean of a row's or a column's numbers."""
    known = values[~np.isnan(values)]
    return len(known) > 1 and _is_among(number, abs(np.append(known.cumsum()[1:], known.mean())))


def _is_among(number: Number, results: np.ndarray) -> bool:
    written = abs(float(number.value))
    half = 0.51 * 10.0**-number.places
    if number.places <= 0 and written % 100 == 0:
        half = min(50, written / 20)
    # The operands may be in the table's unit, and the result in another.
    scales = {0, number.scale, number.scale - 3, number.scale - 6} if number.scale else {0}
    return any((abs(results / 10.0**scale - written) <= half).any() for scale in scales)
