"""The conditions on rows that a question or a list's heading may set."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.synonyms import DEMONYM_ENDINGS, OUTCOMES, countries_of
from dre.judges.cells.tokens import is_year
from dre.text.dates import MONTHS
from dre.text.numbers import SCALES

_Compare = Callable[[float, float], bool]
_COMPARISONS: list[tuple[re.Pattern[str], _Compare]] = [
    (re.compile(rf"(?:{words})(?: the year)? ?$"), compare)
    for words, compare in (
        (r"at least|no (?:less|fewer) than|≥|>=|至少|不低于|不少于", operator.ge),
        (r"at most|no more than|≤|<=", operator.le),
        (
            r"(?:more|greater|higher|larger)(?: \w+)? than|over|above|after|exceed\w*|>"
            "|超过|大于|高于",
            operator.gt,
        ),
        (
            r"(?:less|fewer|lower|smaller)(?: \w+)? than|under|below|before|<|小于|低于|少于",
            operator.lt,
        ),
    )
]
_OR_BEYOND: list[tuple[re.Pattern[str], _Compare]] = [
    (re.compile(r"%? ?(?:\w+ )?or (?:more|higher|above|later|greater)"), operator.ge),
    (re.compile(r"%? ?(?:\w+ )?or (?:less|fewer|lower|below|earlier)"), operator.le),
]


@dataclass(frozen=True, slots=True)
class Condition:
    label: str
    column: int
    rows: Rows
    is_limit: bool = False
    is_whole: bool = True  # the value is whole cells, not a word in them


def conditions_in(sentences: list[Sentence], index: TableIndex) -> list[Condition]:
    """Every reading of every value in the text: a value may stand in several columns."""
    return [
        condition
        for sentence in sentences
        for mention in sentence.mentions[:_MOST_MENTIONS]
        if mention.is_value
        for condition in _readings(sentence, mention, index)
    ] + [
        condition
        for sentence in sentences
        for word in sorted(sentence.words)
        for condition in _meant_by(word, index)
    ]


def rows_meeting(conditions: list[Condition]) -> Rows:
    """Values of one column are alternatives; those of different columns must all hold."""
    by_label: dict[str, list[Condition]] = defaultdict(list)
    for condition in conditions:
        by_label[condition.label].append(condition)
    by_column: dict[object, Rows] = defaultdict(frozenset)
    for label, readings in by_label.items():
        key = label if readings[0].is_limit else readings[0].column
        by_column[key] = by_column[key].union(*(each.rows for each in readings))
    return frozenset.intersection(*by_column.values()) if by_column else frozenset()


def are_whole(conditions: list[Condition], index: TableIndex) -> bool:
    """Whether each names whole cells. A part of a date, like its month, is as good."""
    return all(each.is_whole or each.column in index.dated for each in conditions)


def _meant_by(word: str, index: TableIndex) -> Iterator[Condition]:
    """Words that pick rows without spelling a cell: "October", "Belgian", "victories"."""
    if word in _MONTHS:
        for column, rows in index.locate((word,)).places.items():
            yield Condition(word.title(), column, rows)
    elif word in OUTCOMES and word not in index.header_words:
        for column, rows in index.outcomes.get(OUTCOMES[word], {}).items():
            yield Condition(word, column, rows)
    elif word.endswith(DEMONYM_ENDINGS) and word not in index.terms:
        for country in countries_of(word):
            for column, rows in index.locate(country).whole.items():
                yield Condition(word.title(), column, rows)


_BESIDE = 3  # tokens
_MOST_MENTIONS = 60
_MONTHS = frozenset(MONTHS) - {"may"}


def _readings(sentence: Sentence, mention: Mention, index: TableIndex) -> Iterator[Condition]:
    named = {c for other in sentence.mentions if other.kind == "column" for c in other.columns}
    if mention.kind == "number":
        lead = sentence.text[max(mention.start - 40, 0) : mention.start].lower().rstrip("$*€£ ")
        trail = sentence.text[mention.end : mention.end + 30].lower()
        found = [(m[0], compare) for p, compare in _COMPARISONS if (m := p.search(lead))]
        found += [("", compare) for pattern, compare in _OR_BEYOND if pattern.match(trail)]
        if found:
            words, compare = found[0]
            label = f"{words} {sentence.quote(mention)}".strip()
            years = (
                index.numeric - index.measures - index.counters
                if is_year(mention.keys[0])
                else set()
            )
            for column in sorted(years or named & index.numeric):
                rows = _rows_within(index, column, compare, _limit(mention, trail, column, index))
                yield Condition(label, column, rows, is_limit=True)
            return
    if mention.is_weak:  # a small number means the column beside it
        at = sentence.mentions.index(mention)
        near = {
            max(m.first - mention.stop, mention.first - m.stop): m.exact or m.columns
            for m in sentence.mentions[max(at - 1, 0) : at + 2]
            if m.columns
        }
        is_beside = near and min(near) <= _BESIDE and mention.keys != ("a",)
        named = set(near[min(near)]) if is_beside else set()
    for column, rows in (mention.located.whole or mention.located.places).items():
        if not mention.is_weak or column in named:
            yield Condition(
                sentence.quote(mention), column, rows, is_whole=bool(mention.located.whole)
            )


def _limit(mention: Mention, trail: str, column: int, index: TableIndex) -> float:
    """Read "4 million" as 4 if the column is in millions, else as 4,000,000."""
    number = float(mention.keys[0])
    scaled: float = number * 10 ** SCALES.get("".join(re.findall(r"^ ?([a-z]+)", trail)), 0)
    amounts = (index.content(row, column).amount or 0 for row in islice(index.rows, 200))
    return scaled if max(amounts, default=0) * 100 > scaled else number


def _rows_within(index: TableIndex, column: int, compare: _Compare, limit: float) -> Rows:
    def signed(row: int) -> float | None:
        amount = index.content(row, column).amount
        is_negative = index.table.rows[row][column].lstrip("$ ")[:1] in ("-", "−", "(")
        return -amount if amount and is_negative else amount

    return frozenset(
        row for row in index.rows if (amount := signed(row)) is not None and compare(amount, limit)
    )
