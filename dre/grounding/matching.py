"""Candidates, by code: the entries that a written word, number or date could be."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from dre.grounding.index import Entry, Index, Matches
from dre.grounding.lexicon import PHRASES, STOP_WORDS, month_concept, stem
from dre.text.dates import Date
from dre.text.numbers import Number, is_year, read_number

MAX_MATCHES = 64  # for one mention, so that time does not grow with the table
MAX_REMEMBERED = 20_000
_MAX_ROUNDING = 0.06  # of the value, where trailing zeros may stand for rounding
_UNSTATED_SCALES = (3, 4, 6, 8, 9)
_MISSCALED = 0.5


class NumberMatches(NamedTuple):
    matches: Matches
    misscaled: frozenset[int]  # those with the same digits, but in a scale that the table denies


class Matcher:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._words: dict[str, Matches] = {}
        self._numbers: dict[tuple[Number, int], NumberMatches] = {}
        self.openers = {first for first, _, _ in index.pairs}
        self._stems: dict[str, list[str]] = defaultdict(list)
        self._parts: dict[str, list[str]] = defaultdict(list)
        for key in index.words:
            if key.isalpha() and key not in STOP_WORDS:
                self._stems[stem(key)].append(key)
                ends = (key[start:] for start in range(3, len(key) - 4)) if len(key) > 9 else ()
                for part in {key[:3], key[:4], key[:5], key[:6], *ends}:
                    self._parts[part].append(key)

    def word(self, key: str) -> Matches:
        """By the word itself, an inflection, a short form, a part of a compound or a synonym."""
        if (found := self._words.get(key)) is None:
            if len(self._words) > MAX_REMEMBERED:
                self._words.clear()
            found = self._words[key] = self._match_word(key)
        return found

    def number(self, number: Number) -> NumberMatches:
        """Allowing for rounding, scale, percentages and locale. The sign is not compared."""
        key = (number, number.places)
        if (found := self._numbers.get(key)) is None:
            if len(self._numbers) > MAX_REMEMBERED:
                self._numbers.clear()
            found = self._numbers[key] = self._match_number(number)
        return found

    def date(self, readings: tuple[Date, ...]) -> Matches:
        index, found = self.index, dict[int, float]()
        for date in readings:
            years = self.number(read_number(str(date.year))).matches if date.year else {}
            for day in {date.day, None} if date.day else (None, *range(1, 32)):
                for number in index.dates.get((date.month, day), ()):
                    if quality := _date_quality(date, index.entries[number], number in years):
                        found[number] = quality
            # A table may give the month, the day or the year alone.
            months = index.concepts.get(month_concept(date.month), {})
            days = self.number(read_number(str(date.day))).matches if date.day and not found else {}
            for part, weight in ((months, 1), (years, 0.5), (days, 0.3)):
                for number, quality in part.items():
                    if not index.entries[number].dates:
                        found[number] = min(found.get(number, 0) + weight * quality, 1)
        return best_of(found)

    def time(self, key: str) -> Matches:
        hour, _, minutes = key.partition(":")
        found = dict(self.index.words.get(key, {}))
        for other in (f"{(int(hour) + 12) % 24}:{minutes}", f"{key}:00"):
            merge(found, self.index.words.get(other, {}), 0.6)
        if minutes == "00":
            merge(found, self.number(read_number(hour)).matches, 0.3)
        return best_of(found)

    def some_of(self, entries: set[int]) -> list[int]:
        """A bounded number of them."""
        return list(islice(entries, 4 * MAX_MATCHES))

    def _match_word(self, key: str) -> Matches:
        index = self.index
        found = dict(index.words.get(key, {}))
        if key in STOP_WORDS or len(key) == 1:
            return best_of({number: share for number, share in found.items() if share > 0.49})
        for phrase, concept in PHRASES.get(key, ()):
            if len(phrase) == 1:
                merge(found, index.concepts.get(concept, {}), 1)
        for other in self._stems.get(stem(key), ())[:8]:
            shared = Prefix.normalized_similarity(key, other)
            merge(found, index.words[other], 0.3 + 0.6 * shared)
        if not found and key.isalpha():
            ends = [key[start:] for start in range(3, len(key) - 4)] if len(key) > 9 else []
            for other in (*self._parts.get(key, ())[:8], *ends):
                merge(found, index.words.get(other, {}), 0.45)
            for short in (key[:3], key[:4]):
                labels = index.words.get(short, {}).items() if short not in STOP_WORDS else ()
                merge(found, {n: s for n, s in labels if index.entries[n].is_label}, 0.4)
        return best_of(found)

    @cached_property
    def _sorted(self) -> tuple[list[float], list[tuple[int, float]]]:
        """Every number of the tables by size, with its entry and its share of that."""
        index, found = self.index, []
        for number, entry in enumerate(index.entries):
            for token in entry.tokens:
                if written := token.number:
                    is_whole = entry.number and not entry.is_label
                    share = 1 if is_whole else max(entry.shares.get(token.key, 0), 0.25)
                    found += [(value, number, share) for value, _ in self._readings(written, True)]
                found += [(date.year, number, 0.4) for date in token.dates[:1] if date.year]
        found.sort()
        return [each[0] for each in found], [each[1:] for each in found]

    def _readings(self, number: Number, is_cell: bool) -> list[tuple[float, int]]:
        """Its sizes, each with its decimal places. "1.234" has two, unless the table settles it."""
        first = (abs(float(number.value)), number.places)
        other = (abs(float(number.other_reading)), 3 - number.places)
        if number.separator and self.index.has_decimal_comma:
            return [other] if is_cell else [other, first]
        is_open = number.separator == "." and not (is_cell and self.index.has_decimal_point)
        is_open |= number.separator == "," and (number.is_percent or self.index.has_open_points)
        return [first, other] if is_open else [first]

    def _match_number(self, number: Number) -> NumberMatches:
        values, owners = self._sorted
        found: Matches = {}
        misscaled = set()
        for value, places in self._readings(number, False):
            digits = significant_digits(value, places)
            half = 0.5 * 10.0**-places
            zeros = len(f"{value:.0f}") - digits if places <= 0 and value >= 20 else 0
            reach = max(2 * half, min(0.5 * 10.0**zeros, _MAX_ROUNDING * value))
            if is_year(number) or number.is_ordinal:
                reach = 0
            for shift in _shifts(number, digits) if reach else (0,):
                factor = 10.0**shift
                start = bisect_left(values, (value - reach) * factor * (1 - 1e-12))
                end = bisect_right(values, (value + reach) * factor * (1 + 1e-12), start)
                if end - start > MAX_MATCHES:
                    start = max(start, bisect_left(values, value * factor) - MAX_MATCHES // 2)
                for at in range(start, min(end, start + MAX_MATCHES)):
                    owner, share = owners[at]
                    entry = self.index.entries[owner]
                    quality = _closeness(value, values[at] / factor, half, zeros, digits)
                    if not quality or (entry.is_label and (shift or quality < 1)):
                        continue
                    fit = _unit_fit(number, shift, entry)
                    if (
                        not fit
                        and (digits > 1 or (quality == 1 and not shift))
                        and owner not in found
                        and entry.number
                    ):
                        misscaled.add(owner)
                        found[owner] = quality * _MISSCALED
                    elif fit and (
                        owner in misscaled or quality * fit * share > found.get(owner, 0)
                    ):
                        misscaled.discard(owner)
                        found[owner] = quality * fit * share
        self._add_times_and_days(number, found)
        return NumberMatches(best_of(found), frozenset(misscaled))

    def _add_times_and_days(self, number: Number, found: Matches) -> None:
        """For "at 9", "18.30" and "on the 13th"."""
        if not 0 < number.value < 32 or number.is_percent or number.currency or number.scale:
            return
        whole, index = int(number.value), self.index
        if number.is_ordinal:
            dated = (e for month in range(1, 13) for e in index.dates.get((month, whole), ()))
            merge(found, dict.fromkeys(islice(dated, MAX_MATCHES), 0.6), 1)
        elif number.places in (0, 2):
            minutes = f"{number.value % 1 * 100:02.0f}"
            for hour in (whole, whole + 12):
                merge(
                    found, index.words.get(f"{hour}:{minutes}", {}), 0.8 if number.places else 0.4
                )


def significant_digits(value: float, places: int) -> int:
    digits = f"{value:.{max(places, 0)}f}".replace(".", "").lstrip("0")
    return max(len(digits if places > 0 else digits.rstrip("0")), 1)


def merge(found: Matches, more: Matches, weight: float) -> None:
    for number, quality in more.items():
        if quality * weight > found.get(number, 0):
            found[number] = quality * weight


def best_of(found: Matches) -> Matches:
    if len(found) <= MAX_MATCHES:
        return found
    return dict(sorted(found.items(), key=lambda item: -item[1])[:MAX_MATCHES])


def _shifts(number: Number, digits: int) -> set[int]:
    """The powers of ten by which a cell's digits may differ from those written."""
    if number.is_percent:
        return {0, -2}
    if number.scale:
        return {number.scale - cell for cell in (0, *_UNSTATED_SCALES)} | {0, 3, 6, 9}
    return (
        {0, 2, 3, 6, -3, -6}
        if digits > 1 and (number.places > 0 or digits > 2)
        else {0, 3, -3} | ({2, -2} if digits > 1 else set())
    )


