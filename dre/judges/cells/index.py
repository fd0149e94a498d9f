"""Step 1: index the table, so that any spelling of a value leads to its cells."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile

from dre.judges.cells import cues
from dre.judges.cells.tokens import Keys, is_number, is_year, number_key, phrase_keys
from dre.tables import Table
from dre.values.dates import MONTHS, Date, find_dates

Rows = frozenset[int]
Places = dict[int, Rows]  # by column

_PART_BREAK = re.compile(r"[()\[\]\n;/]|\\n|, | [-–] ")
_ASIDE = re.compile(r"\([^)]*\)|\[[^\]]*\]")
_DECIMAL_COMMA = re.compile(
    r"\D{0,3}([1-9]\d{0,2}(?:[. \u00a0\u202f']\d{3})+|\d+)(?:,(\d+))?\D{0,4}"
)
_TOTAL_ROW = re.compile(
    r"(?i)\W*(?:(?:grand |sub ?-?|career )?totals?\b|overall|average|合计|总计)"
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)(?= ?$| ?[(,])")
_LONGEST_PHRASE = 40
_MOST_SUBHEADERS = 4


@dataclass(slots=True)
class Phrase:
    """A node in the tree of the table's phrases, one token an edge."""

    following: dict[str, "Phrase"] = field(default_factory=dict)
    is_value: bool = False
    columns: frozenset[int] = frozenset()  # whose full name this is
    hinted: frozenset[int] = frozenset()  # whose name holds this


@dataclass(frozen=True, slots=True)
class Content:
    """What one cell's text says."""

    keys: Keys
    links: Keys
    parts: tuple[Keys, ...]  # "Lyon, France (2)" can be cited as "Lyon" or as "France"
    numbers: Keys
    dates: tuple[Date, ...]
    terms: frozenset[str]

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
    parts = [phrase_keys(piece)[1] for piece in [*pieces, _ASIDE.sub("", text)] if pieces[1:]]
    wordy = tuple(part for part in parts if part[1:] or (part and not is_number(part[0])))
    terms = frozenset([*keys, *numbers, *(MONTHS[date.month - 1] for date in dates)])
    return Content(keys, links, wordy, numbers, dates, terms)


@dataclass(slots=True)
class _Entry:
    """One distinct text in one column."""

    column: int
    content: Content
    rows: list[int]


@dataclass(frozen=True, slots=True)
class Located:
    """Where a value stands: in any part of a cell, and as a cell's whole text."""

    places: Places
    whole: Places


