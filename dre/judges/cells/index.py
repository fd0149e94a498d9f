"""Step 1: index the table, so that any spelling of a value leads to its cells."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile

from dre.judges.cells import cues
from dre.judges.cells.contents import ASIDE, Content, content_of
from dre.judges.cells.headers import count_subheaders, labels_by_column
from dre.judges.cells.short_forms import ShortForms
from dre.judges.cells.synonyms import OUTCOMES, aliases
from dre.judges.cells.tokens import Keys, is_number, is_year, phrase_keys
from dre.tables import Table
from dre.text.dates import MONTHS, Date

Rows = frozenset[int]
Places = dict[int, Rows]  # by column

_TOTAL_ROW = re.compile(
    r"(?i)\W*(?:(?:grand |sub ?-?|career )?totals?\b|\w+ totals?$|overall|world$|thereafter"
    r"|average|合计|总计)"
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)(?= ?$| ?[(,])")
_PERCENTAGE = re.compile(r"(?i)%|percent|\bpct\b")
_LONGEST_PHRASE = 40
_MOST_LABELS = 60


@dataclass(slots=True)
class Phrase:
    """A node in the tree of the table's phrases, one token an edge."""

    following: dict[str, "Phrase"] = field(default_factory=dict)
    is_value: bool = False
    columns: frozenset[int] = frozenset()  # whose full name this is
    hinted: frozenset[int] = frozenset()  # whose name holds this


@dataclass(slots=True)
class _Entry:
    """One distinct text in one column."""

    column: int
    content: Content
    rows: list[int]


@dataclass(frozen=True)
class Located:
    """Where a value stands: in any part of a cell, and as a cell's whole text."""

    places: Places
    whole: Places

    @cached_property
    def rows(self) -> Rows:
        return frozenset().union(*(self.whole or self.places).values())


