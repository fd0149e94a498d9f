"""Step 2: find the stretches of a line that name a value, a column or a row's number."""

import re
from dataclasses import dataclass
from typing import Literal

from dre.judges.cells import cues
from dre.judges.cells.index import Located, Phrase, TableIndex
from dre.judges.cells.synonyms import DEMONYM_ENDINGS, countries_of
from dre.judges.cells.tokens import Keys, Token, is_number, is_year
from dre.text.dates import MONTHS, Date, WrittenDate, find_dates

_NOWHERE = Located({}, {})
_DIGIT = re.compile(r"\d")
_PHRASE_BREAK = re.compile(r"[|;→=]")
_ROW_NUMBER_LEAD = re.compile(r"[\s#:=(\"'*_]*")
_MORE_ROW_NUMBERS = re.compile(r"[\s,&–-]*")
_OUT_OF = re.compile(r" ?- ?(?:of|for) ?- ?\d")
_COMPOUND_CELL = re.compile(r"[\d.,]+ ?\( ?[\d.,]+ ?\)")
_JOINED_INITIALS = re.compile(r"[A-Z]{1,3}&[A-Z]\b")
_ENDS_PHRASE = re.compile(r"\**(?:[,.;]| and | but |$)")
_JOINER = re.compile(r"[-–:/.]| [-–] ")

MentionKind = Literal["name", "number", "figures", "date", "column", "row"]


@dataclass(slots=True, eq=False)
class Mention:
    """`figures` are joined numbers, like a score or a time. Offsets are into the line."""

    kind: MentionKind
    first: int  # token
    stop: int
    start: int  # character
    end: int
    keys: Keys
    located: Located = _NOWHERE
    columns: frozenset[int] = frozenset()
    dates: tuple[Date, ...] = ()
    exact: frozenset[int] = frozenset()  # of `columns`, those whose whole name this is
    is_weak: bool = False  # could well be chance: a small number, a common word, half a header

    @property
    def is_value(self) -> bool:
        return self.kind not in ("column", "row")

    @property
    def is_year(self) -> bool:
        return self.kind in ("number", "column") and any(map(is_year, self.keys))

    @property
    def is_amount(self) -> bool:
        """A number too particular to be a count, a place or a year."""
        return self.kind == "number" and not self.is_weak and not self.is_year


def find_mentions(text: str, tokens: list[Token], index: TableIndex) -> list[Mention]:
    """The longest mention at each place, from left to right."""
    return _Finder(text, tokens, index).run()


