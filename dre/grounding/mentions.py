"""Find the mentions in a text: numbers, dates, names of cells, labels and row numbers."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

from dre.grounding.index import SEPARATORS, Matches
from dre.grounding.lexicon import PHRASES, ROW_WORDS, STOP_WORDS, stem
from dre.grounding.matching import Matcher, best_of, merge, significant_digits
from dre.grounding.related import Related
from dre.text.dates import Date
from dre.text.numbers import Number, is_year
from dre.text.tokens import DATE, FIGURE, MARK, TIME, WORD, Token


class Kind(StrEnum):
    NUMBER = "<number>"
    DATE = "<date>"  # or a time
    NAME = "<name>"  # words that a cell holds, or a capitalised name that none does
    LABEL = "<label>"  # words of a header or title, or too little of a cell to be its name
    ROW = "<row>"  # "row 4", or the number of an item in a list


@dataclass(slots=True)
class Mention:
    kind: Kind
    start: int
    end: int
    key: str
    matches: Matches
    number: Number | None = None
    dates: tuple[Date, ...] = ()
    misscaled: frozenset[int] = frozenset()
    position: int = 0  # in the passage's words
    length: int = 1  # in tokens
    rows: dict[int, float] = field(default_factory=dict)  # that a row number may mean
    related: Matches = field(default_factory=dict)  # the entries that it is near in meaning

    @property
    def is_value(self) -> bool:
        """Whether it may be a copy of a cell."""
        return self.kind is not Kind.LABEL and self.kind is not Kind.ROW

    @property
    def is_amount(self) -> bool:
        return self.kind is Kind.NUMBER and self.number is not None and not is_year(self.number)

    @property
    def digits(self) -> int:
        """The significant digits of its number, or 0."""
        return _digits(str(self.number.value)) if self.number else 0


@lru_cache(maxsize=20_000)
def _digits(value: str) -> int:
    return significant_digits(abs(float(value)), Number(Decimal(value)).places)


_MIN_NAME = 0.34  # of a cell's text
_MAX_RUN = 40
_NO_NAMES = STOP_WORDS | ROW_WORDS
_ROW_MARKS = frozenset(["#", '"', "'", ":", "[", "=", "number"])
_JOINS = frozenset([",", "-", "and", "to", "through"])
_BREAKS = frozenset("\n|")
_ITEM = re.compile(r"[ \t>*#\"-]*\d{1,3}[.)、]\**(?:\s|(?<=、))")
_CAPITALISED = re.compile(r"[A-Z][a-z]{2,}")


def find_mentions(
    text: str, tokens: list[Token], matcher: Matcher, related: Related
) -> tuple[list[str], list[int], list[Mention]]:
    """The text's words, with each value replaced by its kind; their starts; and the mentions."""
    keys: list[str] = []
    starts: list[int] = []
    mentions: list[Mention] = []
    at, count = 0, len(tokens)
    near = related.of(token.key for token in tokens if token.kind == WORD)
    while at < count:
        token = tokens[at]
        starts.append(token.start)
        mention = None if token.kind == MARK else _mention_at(text, tokens, at, matcher)
        if near.get(token.key):
            mention = mention or Mention(Kind.LABEL, token.start, token.end, token.key, {})
            if not (mention.is_value and mention.matches):
                mention.related = near[token.key]
        if mention is None:
            keys.append(token.key)
            at += 1
            continue
        mention.position = len(keys)
        keys.append(tokens[at].key if mention.kind is Kind.LABEL else mention.kind.value)
        mentions.append(mention)
        at += mention.length
    return keys, starts, mentions


def _mention_at(text: str, tokens: list[Token], at: int, matcher: Matcher) -> Mention | None:
    key, start, end, kind, number, dates = tokens[at]
    if kind == DATE:
        return Mention(Kind.DATE, start, end, key, matcher.date(dates), dates=dates)
    if kind == FIGURE and _numbers_row(text, tokens, at, matcher):
        return Mention(Kind.ROW, start, end, key, {}, number)
    if stem(key) in matcher.openers and (run := _run(tokens, at, matcher)):
        return _worded(text, tokens, at, *run, matcher)
    if kind == TIME:
        return Mention(Kind.DATE, start, end, key, matcher.time(key))
    if number:
        matches, misscaled = matcher.number(number)
        return Mention(Kind.NUMBER, start, end, key, matches, number, misscaled=misscaled)
    if key in PHRASES and (phrase := _phrase(tokens, at, matcher)):
        return _worded(text, tokens, at, *phrase, matcher)
    if matches := matcher.word(key):
        if (len(key) > 1 and key not in STOP_WORDS) or _stands_alone(text, tokens, at):
            return _worded(text, tokens, at, 1, matches, matcher)
    elif text[start].isupper():
        return _unknown_name(text, tokens, at, matcher)
    return None