class TableIndex:
    def __init__(self, table: Table, *, is_turned: bool = False) -> None:
        self.table = table
        self.is_turned = is_turned  # so the response's row numbers are not these rows'
        self.short_forms = ShortForms()
        self.phrases = Phrase()
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self.terms = self._entries.keys()
        self._located: dict[object, Located] = {}

        subheaders = count_subheaders(table)
        self.rows = frozenset(range(subheaders, len(table.rows)))
        self.totals = frozenset(
            row for row in self.rows if any(map(_TOTAL_ROW.match, table.rows[row][:3]))
        )
        self.measures: set[int] = set()  # columns of amounts, as against names, years or ranks
        self.numeric: set[int] = set()
        self.counters: set[int] = set()  # columns that number the rows
        self.dated: set[int] = set()
        self.ordinals: set[str] = set()  # cells like "4th", which are no passing count
        self.header_words: set[str] = set()
        self.initials: dict[str, frozenset[int]] = defaultdict(frozenset)
        self.short_names: dict[str, Keys] = {}  # "UK"
        for column, labels in enumerate(labels_by_column(table, subheaders)):
            for label in labels:
                self._add_header(column, label)
            self._add_column(column, subheaders)
        self.body = sorted(self.rows - self.totals)
        self.has_header_gaps = any(not content_of(name).keys for name in table.header[1:])
        self.has_years_as_columns = sum(map(is_year, self.header_words)) > 1
        stubs = [self.content(row, 0).keys for row in self.body[:_MOST_LABELS] if table.header]
        labelled = {key for keys in stubs if len(keys) <= 3 for key in keys if key[1:]}
        self.aliases = aliases(self.header_words | labelled, self.terms)

    @cached_property
    def outcomes(self) -> dict[str, Places]:
        """The cells that open with a result, like "W 24–17", by that result."""
        entries = defaultdict(list)
        for word in self.terms & OUTCOMES.keys():
            for entry in self._entries[word]:
                if entry.content.keys[0] == word:
                    entries[OUTCOMES[word]].append(entry)
        return {outcome: _places(found) for outcome, found in entries.items()}

    @cached_property
    def percentages(self) -> frozenset[int]:
        return frozenset(
            column
            for column in self.measures
            if _PERCENTAGE.search(self.column_name(column))
            or all("%" in self.table.rows[row][column] for row in self.body[:5])
        )

    @cached_property
    def paired_columns(self) -> list[tuple[int, int]]:
        """Neighbours that prose writes as one: a part and its whole, or wins and losses."""
        names = {
            c: phrase_keys(self.table.header[c])[0]
            for c in sorted(self.measures - self.percentages)
        }
        return [
            (left, left + 1)
            for left, name in names.items()
            if name and (other := names.get(left + 1))
            if [OUTCOMES.get(each[-1]) for each in (name, other)] == ["won", "lost"]
            or (name[:-1] == other[:-1] != () and self._is_part(left) and not is_number(name[-1]))
        ]

    def _is_part(self, column: int) -> bool:
        return all(
            (self.content(row, column).amount or 0) <= (self.content(row, column + 1).amount or 0)
            for row in self.body[:_MOST_LABELS]
        )

    def content(self, row: int, column: int) -> Content:
        return content_of(self.table.rows[row][column])

    def are_kindred(self, first: frozenset[int], second: frozenset[int]) -> bool:
        """Whether they hold things of one kind, as "Home team" and "Away team" do."""
        ours, theirs = (
            {key for c in columns - self.numeric for key in phrase_keys(self.table.header[c])[0]}
            for columns in (first, second)
        )
        return not first.isdisjoint(second) or bool(ours & theirs - cues.COMMON)

    def is_section(self, row: int) -> bool:
        """Whether the row is a heading for those below it, with nothing of its own."""
        cells = self.table.rows[row]
        return len(cells) > 1 and all(cell.strip(" —") in ("", cells[0]) for cell in cells[1:])

    def section_rows(self, heading: int) -> Rows:
        below = range(heading + 1, len(self.table.rows))
        return frozenset(takewhile(lambda row: not self.is_section(row), below))

    def column_name(self, column: int) -> str:
        levels = [self.table.header, *self.table.rows[: min(self.rows, default=0)]]
        parts = dict.fromkeys(level[column] for level in levels if content_of(level[column]).keys)
        name = " ".join(" ".join(parts).split())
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
                if 1 < len(content.keys) < 5 and not content.numbers and len(rows_by_text) < 500:
                    self.short_names.setdefault(_initials(content.keys), content.keys)
                    self.short_names.setdefault(_initials(content.keys, ()), content.keys)  # COGS
        self._classify(column, contents)
        for content in contents[:_MOST_LABELS] if column == 0 else ():
            short = content.keys[1:]  # "revenue" for "Net revenue", if no other line has the word
            if content.keys[0] in ("net", "total") and short and len(self._entries[short[0]]) == 1:
                self._node(short).is_value |= len(short[0]) > 4 and short[0].isalpha()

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
        for spelling in {label, ASIDE.sub("", label), *label.split(" / ")}:
            if links := phrase_keys(spelling)[1]:
                self._node(links).columns |= {column}
        keys = phrase_keys(label)[0][:12]
        self.header_words.update(keys)
        self.short_forms.add(label, column)
        if len(keys) > 1 and not any(map(is_number, keys)):
            self.initials[_initials(keys)] |= {column}
        for first, second in pairwise(keys):
            if len(second) == 1 and is_number(second) and not is_number(first):
                self._node((second, first)).hinted |= {column}  # "Round 2" as "second round"
        for start, key in enumerate(keys):
            is_code = (
                len(key) == 2
                and key.isalpha()
                and key.upper() in label.split()
                and not label.isupper()
            )
            is_code |= start == 0 and label[:1].isdigit() and label[1:2].isalpha()  # "3Pt"
            is_code |= len(key) == 2 and f"({key})" in label and key.isalpha()  # a unit: "(ms)"
            if key in cues.COMMON or (len(key) < 3 and key.isascii() and not is_code):
                continue
            for end in range(start + 1, len(keys) + 1):
                if keys[end - 1] not in cues.COMMON:
                    self._node(keys[start:end]).hinted |= {column}

    def _node(self, links: Keys) -> Phrase:
        node = self.phrases
        for link in links[:_LONGEST_PHRASE]:
            node = node.following.get(link) or node.following.setdefault(link, Phrase())
        return node


def _initials(keys: Keys, silent: Keys = ("of", "and", "the")) -> str:
    letters = "".join(key[0] for key in keys if key not in silent).upper()
    return letters if letters[1:] and letters.isascii() else ""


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
    is_range &= len(content.numbers) < len(content.keys)  # in "2021-10-03" the 10 is no day
    return is_range and is_same_year and str(date.day) in content.keys


def _places(entries: Iterable[_Entry]) -> Places:
    rows: dict[int, list[int]] = defaultdict(list)
    for entry in entries:
        rows[entry.column] += entry.rows
    return {column: frozenset(found) for column, found in rows.items()}
