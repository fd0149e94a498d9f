"""An index of the tables, from every spelling of a value or label to the cells that hold it."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from dre.grounding.lexicon import BLANK, PHRASES, STOP_WORDS, month_concept, stem
from dre.grounding.units import stated_scale, states_currency, states_percent
from dre.tables import Table
from dre.text.dates import Date
from dre.text.numbers import Number, is_year
from dre.text.tokens import DATE, FIGURE, MARK, TIME, WORD, Token, tokenize, words

# From an entry's number to how well it fits, 0 to 1.
Matches = dict[int, float]

SEPARATORS = frozenset(",;:()[]")
_TOTALS = words(
    "total totals overall sum subtotal average all consolidated world "
    "ensemble gesamt summe totale итого"
)
_ISO_MONTH = re.compile(r"([12]\d{3})-(0[1-9]|1[0-2])")
_NEGATIVE = re.compile(r"[^\w(]*[-−(]")
_MAX_TOKENS = 60  # of one cell are indexed
_ASIDE = 0.3  # the weight of words in brackets
_SYNONYM = 0.7
_NOTE_CHARACTERS = 300  # a context this short is a note on the table, and may state its scale


class Place(NamedTuple):
    """A cell, as findings name it."""

    table: int
    row: int
    column: int


@dataclass(slots=True)
class Entry:
    """One distinct text of the tables: a value with all its cells, or a header or title."""

    text: str
    tokens: tuple[Token, ...]  # without punctuation
    is_label: bool = False
    scale: int = 0  # stated by the cell, its labels or the title
    is_scale_local: bool = False  # stated closer than the title, which may not cover every column
    is_percent: bool = False
    number: Number | None = None  # if the cell is one number, perhaps with a unit
    value: float = math.nan  # of that number, with its sign
    dates: tuple[Date, ...] = ()
    rows: list[int] = field(default_factory=list)  # with `columns`, one for each cell
    columns: list[int] = field(default_factory=list)
    shares: dict[str, float] = field(default_factory=dict)  # each key's part of the text


class Index:
    """Rows and columns are numbered straight through all the tables; `place` undoes that."""

    def __init__(self, tables: Sequence[Table], context: str = "") -> None:
        self.tables = tuple(tables)
        self.first_rows = [0, *accumulate(len(table.rows) for table in tables)]
        self.first_columns = [0, *accumulate(len(table.header) for table in tables)]
        self.entries: list[Entry] = []
        self.grid: list[list[int]] = []  # each row's entries
        self.headers: list[int] = []  # each column's entry
        self.titles: dict[int, int] = {}  # from a title's entry to its table, if there are several
        self.words: dict[str, Matches] = defaultdict(dict)
        self.concepts: dict[str, Matches] = defaultdict(dict)
        self.pairs: dict[tuple[str, str, bool], set[int]] = defaultdict(set)
        self.dates: dict[tuple[int, int | None], list[int]] = defaultdict(list)
        for number, table in enumerate(tables):
            self._add_table(number, table, context)
        numbers = [entry.number for entry in self.entries if entry.number]
        self.has_decimal_comma = any(
            entry.number and re.search(r"\d,\d\d?(?!\d)", entry.text) for entry in self.entries
        )
        self.has_decimal_point = not self.has_decimal_comma and any(
            number.places > 0 and not number.separator for number in numbers
        )
        # Such as "3.085", which a text in German may give as "3,085 Mio."
        self.has_open_points = not self.has_decimal_point and any(
            number.separator == "." for number in numbers
        )
        frequency = Counter(key for e in self.entries for key in {t.key for t in e.tokens})
        for number, entry in enumerate(self.entries):
            self._add_spellings(number, entry, frequency)

    @property
    def height(self) -> int:
        return self.first_rows[-1]

    @property
    def width(self) -> int:
        return self.first_columns[-1]

    def table_of(self, row: int) -> int:
        return bisect_right(self.first_rows, row) - 1

    def table_of_column(self, column: int) -> int:
        return bisect_right(self.first_columns, column) - 1

    def rows_of(self, table: int) -> range:
        return range(*self.first_rows[table : table + 2])

    def columns_of(self, table: int) -> range:
        return range(*self.first_columns[table : table + 2])

    def place(self, row: int, column: int) -> Place:
        table = self.table_of(row)
        return Place(table, row - self.first_rows[table], column - self.first_columns[table])

    def number_at(self, row: int, column: int) -> int:
        """The number of a cell's entry."""
        return self.grid[row][column - self.first_columns[self.table_of(row)]]

    def entry_at(self, row: int, column: int) -> Entry:
        return self.entries[self.number_at(row, column)]

    def column_name(self, column: int) -> str:
        table = self.table_of_column(column)
        return self.tables[table].column_name(column - self.first_columns[table])

    def row_name(self, row: int, beside: int = -1) -> str:
        """What a person would call a row, without using the column `beside`."""
        table = self.table_of(row)
        named = (self.entry_at(row, c).text for c in self.key_columns[table] if c != beside)
        name = ", ".join(" ".join(text.split()) for text in named if text.strip())
        return name or f"row {row - self.first_rows[table] + 1}"

    def is_total(self, row: int) -> bool:
        first = [self.entries[entry] for entry in self.grid[row][:2]]
        return any(
            (entry.tokens and entry.tokens[0].key in _TOTALS) or entry.text.endswith(("计", "計"))
            for entry in first
        )

    @cached_property
    def key_columns(self) -> list[list[int]]:
        """For each table, the one or two columns that name its rows."""
        return [self._key_columns(table) for table in range(len(self.tables))]

    @cached_property
    def values(self) -> list[np.ndarray]:
        """For each table, its numbers by row and column; NaN where a cell is none."""
        values = np.array([entry.value for entry in self.entries])
        return [
            values[np.array(self.grid[rows.start : rows.stop], dtype=int)].reshape(
                len(rows), len(table.header)
            )
            for table, rows in zip(
                self.tables, map(self.rows_of, range(len(self.tables))), strict=True
            )
        ]

    def _key_columns(self, table: int) -> list[int]:
        rows = self.rows_of(table)
        columns = list(zip(*self.grid[rows.start : rows.stop][:1000], strict=True))
        naming = [
            number
            for number, column in enumerate(columns)
            if 2 * sum(_names(self.entries[entry]) for entry in column) > len(column)
        ]
        chosen = naming[:1] or list(range(len(columns)))[:1]
        if chosen and len(set(columns[chosen[0]])) < 0.8 * len(columns[0]):
            chosen += naming[1:2]
        return [self.first_columns[table] + number for number in chosen]

    def _add_table(self, number: int, table: Table, context: str) -> None:
        columns, title = self.columns_of(number), table.title or ""
        for column, header in zip(columns, table.header, strict=True):
            self.headers.append(len(self.entries))
            self._new_entry(header, is_label=True).columns.append(column)
        if title and columns and len(self.tables) > 1:
            self.titles[len(self.entries)] = number
            self._new_entry(title, is_label=True).columns.extend(columns)
        notes = [title, *table.header[:1], context if len(context) <= _NOTE_CHARACTERS else ""]
        table_scale = next(filter(None, map(stated_scale, notes)), 0)
        units = [(_column_scale(each, table_scale), states_percent(each)) for each in table.header]
        known: dict[tuple[str, int | None, bool], int] = {}
        for row, cells in enumerate(table.rows, self.first_rows[number]):
            label = cells[0][:80] if cells else ""
            row_scale = 0 if any(map(str.isdigit, label)) else stated_scale(label)
            row_percent = states_percent(label) and not label[:1].isdigit()
            line = []
            for column, text, (scale, percent) in zip(columns, cells, units, strict=True):
                key = (text, row_scale or scale, row_percent or percent)
                if (found := known.get(key)) is None:
                    found = known[key] = len(self.entries)
                    _set_unit(self._new_entry(text), *key[1:], table_scale)
                self.entries[found].rows.append(row)
                self.entries[found].columns.append(column)
                line.append(found)
            self.grid.append(line)

    def _new_entry(self, text: str, *, is_label: bool = False) -> Entry:
        _, tokens, number, dates = _read_cell(text)
        self.entries.append(Entry(text, tokens, is_label, number=number, dates=dates))
        return self.entries[-1]

    def _add_spellings(self, number: int, entry: Entry, frequency: Counter[str]) -> None:
        if entry.number:
            flips = self.has_decimal_comma and entry.number.separator
            value = float(entry.number.other_reading if flips else entry.number.value)
            entry.value = -abs(value) if _NEGATIVE.match(entry.text) else value
            if len(entry.tokens) == 1:
                entry.shares = {entry.tokens[0].key: 1}
                return
        if not entry.tokens and not entry.is_label:
            self.concepts[BLANK][number] = _SYNONYM
        self._add_words(number, entry, frequency)
        keys = tuple(token.key for token in entry.tokens)
        for at, key in enumerate(keys[:12]):
            for phrase, concept in PHRASES.get(key, ()):
                if keys[at : at + len(phrase)] == phrase:
                    share = sum(entry.shares.get(each, 0) for each in phrase)
                    self.concepts[concept][number] = _SYNONYM * min(share, 1)
        initials = "".join(key[0] for key in keys if key not in STOP_WORDS)
        if 1 < len(initials) < 5 and initials.isalpha() and initials.isascii():
            self.words[initials].setdefault(number, 0.5)
        for date in entry.dates:
            self.dates[date.month, date.day].append(number)
            share = entry.shares.get(keys[0], 1) if len(keys) < 3 else 0.5
            self.concepts[month_concept(date.month)][number] = share * (0.5 if date.day else 0.7)
            # "Three months ended September 30" is the third quarter, and "nine months" is not.
            if "month" not in keys or "3" in keys:
                self.words[f"@q{(date.month + 2) // 3}"][number] = 0.7 if "month" in keys else 0.4

    def _add_words(self, number: int, entry: Entry, frequency: Counter[str]) -> None:
        weights: dict[str, float] = {}
        previous, second, is_apart, depth = "", "", False, 0
        has_content = any(token.key not in STOP_WORDS for token in entry.tokens)
        for token in _read_cell(entry.text)[0]:
            if token.kind == MARK:
                depth += (token.key == "(") - (token.key == ")")
                is_apart |= token.key in SEPARATORS or token.key == "."
                continue
            if has_content and token.key in STOP_WORDS and len(token.key) > 1:
                continue
            weight = (_ASIDE if depth > 0 else 1) / (1 + math.log(frequency[token.key]) / 2)
            weights[token.key] = weight
            if previous:
                for gap in {False, is_apart}:
                    self.pairs[previous, stem(token.key), gap].add(number)
            if second and token.kind == WORD and len(entry.tokens) < 9:
                self.pairs[second, stem(token.key), False].add(number)  # a word may be left out
            previous, second, is_apart = stem(token.key), previous, False
        total = sum(weights.values())
        entry.shares = {key: weight / total for key, weight in weights.items()}
        for token in entry.tokens:
            if token.kind in (WORD, TIME) and token.key in weights:
                self.words[token.key][number] = entry.shares[token.key]


