"""The rows and columns of a table that a sentence is about."""

import re
from dataclasses import dataclass

from dre.audit.figures import Figure
from dre.audit.sentences import Sentence
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import split_sentences

_FEW_ROWS = 4
_PERIOD = re.compile(
    r"(?i)^\W*(?:(?:FY|[QH]\d)\W?)?(?:19|20)\d\d(?:\W?[QH]\d|\W\d\d)?\W*$|^[QH]\d$"
)


@dataclass
class Topic:
    """Periods narrow nothing, since a report leaves the current one unsaid."""

    mentions: list[Mention]
    rows: Rows
    columns: frozenset[int]
    is_over_time: bool  # the table has a row for each period
    relevance: float

    def unit_of(self, figure: Figure) -> frozenset[int]:
        """The columns that the word after it names: "17 vacancies"."""
        after = (m for m in self.mentions if m.start == figure.end + 1 and not m.is_year)
        return frozenset().union(*(each.columns for each in after)) & self.columns


def topic_of(sentence: Sentence, index: TableIndex) -> Topic:
    mentions = _mentions(sentence.text, index)
    own, columns = _rows_named(mentions), _columns_named(mentions, index)
    earlier = [_mentions(text, index) for text in sentence.earlier]
    carried = next(filter(None, map(_rows_named, earlier)), frozenset())
    is_over_time = _is_over_time(index)
    if is_over_time and not columns and sentence.has_pronoun and earlier:
        columns = _columns_named(earlier[0], index)
    rows = (
        frozenset() if is_over_time else own | carried if sentence.has_pronoun else own or carried
    )
    # Names count most: a wrong number must not lead a claim away from its table.
    relevance = sum(map(_weight, {each.keys: each for each in mentions}.values()))
    relevance += 0.5 * bool(carried and not own) + 0.5 * bool(is_over_time and columns)
    return Topic(mentions, rows, columns, is_over_time, relevance)


def _mentions(text: str, index: TableIndex) -> list[Mention]:
    return [each for part in split_sentences(text, 0, index) for each in part.mentions]


def _rows_named(mentions: list[Mention]) -> Rows:
    names = (each for each in mentions if each.kind == "name" and not each.is_weak)
    return frozenset().union(*(m.located.rows for m in names if len(m.located.rows) <= _FEW_ROWS))


def _columns_named(mentions: list[Mention], index: TableIndex) -> frozenset[int]:
    named = (each.exact or each.columns for each in mentions if not _is_only_a_year(each))
    return frozenset().union(*named) & index.measures


def _is_only_a_year(mention: Mention) -> bool:
    return mention.is_year and len(mention.keys) == 1


def _is_over_time(index: TableIndex) -> bool:
    labels = [index.table.rows[row][0] for row in index.body[:_FEW_ROWS]]
    return bool(labels) and (0 in index.dated or all(map(_PERIOD.search, labels)))


def _weight(mention: Mention) -> float:
    if mention.kind == "column":
        return 0.5 if mention.is_weak or _is_only_a_year(mention) else 1
    if mention.is_weak or not mention.located.places:
        return 0
    return 0.5 if mention.kind == "number" else 1