def _closeness(written: float, cell: float, half: float, zeros: int, digits: int) -> float:
    error = abs(written - cell)
    if error <= 1e-9 * written:
        return 1
    if error <= half * (1 + 1e-9):
        return 0.9 if digits > 2 else 0.6 if digits == 2 else 0.3
    if zeros:
        return 0.5 if digits > 1 else 0.3
    return (
        0.3 if 0 < cell - written < 2 * half * (1 - 1e-9) and digits > 1 else 0
    )  # cut, not rounded


def _unit_fit(number: Number, shift: int, entry: Entry) -> float:
    """How well the units agree, if the cell's digits are the written ones times 10 ** shift."""
    if number.is_percent:
        is_fraction = shift and not (entry.number and entry.number.is_percent)
        return 1 if is_fraction or (entry.is_percent and not shift) else 0 if shift else 0.6
    implied = number.scale - shift  # the scale that the cell would have to be in
    if not number.scale:
        if not shift:
            return 0.8 if entry.is_percent else 1
        if abs(shift) == 2:  # a share, or cents
            return 0.7 if entry.is_percent and shift > 0 else 0.1
        return 0.9 if implied == entry.scale else 0.3  # units such as GWh are not read
    if entry.is_percent:
        return 0.1
    if entry.scale or entry.is_scale_local:
        is_uncovered = not (implied or entry.is_scale_local or number.currency)
        return 1 if implied == entry.scale else 0.7 if is_uncovered else 0
    return 1 if not implied else 0.7 if implied in _UNSTATED_SCALES else 0


def _date_quality(date: Date, entry: Entry, has_year: bool) -> float:
    fitting = next((each for each in entry.dates if each.fits(date)), None)
    if fitting is None:
        return 0
    quality = 1 if (fitting.day is None) == (date.day is None) else 0.6
    if date.year and not fitting.year and not has_year:
        if any(token.number and is_year(token.number) for token in entry.tokens):
            return 0  # "September 30 / 2024" is of another year
        quality *= 0.6
    return quality if len(entry.tokens) < 4 else 0.7 * quality