def _names(entry: Entry) -> bool:
    return bool(entry.tokens) and (entry.number is None or is_year(entry.number))


def _column_scale(header: str, table_scale: int) -> int | None:
    """A header that gives a currency and no scale, as "Budget (€)" does, states whole units."""
    return stated_scale(header) or (0 if states_currency(header) and not table_scale else None)


def _set_unit(entry: Entry, scale: int | None, is_percent: bool, table_scale: int) -> None:
    if not entry.number:
        return
    entry.is_percent = entry.number.is_percent or (is_percent and not entry.number.currency)
    if not entry.is_percent:
        entry.scale = entry.number.scale or scale or table_scale
        entry.is_scale_local = bool(entry.number.scale) or scale is not None


@lru_cache(maxsize=50_000)
def _read_cell(
    text: str,
) -> tuple[tuple[Token, ...], tuple[Token, ...], Number | None, tuple[Date, ...]]:
    """All the tokens; those that are no punctuation; the number that the cell is; its dates."""
    if month := _ISO_MONTH.fullmatch(text):
        date = Date(int(month[1]), int(month[2]), None)
        tokens = tuple(tokenize(text))
        return tokens, tokens[::2], None, (date,)
    tokens = tuple(tokenize(text[: 20 * _MAX_TOKENS])[:_MAX_TOKENS])
    content = tuple(token for token in tokens if token.kind != MARK)
    dates = tuple(date for token in content if token.kind == DATE for date in token.dates)
    figures = [token for token in content if token.kind == FIGURE]
    leads = bool(figures) and content[0] is figures[0] and not text[figures[0].start].isalpha()
    # Filings write a negative number twice, as in "-36 ( 36 )".
    is_one = (len({token.key for token in figures}) == 1 or "±" in text) and len(content) <= 3
    return tokens, content, figures[0].number if leads and is_one else None, dates