class _Finder:
    def __init__(self, text: str, tokens: list[Token], index: TableIndex) -> None:
        self.text, self.tokens, self.index = text, tokens, index
        self.dates = {date.start: date for date in find_dates(text)} if _DIGIT.search(text) else {}

    def run(self) -> list[Mention]:
        mentions: list[Mention] = []
        phrases, terms, stop = self.index.phrases.following, self.index.terms, 0
        for at, token in enumerate(self.tokens):
            key = token.key
            may_open = key in phrases or key in terms or key in _OPENERS or "0" <= key < ":"
            if at < stop:
                continue
            if not may_open:
                follows_number = (
                    mentions
                    and mentions[-1].end + 1 == token.start
                    and mentions[-1].kind == "number"
                )
                if found := (
                    (len(key) < 5 and self._by_initials(at))
                    or (
                        (follows_number or self.text.startswith(":", token.end))
                        and self._spelled_out(at)
                    )
                    or (key.endswith(DEMONYM_ENDINGS) and self._country(at))
                ):
                    mentions.append(found)
                    stop = found.stop
                continue
            if key in _UNITS and at and self.tokens[at - 1].is_digits:
                continue  # the number's own unit, even if a header or cell has the word too
            if found := self._longest_at(at):
                mentions.append(found)
                stop = found.stop
        return mentions

    def _by_initials(self, at: int) -> Mention | None:
        start, stop = self.tokens[at].start, at + 1
        written = self.text[start : self.tokens[at].end]
        if not written.isupper():
            return None
        if joined := _JOINED_INITIALS.match(self.text, start):  # "R&D"
            written, stop = joined[0].replace("&", ""), at + 2
        if columns := self.index.initials.get(written):
            return self._column(at, stop, columns)
        keys = self.index.short_names.get("US" if written == "USA" else written)
        return self._name(at, stop, keys) if keys else None

    def _spelled_out(self, at: int) -> Mention | None:
        words = [self.text[t.start : t.end].lower() for t in self.tokens[at : at + 4]]
        length, columns = self.index.short_forms.spelled_by(words)
        return self._column(at, at + length, columns) if length else None

    def _country(self, at: int) -> Mention | None:
        """The country in "Ann is Italian", but not in "the Italian Open"."""
        token = self.tokens[at]
        is_said_of_one = at and self.tokens[at - 1].key in ("is", "was")
        if not is_said_of_one or not _ENDS_PHRASE.match(self.text, token.end):
            return None
        names = (keys for keys in countries_of(token.key) if self.index.locate(keys).whole)
        return next((self._name(at, at + 1, keys) for keys in names), None)

    def _column(self, first: int, stop: int, columns: frozenset[int]) -> Mention:
        mention = self._mention("column", first, stop)
        mention.columns = mention.exact = columns
        return mention

    def _name(self, first: int, stop: int, keys: Keys) -> Mention:
        mention = self._mention("name", first, stop)
        mention.keys, mention.located = keys, self.index.locate(keys)
        return mention

    def _longest_at(self, at: int) -> Mention | None:
        token, best = self.tokens[at], None
        date = self.dates.get(token.start)
        is_numeric = is_number(token.key)
        for found in (
            self._row_number(at) if is_numeric or token.key in _ROW_OPENERS else None,
            self._phrase(at) if token.key in self.index.phrases.following else None,
            self._date(at, date) if date else None,
            self._number(at) if is_numeric else None,
            self._name_fragment(at)
            if not is_numeric and self.text[token.start].isupper()
            else None,
        ):
            if found and (best is None or _rank(found) > _rank(best)):
                best = found
        return best

    def _mention(self, kind: MentionKind, first: int, stop: int) -> Mention:
        tokens = self.tokens[first:stop]
        keys = tuple(token.key for token in tokens)
        mention = Mention(kind, first, stop, tokens[0].start, tokens[-1].end, keys)
        text = self.text[mention.start : mention.end]
        if text.count("(") > text.count(")") and self.text.startswith(")", mention.end):
            mention.end += 1
        if kind in ("name", "number", "figures"):
            mention.located = self.index.locate(keys)
        return mention

    def _gap(self, before: int) -> str:
        return self.text[self.tokens[before - 1].end : self.tokens[before].start]

    def _phrase(self, at: int) -> Mention | None:
        node: Phrase | None = self.index.phrases.following.get(self.tokens[at].key)
        best, stop = None, at + 1
        while node:
            if node.is_value or node.columns or node.hinted:
                best = node, stop
            if stop == len(self.tokens) or _PHRASE_BREAK.search(self._gap(stop)):
                break
            node, stop = node.following.get(self.tokens[stop].link), stop + 1
        if best is None:
            return None
        node, stop = best
        if node.columns or not node.is_value:
            mention = self._mention("column", at, stop)
            # "Team" may well be short for "Away team"; a longer name means itself.
            is_exact = node.columns and stop > at + 1
            mention.columns = node.columns if is_exact else node.columns | node.hinted
            mention.is_weak, mention.exact = not node.columns, node.columns
            if len(mention.keys) == 1 and is_number(mention.keys[0]):
                is_label = is_year(mention.keys[0]) and mention.keys[0] not in self.index.terms
                return mention if is_label else None
            return mention
        is_figures = all(token.is_digits for token in self.tokens[at:stop])
        mention = self._mention("figures" if is_figures else "name", at, stop)
        is_code = stop > at + 1 and any(t.is_digits for t in self.tokens[at:stop])  # "75 kg", "T5"
        is_marked = is_figures or (is_code and cues.COMMON.isdisjoint(mention.keys))
        mention.is_weak = not is_marked and all(map(_is_slight, mention.keys))
        return mention

    def _date(self, at: int, date: WrittenDate) -> Mention:
        stop = at + 1
        while stop < len(self.tokens) and self.tokens[stop].start < date.end:
            stop += 1
        mention = self._mention("date", at, stop)
        mention.dates, mention.located = date.readings, self.index.locate_date(date.readings)
        if not mention.located.places and not self.index.dated:
            # The date may be in a header: as a year, or as a month over a column of days.
            for key in sorted(mention.keys, key=is_year, reverse=True):
                node = self.index.phrases.following.get(key)
                if node and (is_year(key) or key in MONTHS):
                    mention.kind = "column" if is_year(key) else "date"
                    mention.columns = node.columns | node.hinted
                    break
            if mention.kind == "date" and mention.columns:
                days = self.index.locate((str(date.readings[0].day),)).whole
                places = {column: days[column] for column in mention.columns if column in days}
                mention.located = Located(places, places)
        return mention

    def _number(self, at: int) -> Mention | None:
        token, stop = self.tokens[at], at + 1
        if token.is_digits and self.text[token.start - 1 : token.start].isascii():
            if self.text[token.start - 1 : token.start].isalpha():
                return None  # the tail of a code, like Q3
            if _OUT_OF.match(self.text, token.end):
                return self._share(at)
            while stop < len(self.tokens) and self.tokens[stop].is_digits:
                gap = self._gap(stop)
                if gap == " (" and stop == at + 1 and self._is_compound(at):
                    stop += 1
                    break
                is_spaced_pair = len(gap) > 1 and self._are_apart(stop)
                if not _JOINER.fullmatch(gap) or is_spaced_pair or stop - at > 5:
                    break
                stop += 1
        mention = self._mention("figures" if stop > at + 1 else "number", at, stop)
        has_point = "." in self.text[token.start : token.end]  # "92.0" is no count
        digits = token.key.replace(".", "").lstrip("0")
        is_short = len(digits) < (2 if has_point else 3) or token.key == "100"
        mention.is_weak = mention.kind == "number" and is_short
        if mention.is_weak and token.is_digits and self.text[token.end - 1].isalpha():
            mention.is_weak = self.text[token.start : token.end] not in self.index.ordinals
        return mention

    def _is_compound(self, at: int) -> bool:
        """Whether "12 (3)" has the form of the cells that begin with its first number."""
        places = self.index.locate((self.tokens[at].key,)).whole
        cells = [self.index.table.rows[min(rows)][column] for column, rows in places.items()]
        is_closed = self.text.startswith(")", self.tokens[at + 1].end)
        return is_closed and bool(cells) and all(map(_COMPOUND_CELL.fullmatch, cells))

    def _share(self, at: int) -> Mention:
        """A part and its whole, like "9-of-17"."""
        mention = self._mention("figures", at, at + 3)
        mention.keys = mention.keys[::2]
        mention.located = self.index.locate(mention.keys)
        return mention

    def _are_apart(self, second: int) -> bool:
        """Whether "2005 - 35" is two cells' values, or a difference, and not a score or range."""
        written = self.text[self.tokens[second - 1].start : self.tokens[second].end]
        if "," in written or "." in written or self.text.startswith(" =", self.tokens[second].end):
            return True
        left, right = (
            self.index.locate((t.key,)).whole for t in self.tokens[second - 1 : second + 1]
        )
        is_pair = self.index.paired_columns and not is_year(self.tokens[second - 1].key)
        return bool(left and right) and left.keys() != right.keys() and not is_pair

    def _name_fragment(self, at: int) -> Mention | None:
        """Capitalised words from within a cell, such as a surname."""
        if self._is_month_of_may(at):
            return self._mention("name", at, at + 1)
        stop = at
        while stop < len(self.tokens) and stop - at < 6:
            token = self.tokens[stop]
            is_named = self.text[token.start].isupper() and token.key not in cues.COMMON
            if not is_named or (stop > at and self._gap(stop).strip(" -")):
                break
            if not self.index.locate(tuple(t.key for t in self.tokens[at : stop + 1])).places:
                return None if stop > at and self._gap(stop) == " " else self._fragment(at, stop)
            stop += 1
        return self._fragment(at, stop)

    def _is_month_of_may(self, at: int) -> bool:
        """The one month whose name is also a common word."""
        is_may = self.tokens[at].key == "may" and "may" in self.index.terms
        return is_may and at > 0 and self.tokens[at - 1].key in ("in", "of", "during", "or", "and")

    def _fragment(self, at: int, stop: int) -> Mention | None:
        if stop == at:
            return None
        mention = self._mention("name", at, stop)
        mention.is_weak = all(map(_is_slight, mention.keys))
        return mention

    def _is_event_by_place(self, at: int) -> bool:
        """Whether this opens "the third game", in a table that numbers its rows from 1."""
        index, token = self.index, self.tokens[at]
        if self.tokens[at + 1].key not in _EVENTS or not index.counters or not index.body:
            return False
        is_from_one = index.content(index.body[0], min(index.counters)).keys == ("1",)
        return is_from_one and _EVENT_BY_PLACE.match(self.text, token.start) is not None

    def _row_number(self, at: int) -> Mention | None:
        tokens, stop = self.tokens, at + 1
        if stop == len(tokens) or self.index.is_turned:
            return None
        if is_number(tokens[at].key) or tokens[at].key in _LAST:  # "the third row"
            if self._is_event_by_place(at):
                return self._mention("row", at, stop + 1)
            if tokens[stop].key not in cues.ROW_NOUNS or self._gap(stop) not in (" ", ""):
                return None
            mention = self._mention("row", at, stop + 1)
            written = self.text[mention.start : mention.end].lower()
            is_place = _PLACE.fullmatch(written) and tokens[stop].key in ("row", "行")
            mention.is_weak = not is_place  # "three rows", "the second entry"
            return mention
        if tokens[at].key not in _ROW_OPENERS or (at and tokens[at - 1].key == "column"):
            return None
        while stop < len(tokens) - 1 and tokens[stop].key in ("index", "number"):
            stop += 1
        if not tokens[stop].is_digits or not _ROW_NUMBER_LEAD.fullmatch(self._gap(stop)):
            return None
        if len(tokens[stop].key) > len(str(len(self.index.table.rows))) + 1:
            return None
        stop += 1
        is_plural = self.text[tokens[at].end - 1] == "s"
        while is_plural and stop < len(tokens) and _MORE_ROW_NUMBERS.fullmatch(self._gap(stop)):
            if not tokens[stop].is_digits and tokens[stop].key not in ("and", "to", "through"):
                break
            stop += 1
        mention = self._mention("row", at, stop)
        mention.is_weak = tokens[at].key in ("step", "line")
        return mention


_LAST = frozenset({"last", "final", "bottom"})
_ROW_OPENERS = _LAST | {"row", "index", "indexe", "indice", "entry", "step", "line"}
_PLACE = re.compile(r"\w+(?:st|nd|rd|th|final|bottom) row|(?:final|bottom) row|\d+ ?行")
_EVENTS = frozenset({"game", "match", "race", "episode"})
_EVENT_BY_PLACE = re.compile(
    r"(?:\w+(?:st|nd|rd|th)|final) \w+\b(?<!s)"
    r"(?= of the season| listed|,| (?:was|had|drew|ended|took)\b(?! not))"
)
_UNITS = frozenset({"thousand", "million", "billion"})
_OPENERS = _ROW_OPENERS | frozenset(MONTHS)


def _rank(mention: Mention) -> tuple[int, bool]:
    return mention.stop, bool(mention.located.places or not mention.is_value)


def _is_slight(key: str) -> bool:
    return key in cues.COMMON or (len(key) < 3 and key.isascii())
