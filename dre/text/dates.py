import re
from collections.abc import Iterator
from typing import NamedTuple

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(MONTHS, 1) for spelling in (name, name[:3])
}

_MONTH = rf"\b(?P<month>{'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?![.:,]\d{1,3}\b)"
_YEAR = r"(?P<year>[12]\d{3})\b"
_START = r"(?<![\d.])\b"
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_START}{_DAY}(?: of |[ -]){_MONTH}(?:(?: ?, ?|[ -]){_YEAR})",
        rf"{_MONTH} (?:the )?{_DAY}(?:(?: ?, ?| | of ){_YEAR})?",
        rf"{_START}{_DAY}(?: of |[ -]){_MONTH}",
        rf"{_MONTH}(?: ?, ?|[ -]| of ){_YEAR}",
    )
]
_NUMERIC = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<year>[12]\d{3})(?P<by> ?- ?|[/.])"
        r"(?P<month>[01]?\d)(?P=by)(?P<day>[0-3]?\d)(?!\d)",
        rf"(?<!\d)(?P<either>[0-3]?\d)(?P<by> ?[/.] ?|-)(?P<or>[0-3]?\d)(?P=by){_YEAR}",
        r"(?:(?P<year>\d{4})年)?(?P<month>[01]?\d)月(?:(?P<day>[0-3]?\d)[日号])?",
    )
]
# Cheap tests for whether a text is worth scanning with the patterns above.
_NAME_HINT = re.compile(rf"(?:{'|'.join(MONTH_NUMBERS)})\b")
_NUMERIC_HINT = re.compile(r"\d ?[-/.] ?\d\d? ?[-/.] ?\d|月")


class Date(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def fits(self, other: "Date") -> bool:
        """Whether the two can be the same day: no part that both give differs."""
        return all(a == b or None in (a, b) for a, b in zip(self, other, strict=True))


class WrittenDate(NamedTuple):
    start: int
    end: int
    readings: tuple[Date, ...]  # 01/02/2024 has two


def find_dates(text: str) -> list[WrittenDate]:
    patterns = _NUMERIC if _NUMERIC_HINT.search(text) else []
    if _NAME_HINT.search(text.lower()):
        patterns = patterns + _NAMED
    found: list[WrittenDate] = []
    taken: set[int] = set()
    for pattern in patterns:
        for match in pattern.finditer(text):
            span = range(*match.span())
            if taken.isdisjoint(span) and (readings := tuple(_readings(match.groupdict()))):
                taken.update(span)
                found.append(WrittenDate(*match.span(), readings))
    return sorted(found)


def parse_date(text: str) -> Date | None:
    """The date, if the whole text is one and can be read in only one way."""
    text = text.strip()
    match find_dates(text) if len(text) < 40 else []:
        case [WrittenDate(0, end, (date,))] if end == len(text):
            return date
    return None


def _readings(parts: dict[str, str | None]) -> Iterator[Date]:
    year = int(parts["year"] or 0) or None if "year" in parts else None
    if first := parts.get("either"):
        second = parts["or"] or ""
        orders = dict.fromkeys([(int(first), int(second)), (int(second), int(first))])
        yield from (Date(year, m, d) for m, d in orders if 1 <= m <= 12 and 1 <= d <= 31)
        return
    name = (parts["month"] or "").casefold()
    month = int(name) if name.isdigit() else MONTH_NUMBERS.get(name, 0)
    day = int(written) if (written := parts.get("day")) else None
    if 1 <= month <= 12 and (day is None or 1 <= day <= 31):
        yield Date(year, month, day)
