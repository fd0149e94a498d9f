"""A bounded part of the tables, as the arrays that the linker scores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from typing import Any

import numpy as np

from dre.grounding.index import Entry, Index, Matches
from dre.grounding.mentions import Mention
from dre.grounding.vectors import mean_vectors
from dre.text.numbers import is_year
from dre.text.tokens import TIME

MAX_ROWS = 64
MAX_COLUMNS = 40
_MAX_SELECTIVE = 300  # a value in more cells than this helps to choose no row
_MEANT_ROWS = 8  # tell what a column holds
ENTRY_FEATURES = 11

Votes = dict[int, float]


class View:
    """Some rows and columns. Those of different tables meet in no cell."""

    def __init__(self, index: Index, rows: Iterable[int], columns: Iterable[int]) -> None:
        self.index = index
        self.rows, self.columns = sorted(rows), sorted(columns)
        self.row_at = {row: at for at, row in enumerate(self.rows)}
        self.slots = {-1: 0}  # the entries in view, numbered from 1
        grid = []
        for row in self.rows:
            own, line = index.columns_of(index.table_of(row)), index.grid[row]
            entries = (line[c - own.start] if c in own else -1 for c in self.columns)
            grid.append([self.slots.setdefault(entry, len(self.slots)) for entry in entries])
        self.grid = np.array(grid, dtype=int).reshape(len(self.rows), len(self.columns))
        self.is_cell = self.grid > 0
        self.entries = [index.entries[entry] for entry in list(self.slots)[1:]]
        self.values = np.array([np.nan, *(entry.value for entry in self.entries)])[self.grid]
        self.column_at = {column: at for at, column in enumerate(self.columns)}

    def match(self, mentions: Sequence[Mention]) -> tuple[np.ndarray, np.ndarray]:
        """How well each mention fits each cell, and each column's label."""
        return self._spread([mention.matches for mention in mentions])

    def _spread(self, matches: Sequence[Matches]) -> tuple[np.ndarray, np.ndarray]:
        cells = np.zeros((len(matches), len(self.slots)), np.float32)
        labels = np.zeros((len(matches), len(self.columns)), np.float32)
        for at, found in enumerate(matches):
            for number, quality in found.items():
                if slot := self.slots.get(number):
                    cells[at, slot] = quality
                elif (entry := self.index.entries[number]).is_label:
                    for column in entry.columns:
                        if (place := self.column_at.get(column)) is not None:
                            labels[at, place] = max(labels[at, place], quality)
        return cells[:, self.grid], labels

    def relate(self, mentions: Sequence[Mention]) -> tuple[np.ndarray, np.ndarray]:
        """How near in meaning each mention is to a cell of each row, and to each column's label."""
        cells, labels = self._spread([mention.related for mention in mentions])
        return cells.max(2), labels

    def groups(self, row: int) -> list[np.ndarray]:
        """The rows that share a text with this one, for each column that has such; and the rest."""
        alike = (self.grid == self.grid[row]) & (self.kinds[row, :, 1] > 0)
        return [*alike.T[alike.sum(0) > 1][:4], np.arange(len(self.rows)) > row]

    @cached_property
    def is_total(self) -> np.ndarray:
        return np.array([self.index.is_total(row) for row in self.rows])

    @cached_property
    def is_key(self) -> np.ndarray:
        keys = {column for columns in self.index.key_columns for column in columns}
        return np.array([column in keys for column in self.columns])

    @cached_property
    def kinds(self) -> np.ndarray:
        """What each cell holds."""
        kinds = [[0] * ENTRY_FEATURES, *map(_entry_features, self.entries)]
        return np.array(kinds, np.float32).take(self.grid, 0)

    @cached_property
    def cell_features(self) -> np.ndarray:
        values = np.where(self.is_total[:, None] | self.is_key, np.nan, self.values)
        extremes = [
            values == extreme.reduce(values, axis, keepdims=True)
            for axis in (0, 1)
            for extreme in (np.fmax, np.fmin)
        ]
        return np.concatenate([self.kinds, np.stack(extremes, -1)], -1, dtype=np.float32)

    @cached_property
    def extremes(self) -> np.ndarray:
        """From a column to the rows that hold its largest number, and its smallest."""
        return self.cell_features[:, :, ENTRY_FEATURES : ENTRY_FEATURES + 2].T

    @cached_property
    def row_features(self) -> np.ndarray:
        firsts = self.index.first_rows
        newest = firsts[self.index.table_of(self.index.height - 1)]
        places = [[row in firsts, row + 1 in firsts, row >= newest] for row in self.rows]
        kinds = self.kinds.sum(1) / np.maximum(self.is_cell.sum(1), 1)[:, None]
        return np.column_stack([places, self.is_total, kinds]).astype(np.float32)

    @cached_property
    def column_features(self) -> np.ndarray:
        firsts, count = self.index.first_columns, np.maximum(self.is_cell.sum(0), 1)
        places = [[c in firsts, c - 1 in firsts, c + 1 in firsts] for c in self.columns]
        distinct = np.array([len(set(column)) for column in self.grid.T.tolist()]) / count
        periods = self._periods
        is_latest = periods == np.fmax.reduce(periods)
        kinds = self.kinds.sum(0) / count[:, None]
        parts: list[Any] = [places, self.is_key, distinct, ~np.isnan(periods), is_latest, kinds]
        return np.column_stack(parts).astype(np.float32)

    @cached_property
    def row_relations(self) -> np.ndarray:
        """From a row to itself, the next, the one before, and those under it as a heading."""
        step = np.subtract.outer(self.rows, self.rows)
        is_heading = (self.kinds[:, :, 0].sum(1) >= self.is_cell.sum(1) - 1) & (
            len(self.columns) > 1
        )
        section = np.cumsum(is_heading)
        under = is_heading[:, None] & (section[:, None] == section)
        return np.stack([step == 0, step == -1, step == 1, under]).astype(np.float32)

    @cached_property
    def column_relations(self) -> np.ndarray:
        """From a column to itself, the next, the one before, its like, and earlier periods."""
        step = np.subtract.outer(self.columns, self.columns)
        keys = [set(header.shares) for header in self.headers]
        alike = np.array([[len(a & b) / (len(a | b) or 1) for b in keys] for a in keys])
        earlier = np.greater.outer(self._periods, self._periods) / np.maximum(abs(step), 1)
        return np.stack([step == 0, step == -1, step == 1, alike, earlier]).astype(np.float32)

    @cached_property
    def headers(self) -> list[Entry]:
        return [self.index.entries[self.index.headers[column]] for column in self.columns]

    @cached_property
    def meanings(self) -> tuple[np.ndarray, np.ndarray]:
        """The word vectors of each row's name, and of each column's header and cells."""
        vectors = mean_vectors([{}, *(entry.shares for entry in self.entries + self.headers)])
        headers, cells = vectors[-len(self.columns) :], vectors[self.grid[:_MEANT_ROWS]].mean(0)
        return vectors[self.grid[:, self.is_key]].sum(1), np.hstack([headers, cells])

    @cached_property
    def _periods(self) -> np.ndarray:
        return np.array([_period(header) for header in self.headers])