def _numbers_row(text: str, tokens: list[Token], at: int, matcher: Matcher) -> bool:
    token = tokens[at]
    if not token.key.isdigit() or len(token.key) > 5:
        return False
    before = [each.key for each in tokens[max(0, at - 2) : at]]
    after = tokens[at + 1].key if at + 1 < len(tokens) else ""
    if token.number and token.number.is_ordinal:
        return after in ROW_WORDS
    if after in ".)," and after and (not before or "\n" in before):
        line = text.rfind("\n", max(0, token.start - 16), token.start) + 1
        if (item := _ITEM.match(text, line)) and item.end() > token.end:
            return True
    if before[-1:] == ["第"]:
        return after == "行"
    is_listed = len(before) == 2 and before[1] in _JOINS and before[0].isdigit()
    for earlier in reversed(tokens[max(0, at - (40 if is_listed else 5)) : at]):
        if earlier.key in ROW_WORDS:
            # "Row 3, 45" gives a value, where "rows 3, 4 and 5" gives more rows.
            is_plural = (
                text[earlier.end - 1] in "sn" or text.find("[", earlier.end, token.start) > 0
            )
            # In a table of production lines, "line 2" is a name.
            is_name = earlier.key == "record" or (earlier.key == "line" and matcher.word("line"))
            return not is_name and (is_plural or not is_listed)
        if earlier.key not in _ROW_MARKS and not (
            is_listed and (earlier.key in _JOINS or earlier.key.isdigit())
        ):
            break
    return False


def _run(tokens: list[Token], at: int, matcher: Matcher) -> tuple[int, Matches] | None:
    """The longest run of tokens that follow each other in some entry, if there are several."""
    index = matcher.index
    keys, length = [tokens[at].key], 0
    shared: set[int] | None = None
    is_apart = False
    for step, token in enumerate(tokens[at + 1 : at + _MAX_RUN], 2):
        key = token.key
        if token.kind == MARK:
            if key in _BREAKS:
                break
            is_apart |= key in SEPARATORS or (
                key == "." and (len(keys[-1]) > 3 or keys[-1].isdigit())
            )
            continue
        holders = index.pairs.get((stem(keys[-1]), stem(key), is_apart))
        if holders and (narrowed := holders if shared is None else holders & shared):
            shared, length, is_apart = narrowed, step, False
            keys.append(key)
        elif key not in STOP_WORDS or step - length > 3:
            break
    if not shared:
        return None
    stems = set(map(stem, keys))
    found = {
        number: sum(
            share if key in keys else 0.8 * share
            for key, share in index.entries[number].shares.items()
            if stem(key) in stems
        )
        for number in matcher.some_of(shared)
    }
    return length, best_of(found)


def _phrase(tokens: list[Token], at: int, matcher: Matcher) -> tuple[int, Matches] | None:
    """A synonym of several words."""
    for phrase, concept in PHRASES[tokens[at].key]:
        is_known = len(phrase) > 1 and concept in matcher.index.concepts
        if is_known and tuple(token.key for token in tokens[at : at + len(phrase)]) == phrase:
            found = dict(best_of(matcher.index.concepts[concept]))
            for key in phrase:
                merge(found, matcher.word(key), 1)
            return len(phrase), found
    return None


def _worded(
    text: str, tokens: list[Token], at: int, length: int, matches: Matches, matcher: Matcher
) -> Mention:
    entries = matcher.index.entries
    cell = label = 0.0
    for entry, quality in matches.items():
        if entries[entry].is_label:
            label = max(label, quality)
        else:
            cell = max(cell, quality)
    run = tokens[at : at + length]
    key = " ".join(token.key for token in run if token.kind != MARK)
    kind = Kind.NAME if cell >= max(_MIN_NAME, label) else Kind.LABEL
    mention = Mention(kind, run[0].start, run[-1].end, key, matches, length=length)
    number = run[0].number
    if number and kind is Kind.NAME and all(entries[each].number for each in matches):
        # "12 kg" is a number like any other, and its unit a word.
        matches, misscaled = matcher.number(number)
        return Mention(
            Kind.NUMBER, run[0].start, run[0].end, run[0].key, matches, number, (), misscaled
        )
    return mention


def _stands_alone(text: str, tokens: list[Token], at: int) -> bool:
    """Whether a letter or a word such as "no" is set off as a value is."""
    token = tokens[at]
    before = tokens[at - 1] if at else token
    after = tokens[at + 1] if at + 1 < len(tokens) else None
    if token.key > "\u3000":
        return True
    if text[token.start].isupper() and token.key != "i" and before.kind == WORD and at:
        return True
    return after is None or after.kind == MARK or (after.kind == FIGURE and token.key in "wldt")


def _unknown_name(text: str, tokens: list[Token], at: int, matcher: Matcher) -> Mention | None:
    """Capitalised words within a sentence that the tables do not hold."""
    if not at or (tokens[at - 1].kind != WORD and tokens[at - 1].key not in ",(|"):
        return None
    run = []
    for token in tokens[at : at + 4]:
        is_name = _CAPITALISED.fullmatch(text, token.start, token.end)
        if not is_name or token.key in _NO_NAMES or matcher.word(token.key):
            break
        run.append(token)
    if not run:
        return None
    key = " ".join(token.key for token in run)
    return Mention(Kind.NAME, run[0].start, run[-1].end, key, {}, length=len(run))