class TableIndex:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.phrases = Phrase()
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self.terms = self._entries.keys()
        self._located: dict[object, Located] = {}

        subheaders = _count_subheaders(table)
        self.rows = frozenset(range(subheaders, len(table.rows)))
        self.totals = frozenset(
            row for row in self.rows if any(map(_TOTAL_ROW.match, table.rows[row][:2]))
        )
        self.measures: set[int] = set()  # columns of amounts, as against names, years or ranks
        self.numeric: set[int] = set()
        self.counters: set[int] = set()  # columns that number the rows
        self.dated: set[int] = set()
        self.ordinals: set[str] = set()  # cells like "4th", which are no passing count
        for column, name in enumerate(table.header):
            for label in [name, *(row[column] for row in table.rows[:subheaders])]:
                self._add_header(column, label)
            self._add_column(column, subheaders)

    def content(self, row: int, column: int) -> Content:
        return content_of(self.table.rows[row][column])

    def is_section(self, row: int) -> bool:
        """Whether the row is a heading for those below it, with nothing of its own."""
        return not any(cell.strip() for cell in self.table.rows[row][1:])

    def column_name(self, column: int) -> str:
        levels = [self.table.header, *self.table.rows[: min(self.rows, default=0)]]
        name = " ".join(" ".join(level[column] for level in levels).split())
        return name or self.table.column_name(column)

    def locate(self, keys: Keys) -> Located:
        """The cells that hold these tokens, in this order."""
        if keys not in self._located:
            entries = min((self._entries.get(key, []) for key in keys), key=len)
            if len(keys) > 1:
                entries = [entry for entry in entries if _in_order(keys, entry.content.keys)]
            whole = (entry for entry in entries if _is_whole(keys, entry.content))
            self._located[keys] = Located(_places(entries), _places(whole))
        return self._located[keys]

    def locate_date(self, readings: tuple[Date, ...]) -> Located:
        if readings not in self._located:
            places = _places(
                entry
                for date in readings
                for entry in self._entries.get(MONTHS[date.month - 1], [])
                if _has_date(entry.content, date)
            )
            self._located[readings] = Located(places, places)
        return self._located[readings]

    def _add_column(self, column: int, first_row: int) -> None:
        rows_by_text: dict[str, list[int]] = defaultdict(list)
        for row in range(first_row, len(self.table.rows)):
            rows_by_text[self.table.rows[row][column]].append(row)
        contents = []
        for text, rows in rows_by_text.items():
            content = content_of(text)
            if not content.keys:
                continue
            contents.append(content)
            if ordinal := _ORDINAL.match(text):
                self.ordinals.add(ordinal[0])
            entry = _Entry(column, content, rows)
            for term in content.terms:
                self._entries[term].append(entry)
            if not content.dates and (content.keys[1:] or not content.numbers):
                for links in (content.links, *content.parts):
                    self._node(links).is_value = True
        self._classify(column, contents)

    def _classify(self, column: int, contents: list[Content]) -> None:
        amounts = [content for content in contents if content.amount is not None]
        if sum(bool(content.dates) for content in contents) * 2 > len(contents):
            self.dated.add(column)
        elif amounts and len(amounts) * 2 >= len(contents):
            self.numeric.add(column)
            values = [content.amount or 0 for content in amounts]
            steps = sum(b - a == 1 for a, b in pairwise(values))
            counts_rows = len(values) > 3 and steps >= 0.8 * (len(self.rows) - 1)
            are_years = all(is_year(content.numbers[0]) for content in amounts)
            if counts_rows and not are_years:
                self.counters.add(column)
            elif column > 0 and not are_years:
                self.measures.add(column)

    def _add_header(self, column: int, label: str) -> None:
        for spelling in {label, _ASIDE.sub("", label), *label.split(" / ")}:
            if links := phrase_keys(spelling)[1]:
                self._node(links).columns |= {column}
                self._node(tuple(cues.ABBREVIATIONS.get(k, k) for k in links)).columns |= {column}
        keys = phrase_keys(label)[0][:12]
        for start, key in enumerate(keys):
            if key in cues.COMMON or (len(key) < 3 and key.isascii()):
                continue
            for end in range(start + 1, len(keys) + 1):
                if keys[end - 1] not in cues.COMMON:
                    self._node(keys[start:end]).hinted |= {column}

    def _node(self, links: Keys) -> Phrase:
        node = self.phrases
        for link in links[:_LONGEST_PHRASE]:
            node = node.following.get(link) or node.following.setdefault(link, Phrase())
        return node


def _count_subheaders(table: Table) -> int:
    """Rows at the top that go on with the header, like the years over a balance sheet."""

    def holds_amounts(column: int) -> bool:
        below = [content_of(row[column]) for row in table.rows[1:50] if row[column].strip()]
        return 2 * sum(map(_is_amount, below)) >= max(len(below), 1)

    def is_subheader(row: list[str]) -> bool:
        if row[0].strip() and sum(a == b != "" for a, b in zip(row, table.header, strict=True)) > 1:
            return True
        labels = {c: content_of(cell) for c, cell in enumerate(row) if c and cell.strip()}
        if any(map(_is_amount, labels.values())):
            return False
        over_amounts = [label for column, label in labels.items() if holds_amounts(column)]
        has_years = any(is_year(key) for label in over_amounts for key in label.keys)
        return has_years or (bool(over_amounts) and not row[0].strip())

    return sum(1 for _ in takewhile(is_subheader, table.rows[:-1][:_MOST_SUBHEADERS]))


def _is_amount(content: Content) -> bool:
    return content.amount is not None and not is_year(content.numbers[0])


def _in_order(keys: Keys, cell: Keys) -> bool:
    remaining = iter(cell)
    return all(key in remaining for key in keys)


def _is_whole(keys: Keys, content: Content) -> bool:
    if keys == content.keys or keys in content.parts:
        return True
    return content.amount is not None and keys in (content.numbers[:1], content.numbers[-1:])


def _has_date(content: Content, date: Date) -> bool:
    if any(map(date.fits, content.dates)):
        return True
    # A range, like "3–7 May", names its first day apart from the month.
    is_same_year = date.year is None or str(date.year) in content.terms or not content.dates
    is_range = len(content.numbers) > sum(1 + bool(each.year) for each in content.dates)
    return is_range and is_same_year and str(date.day) in content.keys


def _places(entries: Iterable[_Entry]) -> Places:
    rows: dict[int, list[int]] = defaultdict(list)
    for entry in entries:
        rows[entry.column] += entry.rows
    return {column: frozenset(found) for column, found in rows.items()}
