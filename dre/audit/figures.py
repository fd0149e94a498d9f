"""The figures in a sentence, each with its unit and its precision."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dre.judges.cells.tokens import is_year
from dre.text.numbers import SCALES

_FIGURE = re.compile(
    r"(?<![\w.,-])(?P<sign>[-−]?)[$€£¥]?"
    r"(?P<number>(?P<digits>\d{1,3}(?:,\d{3}){1,6}|\d{1,18})(?P<decimals>\.\d{1,9})?)"
    r"(?: ?(?P<scale>thousand|[mb]illion|trillion|bn|[kKMB]|(?<=\d)m)\b)?"
    r"(?P<percent> ?%| per ?cent\b)?(?![\w-]|[.,]\d)"
)
POWERS = SCALES | {"m": 6, "b": 9}


class Figure(NamedTuple):
    start: int  # of its digits
    end: int  # after its unit
    written: str
    size: float  # as written: 1.2 for "$1.2 million"
    slack: float  # half a unit of its last digit
    digits: int
    power: int
    is_negative: bool
    is_percent: bool

    @property
    def value(self) -> float:
        return self.size * 10.0**self.power * (-1 if self.is_negative else 1)

    def rounds(self, size: float) -> bool:
        return abs(size - self.size) <= self.slack * (1 + 1e-9)


def figures_in(text: str, start: int = 0, end: int | None = None) -> Iterator[Figure]:
    for found in _FIGURE.finditer(text, start, len(text) if end is None else end):
        if is_year(found[0]):
            continue
        digits, decimals = found["digits"].replace(",", ""), (found["decimals"] or ".")[1:]
        zeros = len(digits) - len(digits.rstrip("0")) if len(digits) > 3 and not decimals else 0
        zeros = min(zeros, len(digits) - 2) if zeros else 0
        yield Figure(
            start=found.start("number"),
            end=found.end(),
            written=found[0],
            size=float(f"{digits}.{decimals}"),
            slack=10.0 ** (zeros - len(decimals)) / 2,
            digits=len((digits + decimals).lstrip("0")),
            power=POWERS.get((found["scale"] or "").lower(), 0),
            is_negative=bool(found["sign"]),
            is_percent=bool(found["percent"]),
        )
