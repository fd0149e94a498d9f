"""What one cell's text says."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dre.judges.cells.tokens import Keys, is_number, number_key, phrase_keys
from dre.text.dates import MONTHS, Date, find_dates

_PART_BREAK = re.compile(r"[()\[\]\n;/]|\\n|, | [-–] ")
ASIDE = re.compile(r"\([^)]*\)|\[[^\]]*\]")
_DECIMAL_COMMA = re.compile(
    r"\D{0,3}([1-9]\d{0,2}(?:[. \u00a0\u202f']\d{3})+|\d+)(?: ?, ?(\d+))?\D{0,4}"
)
_BLANKS = {
    phrase_keys(text)[0] for text in ("", "none", "null", "nan", "n/a", "na", "no data", "unknown")
}


@dataclass(frozen=True, slots=True)
class Content:
    keys: Keys
    links: Keys
    parts: tuple[Keys, ...]  # "Lyon, France (2)" can be cited as "Lyon" or as "France"
    numbers: Keys
    dates: tuple[Date, ...]
    terms: frozenset[str]

    @property
    def is_blank(self) -> bool:
        return self.keys in _BLANKS or self.keys[0] == "none"

    @property
    def amount(self) -> float | None:
        """The size of a cell that is one number, perhaps with a unit."""
        is_amount = self.numbers and is_number(self.keys[0]) and not self.dates
        return float(self.numbers[0]) if is_amount and len(self.keys) <= 3 else None


@lru_cache(maxsize=20_000)
def content_of(text: str) -> Content:
    keys, links = phrase_keys(text)
    numbers = tuple(key for key in keys if is_number(key))
    if numbers and (local := _DECIMAL_COMMA.fullmatch(text)):
        whole = re.sub(r"\D", "", local[1])
        numbers = tuple(dict.fromkeys([*numbers, number_key(f"{whole}.{local[2] or 0}")]))
    written = find_dates(text) if numbers and len(keys) > 1 else []
    dates = tuple(date for found in written for date in found.readings)
    pieces = _PART_BREAK.split(text) if len(keys) > 1 and not dates else []
    parts = [phrase_keys(piece)[1] for piece in [*pieces, ASIDE.sub("", text)] if pieces[1:]]
    wordy = tuple(part for part in parts if part[1:] or (part and not is_number(part[0])))
    terms = frozenset([*keys, *numbers, *(MONTHS[date.month - 1] for date in dates)])
    return Content(keys, links, wordy, numbers, dates, terms)
