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
    pairs = _results(number, known[:, None], known)[:, ~np.eye(len(known), dtype=bool)]
    return _is_among(number, np.append(pairs, [*known.cumsum()[1:], known.mean()]))


def follows_from(number: Number, operand: float, others: Sequence[float]) -> bool:
    """The same, where one of the two operands is known."""
    known = np.abs(others)
    known = known[known > 0]
    pair = np.stack([known, np.full_like(known, abs(operand))])
    return abs(operand) > 0 and _is_among(number, _results(number, pair, pair[::-1]))


def _results(number: Number, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    ratio, total = a / b, a + b
    if number.is_percent:
        results = [100 * ratio, 100 * abs(ratio - 1), 100 * a / total, abs(a - b), total]
        results.append(100 * abs(a - b))
    else:
        results = [total, abs(a - b), a * b, ratio, total / 2, abs(ratio - 1)]
        results += [a * b / 100, a * (1 + b / 100), a * abs(1 - b / 100)]
    return np.stack(results)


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
    scale = number.scale
    scales = {0, scale, scale - 3, scale - 4, scale - 6} if scale else {0, -3 * (written >= 1000)}
    return any((abs(results / 10.0**scale - written) <= half).any() for scale in scales)
