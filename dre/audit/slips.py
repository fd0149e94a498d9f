"""How likely a figure is as a slip in copying a cell, and as a number from anywhere else."""

import math

from rapidfuzz.distance import OSA

from dre.audit.figures import gives, in_units_of, scale_of, tolerance
from dre.grounding.index import Entry, Index
from dre.grounding.links import Cell
from dre.grounding.mentions import Mention
from dre.text.numbers import Number

# The shares of the kinds of slip.
_OTHER_CELL, _ONE_DIGIT, _SWAP, _SCALE, _NEAR = 0.4, 0.3, 0.1, 0.05, 0.15
_MAX_CELLS = 64  # that hold one value
_FAR = 3  # rows or columns; cells further off are as likely as these
_SPREAD = 0.25  # of a figure that is merely near its cell, as a logarithm
_RANGE = 7.0  # of unrelated figures, as a logarithm: three powers of ten


def step(number: Number) -> float:
    """The part of a logarithmic scale that rounds to this number."""
    return min(2 * tolerance(number) / (abs(float(number.value)) or 1), 1)


def chance_if_unrelated(number: Number) -> float:
    return step(number) / _RANGE


def chance_if_misread(mention: Mention, meant: Cell, index: Index) -> float:
    """The chance of reading this figure from another cell in the row or column of the one meant."""
    steps = [
        abs(row - meant[0]) + abs(column - meant[1])
        for number, quality in mention.matches.items()
        if quality >= 0.6 and not (entry := index.entries[number]).is_label
        for row, column in zip(entry.rows[:_MAX_CELLS], entry.columns[:_MAX_CELLS], strict=True)
        if (row == meant[0]) != (column == meant[1])
    ]
    return _OTHER_CELL / (4 * min(*steps, _FAR)) if steps else 0


def chance_if_miscopied(number: Number, entry: Entry) -> float:
    """The chance of writing this number for the cell, by a wrong digit, scale or size."""
    written, size = abs(float(number.value)), abs(entry.value)
    readings = in_units_of(number, size, scale_of(entry), entry.is_percent) or [size]
    chance = max(_by_digits(number, written, each) for each in readings)
    if step(number) < 0.1 and (number.scale or number.currency):
        powers = (3, 6, -3, -6) if entry.scale or number.scale else ()
        if any(gives(number, size * 10.0**each, scale_of(entry), False) for each in powers):
            chance += _SCALE
    return chance


def _by_digits(number: Number, written: float, meant: float) -> float:
    if not written or not meant:
        return _ONE_DIGIT / 9 if max(written, meant) < 30 else 0
    ours, theirs = (f"{each:.{max(number.places, 0)}f}" for each in (written, meant))
    # A Cauchy distribution, since some slips are large.
    distance = math.log(written / meant) / _SPREAD
    chance = _NEAR * step(number) / (math.pi * _SPREAD * (1 + distance**2))
    if OSA.distance(ours, theirs) == 1:
        ways = 9 * len(theirs.replace(".", "")) * (1 if len(ours) == len(theirs) else 5)
        chance += _SWAP / len(theirs) if sorted(ours) == sorted(theirs) else _ONE_DIGIT / ways
    return chance
