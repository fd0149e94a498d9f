"""Which numbers of a report are figures, and whether a figure gives a value."""

import re

from dre.grounding.index import Entry
from dre.text.numbers import CURRENCIES, Number, is_year

_YEARS = range(1950, 2060)
_COUNTS = re.compile(r"(?i)\b(?:ha[sd]|have|with|[a-z]+ed|sold|won|only|about) \d{4} [a-z]+s\b")
_UNSTATED_SCALES = (0, 3, 4, 6, 8, 9)


def is_figure(text: str, start: int, end: int, number: Number) -> bool:
    """Whether the number at this place is an amount in digits: no year, rank or part of a name."""
    written, before = text[start:end], text[max(start - 2, 0) : start]
    if number.is_ordinal or not any(map(str.isdigit, written)) or written.startswith("FY"):
        return False
    if written.lstrip(CURRENCIES) == "000":  # a unit, as in "($000)"
        return False
    if written[0].isdigit() and re.search(r"[A-Za-z]\Z|[A-Z]-\Z", before):
        return False
    if is_year(number) and int(number.value) in _YEARS:
        counts = _COUNTS.finditer(text, max(start - 20, 0), end + 20)
        return any(each.start() < start < each.end() for each in counts)
    return True


def tolerance(number: Number) -> float:
    """Half a unit of its last digit. The zeros that end a large number are taken as rounding."""
    digits = f"{abs(number.value):f}"
    if number.places > 0 or len(digits) < 4:
        return 0.5 * 10.0**-number.places * (1 + 1e-9)
    return 0.5 * 10.0 ** (len(digits) - max(len(digits.rstrip("0")), 2)) * (1 + 1e-9)


def scale_of(entry: Entry) -> int | None:
    """The power of ten that a cell is in, if the table says."""
    return entry.scale if entry.scale or entry.is_scale_local else None


def in_units_of(number: Number, size: float, scale: int | None, is_percent: bool) -> list[float]:
    """The ways to put a size from a table in the number's unit."""
    if number.is_percent:
        return [size] if is_percent else [100 * size] if size <= 2 else []
    if not number.scale:
        return [size, size * 10.0 ** (scale or 0)]
    scales = [s for s in _UNSTATED_SCALES if s <= number.scale] if scale is None else [scale]
    return [] if is_percent else [size * 10.0 ** (each - number.scale) for each in scales]


def gives(number: Number, size: float, scale: int | None, is_percent: bool) -> bool:
    """Whether the number is that size, rounded. Signs are not compared."""
    written, sizes = abs(float(number.value)), in_units_of(number, abs(size), scale, is_percent)
    return any(abs(each - written) <= tolerance(number) for each in sizes)
