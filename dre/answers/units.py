"""The units and scales that numbers in answers come with."""

import re
from decimal import Decimal
from functools import cached_property

from dre.records import Record
from dre.text.numbers import SCALES, find_numbers

_SPELLINGS = {
    "$": "dollar, usd, us dollar, u.s. dollar",
    "€": "euro, eur",
    "£": "gbp, pound sterling",
    "¥": "yen, jpy",
    "₹": "rupee, inr",
    "%": "percent, per cent, pct, percentage point, pp",
    "km": "kilometer, kilometre",
    "m": "meter, metre",
    "cm": "centimeter, centimetre",
    "mm": "millimeter, millimetre",
    "mi": "mile",
    "ft": "foot, feet",
    "inch": "inches",
    "kg": "kilogram, kilo",
    "g": "gram",
    "lb": "pound",
    "t": "tonne, ton",
    "l": "liter, litre",
    "ms": "millisecond",
    "s": "second, sec",
    "min": "minute",
    "h": "hour, hr",
    "day": "day",
    "week": "wk",
    "month": "month",
    "year": "yr",
    "km/h": "kph, kmh, km per hour, kilometers per hour, kilometres per hour",
    "mph": "miles per hour",
    "pt": "point",
    "x": "time, ×",
    "°": "degree",
} | {unit: unit for unit in "kb mb gb tb kw mw gw kwh hz khz mhz ghz".split()}
# Milli and bits. In any other spelling, these letters are mega and bytes.
_CASED_UNITS = ("mW", "mWh", "mHz", "mV", "mPa", "mJ", "Kb", "Mb", "Gb", "Tb")
_UNITS = {
    spelling: unit
    for unit, others in _SPELLINGS.items()
    for spelling in (unit, *others.split(", "))
}
_SCALE_WORD = re.compile(r"(?i)\b(thousand|million|billion|trillion)s?\b")
# "in millions", "USD million" and "(thousands)" say it of a table; "$3 million" of one number.
_DECLARED_WORD = re.compile(rf"(?<!\d )(?<!\d)(?<!\d\) ){_SCALE_WORD.pattern[4:]}", re.IGNORECASE)
_DECLARED_SHORT = re.compile(
    r"(?i)(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb)|\bin |\((?=(?:000|bn|mn)))[ '’]{0,2}"
    r"(000s?|k|m|mm|mn|mil|b|bn)\b|(?<![\d ])['’](000)|(百万|[千万亿])(?:元|美元)"
)
_SHORT_SCALES = {"0": 3, "k": 3, "m": 6, "b": 9, "千": 3, "万": 4, "百": 6, "亿": 8}


def normal_unit(words: str) -> str:
    """One spelling for a unit: "kilometres" is "km", and "wins" is "win"."""
    if words.strip() in _CASED_UNITS:
        return words.strip()
    words = words.casefold().strip()
    singular = re.sub(r"(?<=ss|sh|ch)es$|(?<=\w[^s])s$", "", words)
    return _UNITS.get(words) or _UNITS.get(singular) or singular


def is_known_unit(words: str) -> bool:
    return normal_unit(words.casefold()) in _SPELLINGS


class Scales:
    """The powers of ten that a number without a scale may stand for, as in "in millions"."""

    def __init__(self, record: Record) -> None:
        labels = [
            text
            for table in record.tables
            for text in (table.title or "", *table.header, *_label_cells(table.rows))
        ]
        around = "\n".join([*labels, record.context or ""])
        asked = _declared(record.question or "")
        self.declared = asked or _declared(around)
        self._mentioned = set() if asked else _powers(_SCALE_WORD, around)
        self._tables = record.tables

    def may_omit(self, value: Decimal, power: int) -> bool:
        """Whether "3" may stand for "3 million", as the text around the table has it."""
        return power in self._mentioned and not (self.declared and abs(value) in self._cell_values)

    @cached_property
    def _cell_values(self) -> set[Decimal]:
        cells = {cell for table in self._tables for row in table.rows for cell in row}
        return {abs(number.value) for cell in cells for *_, number in find_numbers(cell)}


def _label_cells(rows: list[list[str]]) -> list[str]:
    """Where a table names its scale: the first rows and the first column."""
    return [cell for row in rows[:3] for cell in row] + [row[0] for row in rows[3:] if row]


def _declared(text: str) -> set[int]:
    short = (match[match.lastindex or 0] for match in _DECLARED_SHORT.finditer(text))
    return _powers(_DECLARED_WORD, text) | {_SHORT_SCALES[each[0].lower()] for each in short}


def _powers(pattern: re.Pattern[str], text: str) -> set[int]:
    return {SCALES[word.lower()] for word in pattern.findall(text)}
