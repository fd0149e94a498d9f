"""Cut a line into sentences, each with its mentions."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from dre.judges.cells import cues
from dre.judges.cells.implied import with_implied_counts
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention, find_mentions
from dre.judges.cells.tokens import Token, tokenize

if TYPE_CHECKING:
    from dre.judges.cells.clauses import Clause

_SENTENCE_END = re.compile(r"[.!?][\"'”’)\]*]{0,3},?\s|[。！？]")
_ABBREVIATIONS = frozenset({"st", "no", "mr", "mrs", "dr", "jr", "vs", "mt", "inc", "approx"})
_EQUALS = re.compile(r"[=≈]|\\approx|\bequals\b")
_OPERATION = re.compile(
    r"[\w%)}] ?(?:[+×÷]| [*/x] |\\times|\\cdot|\}\{) ?[\w$(\\]"
    r"|[\d)%] [-−] [$(]|\d ?[-−*/] ?\d[\d,.]*\)? ?="  # a bare dash may join a score
)
_SHORT_SENTENCE, _LONGEST_SENTENCE = 8, 300  # tokens
_MARKUP = str.maketrans("", "", "*_`\"'“”‘’{}$\\#@€£")


@dataclass(slots=True)
class Sentence:
    text: str  # the whole line
    offset: int  # of the line in the response
    tokens: list[Token]  # of the whole line
    first: int
    stop: int
    mentions: list[Mention]
    words: set[str] = field(default_factory=set)  # the keys outside mentions
    ending: str = ""
    calculation_start: float = math.inf  # where in the line arithmetic begins
    clauses: list["Clause"] = field(default_factory=list)  # only of one that may cite

    @property
    def start(self) -> int:
        return self.tokens[self.first].start if self.tokens else 0

    @property
    def end(self) -> int:
        return self.tokens[self.stop - 1].end + len(self.ending) if self.tokens else len(self.text)

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    @property
    def is_asserted(self) -> bool:
        """Whether no part of it supposes or asks."""
        return "?" not in self.ending and self.words.isdisjoint(cues.DOUBTING)

    @property
    def may_cite(self) -> bool:
        """False for most sentences, which are then spared the steps that follow."""
        values = [mention for mention in self.mentions if mention.is_value]
        if len(values) == 1 and values[0].is_weak and self.stop - self.first > _SHORT_SENTENCE:
            return any(mention.kind == "column" for mention in self.mentions)
        return bool(values)

    @property
    def names_data(self) -> bool:
        """Whether it holds a value, or any number or name beside a column or row."""
        if any(mention.is_value and not mention.is_weak for mention in self.mentions):
            return True
        return len(self.mentions) > 1 and any(mention.is_value for mention in self.mentions)

    def quote(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]

    def between(self, left: Mention | None, right: Mention | None) -> str:
        """The text between two mentions, or to the sentence's edge, in plain lower case."""
        start, end = left.end if left else self.start, right.start if right else self.end
        return " ".join(self.text[start:end].translate(_MARKUP).lower().split())

    def outline(self, value: Mention) -> str:
        """The plain text, with "§" for the value and "¤" for each column."""
        pieces, previous = [], None
        for mention in self.mentions:
            if mention.kind == "column" or mention is value:
                pieces += [self.between(previous, mention), "§" if mention.is_value else "¤"]
                previous = mention
        return " ".join(filter(None, [*pieces, self.between(previous, None)]))

    def word_before(self, mention: Mention) -> str:
        return self.tokens[mention.first - 1].key if mention.first > self.first else ""


def split_sentences(text: str, offset: int, index: TableIndex) -> list[Sentence]:
    tokens = tokenize(text)
    if not tokens:
        return []
    words = [token.key for token in tokens]
    if not index.aliases.keys().isdisjoint(words):
        for token in tokens:
            if token.key in index.aliases:
                token.key = token.link = index.aliases[token.key]
    mentions = find_mentions(text, tokens, index)
    if len(mentions) > 1:
        mentions = with_implied_counts(mentions, text, tokens, index)
    inside = [False] * len(tokens)  # whether a token goes on with the mention before it
    for mention in mentions:
        is_word = mention.is_weak and mention.kind != "column"
        for at in range(mention.first, mention.stop):
            inside[at], words[at] = at > mention.first, words[at] if is_word else ""
    starts = [token.start for token in tokens]
    breaks = {bisect_left(starts, end.start() + 1) for end in _SENTENCE_END.finditer(text)}
    stops = [
        at
        for at in sorted(breaks - {0, len(tokens)})
        if not inside[at] and _ends_sentence(tokens[at - 1], text[tokens[at - 1].end : starts[at]])
    ]
    if len(tokens) > _LONGEST_SENTENCE:
        stops = _with_forced_stops(stops, inside)
    firsts = [mention.first for mention in mentions]
    sentences = []
    for first, stop in pairwise([0, *stops, len(tokens)]):
        own = mentions[bisect_left(firsts, first) : bisect_left(firsts, stop)]
        ending = text[tokens[stop - 1].end : starts[stop] if stop < len(tokens) else None]
        keys = set(words[first:stop])
        sentences.append(Sentence(text, offset, tokens, first, stop, own, keys, ending))
    if _EQUALS.search(text):
        for sentence in sentences:
            sentence.calculation_start = _calculation_start(sentence)
    return sentences


def _with_forced_stops(stops: list[int], inside: list[bool]) -> list[int]:
    """A response that loops writes one endless sentence, and some checks compare all its parts."""
    natural, found = set(stops), [0]
    for at, is_inside in enumerate(inside):
        if at in natural or (at - found[-1] >= _LONGEST_SENTENCE and not is_inside):
            found.append(at)
    return found[1:]


def _calculation_start(sentence: Sentence) -> float:
    start, end = sentence.tokens[sentence.first].start, sentence.tokens[sentence.stop - 1].end
    equals = _EQUALS.search(sentence.text, start, end)
    operation = _OPERATION.search(sentence.text, start, end)
    return min(equals.start(), operation.start()) if equals and operation else math.inf


def _ends_sentence(last: Token, gap: str) -> bool:
    if gap == " " or not _SENTENCE_END.search(gap):
        return False
    is_short_form = last.key in _ABBREVIATIONS or (len(last.key) == 1 and last.key.isalpha())
    return not (gap == ". " and is_short_form and last.key != "no")