def whole_view(index: Index) -> View | None:
    """All of the tables, if they are small enough."""
    if index.height > MAX_ROWS or index.width > MAX_COLUMNS:
        return None
    return View(index, range(index.height), range(index.width))


def view_for(index: Index, mentions: Sequence[Mention], sentences: Sequence[int]) -> View:
    """The rows on which a sentence's mentions agree, their neighbours, and the columns named."""
    by_sentence: dict[int, Votes] = defaultdict(lambda: defaultdict(float))
    rows: Votes = defaultdict(float)
    columns: Votes = defaultdict(float)
    for mention, sentence in zip(mentions, sentences, strict=True):
        votes = by_sentence[sentence]
        for row, belief in mention.rows.items():
            votes[row] += belief
        entries = [(index.entries[entry], quality) for entry, quality in mention.matches.items()]
        cells = sum(len(entry.rows) for entry, _ in entries)
        for entry, quality in entries:
            for column in set(entry.columns[:MAX_COLUMNS]):
                columns[column] += quality
            is_selective = cells <= _MAX_SELECTIVE
            for row in entry.rows if is_selective else entry.rows[:1]:
                votes[row] += quality * (0.5 * is_selective + 0.5 / cells)
    for votes in by_sentence.values():
        for rank, row in enumerate(_leading(votes, MAX_ROWS // 2)):
            rows[row] = max(rows[row], votes[row] + 1 / (1 + rank))
    for row in _leading(rows, MAX_ROWS // 2):
        for neighbour in {max(row - 1, 0), min(row + 1, index.height - 1)}:
            rows[neighbour] = max(rows[neighbour], 0.3 * rows[row])
    chosen = _leading(rows, MAX_ROWS) or [index.height - 1]
    tables = sorted({index.table_of(row) for row in chosen})
    wanted = [column for table in tables for column in index.columns_of(table)]
    return View(index, chosen, sorted(wanted, key=lambda c: -columns[c])[:MAX_COLUMNS])


def _leading(votes: Votes, count: int) -> list[int]:
    return nlargest(count, votes, key=votes.__getitem__)


def _entry_features(entry: Entry) -> list[float]:
    number = entry.number
    if not number:
        is_date = bool(entry.dates) or any(token.kind == TIME for token in entry.tokens)
        has_digits = any(token.number for token in entry.tokens)
        is_text = bool(entry.tokens) and not is_date
        return [not entry.tokens, is_text, is_date, has_digits, 0, 0, 0, 0, 0, 0, 0]
    is_small = number.places <= 0 and abs(entry.value) < 32
    is_percent = entry.is_percent or 0 < abs(entry.value) < 1
    is_money = bool(number.currency or entry.scale)
    return [
        0,
        0,
        0,
        1,
        1,
        is_percent,
        is_money,
        is_small,
        is_year(number),
        number.places > 0,
        entry.value < 0,
    ]


def _period(header: Entry) -> float:
    """A number that orders the headers which name a year, quarter or month."""
    parts = [float(t.number.value) for t in header.tokens if t.number and is_year(t.number)][:1]
    parts += [int(token.key[2]) / 5 for token in header.tokens if token.key.startswith("@q")][:1]
    parts += [(date.year or 0) + date.month / 13 for date in header.dates[:1]]
    return sum(parts) if parts else np.nan
