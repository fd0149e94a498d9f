"""The one date parser."""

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
# In German, French, Spanish, Portuguese, Italian, Dutch, Polish and Russian.
_OTHER_MONTHS = """
    januar jänner janvier janv enero ene janeiro gennaio januari styczeń stycznia январь января
    februar février févr febrero fevereiro febbraio februari luty lutego февраль февраля
    märz mrz mars marzo março maart marzec marca март марта
    avril avr abril abr aprile kwiecień kwietnia апрель апреля
    mai mayo maio maggio mei maj maja май мая
    juni juin junio junho giugno czerwiec czerwca июнь июня
    juli juillet juil julio julho luglio lipiec lipca июль июля
    août agosto augustus sierpień sierpnia август августа
    septembre septiembre setembro settembre wrzesień września сентябрь сентября
    oktober okt octobre octubre outubro ottobre październik października октябрь октября
    novembre noviembre novembro listopad listopada ноябрь ноября
    dezember dez décembre déc diciembre dic dezembro dicembre grudzień grudnia декабрь декабря
"""
MONTH_NAMES = MONTH_NUMBERS | {
    name: number
    for number, names in enumerate(_OTHER_MONTHS.strip().splitlines(), 1)
    for name in names.split()
}

_WORD = re.compile(r"[^\W\d_]{3,}")
_YEAR = r"(?P<year>[12]\d{3})\b"
_DAY_BEFORE = re.compile(
    r"(?<![\d.,])\b(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|\.(?= ))?(?: of | de |[ -])\Z", re.IGNORECASE
)
_YEAR_AFTER = re.compile(rf"\.?(?: ?, ?|[ -]| of | de ){_YEAR}")
_DAY_AFTER = re.compile(
    r"\.? (?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?![.:,]\d{1,3}\b| ?%)"
    rf"(?:(?: ?, ?| | of ){_YEAR})?",
    re.IGNORECASE,
)
_NUMERIC = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<year>[12]\d{3})(?P<by> ?- ?|[/.])"
        r"(?P<month>[01]?\d)(?P=by)(?P<day>[0-3]?\d)(?!\d)",
        rf"(?<!\d)(?P<either>[0-3]?\d)(?P<by> ?[/.] ?|-)(?P<or>[0-3]?\d)(?P=by){_YEAR}",
        r"(?:(?P<year>\d{4})[年년] ?)?(?<!\d)(?P<month>[01]?\d)[月월]"
        r"(?: ?(?P<day>[0-3]?\d)[日号일])?",
    )
]
# A cheap test for whether a text is worth scanning with the patterns above.
_NUMERIC_HINT = re.compile(r"\d(?: ?[-/.] ?\d\d? ?[-/.] ?\d|[月월])")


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
    """The dates in a text, in order. A month's name alone is not one."""
    found: list[WrittenDate] = []
    taken: set[int] = set()
    for start, end, parts in _candidates(text):
        if taken.isdisjoint(range(start, end)) and (readings := tuple(_readings(parts))):
            taken.update(range(start, end))
            found.append(WrittenDate(start, end, readings))
    return sorted(found)


def parse_date(text: str) -> Date | None:
    """The date, if the whole text is one and can be read in only one way."""
    text = text.strip()
    match find_dates(text) if len(text) < 40 else []:
        case [WrittenDate(0, end, (date,))] if end == len(text):
            return date
    return None


def _candidates(text: str) -> Iterator[tuple[int, int, dict[str, str | None]]]:
    for pattern in _NUMERIC if _NUMERIC_HINT.search(text) else ():
        yield from ((*match.span(), match.groupdict()) for match in pattern.finditer(text))
    if MONTH_NAMES.keys().isdisjoint(_WORD.findall(text.lower())):
        return
    for word in _WORD.finditer(text):
        if (name := word[0].lower()) not in MONTH_NAMES:
            continue
        start, end = word.span()
        month: dict[str, str | None] = {"month": name}
        before = _DAY_BEFORE.search(text, max(0, start - 10), start)
        if before and "." in before[0] and text[before.start() - 1 : before.start()] in "\n":
            before = None  # "3. May" opens an item of a list
        year = _YEAR_AFTER.match(text, end)
        if before and year:
            yield before.start(), year.end(), month | before.groupdict() | year.groupdict()
        if after := _DAY_AFTER.match(text, end):
            yield start, after.end(), month | after.groupdict()
        if before:
            yield before.start(), end, month | before.groupdict()
        if year:
            yield start, year.end(), month | year.groupdict()


def _readings(parts: dict[str, str | None]) -> Iterator[Date]:
    year = int(parts.get("year") or 0) or None
    if first := parts.get("either"):
        second = parts["or"] or ""
        orders = dict.fromkeys([(int(first), int(second)), (int(second), int(first))])
        yield from (Date(year, m, d) for m, d in orders if 1 <= m <= 12 and 1 <= d <= 31)
        return
    name = parts["month"] or ""
    month = int(name) if name.isdigit() else MONTH_NAMES[name]
    day = int(written) if (written := parts.get("day")) else None
    if 1 <= month <= 12 and (day is None or 1 <= day <= 31):
        yield Date(year, month, day)
