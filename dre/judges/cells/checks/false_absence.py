"""A claim that the table lacks something that it holds."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.clauses import Clause
from dre.judges.cells.given import Given
from dre.judges.cells.sentences import Sentence
from dre.records import Finding

# Matched against the sentence's outline.
_VALUES = r"(?:(?:the )?(?:¤ )?(?:(?:as|is|of) )?§(?: ¤)?(?:,? (?:and|with|in|on|at|for) )?)+"
_IN_TABLE = r"(?:anywhere )?in (?:the|this|our) (?:given |provided )?(?:table|data|list)"
_THING = r"(?:rows?|entry|entries|mention|records?|data|games?|match(?:es)?|¤)"
_THERE = r"(?:listed|present|mentioned|found|appear|included)"
_END = r"(?: ?[.,;]|$)"
_DENIALS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:^|, |that |but |so ){_VALUES} (?:(?:is|are|was) not|isnt|arent|does not|doesnt) "
        rf"(?:{_THERE}(?: {_IN_TABLE})?|{_IN_TABLE}){_END}",
        rf"(?:there(?: is| are|s| was| were) no|(?:table|data) (?:has|lists|shows) no) "
        rf"(?:{_THING} (?:played |listed )?(?:for|of|with|where|on|in|at) )?{_VALUES}"
        rf"(?: listed)?(?: {_IN_TABLE})?{_END}",
        rf"(?:table|data) (?:does not|doesnt) (?:list|mention|include|contain) {_VALUES}{_END}",
    )
]


def false_absence(sentence: Sentence, clauses: list[Clause], given: Given) -> Iterator[Finding]:
    if not any(clause.is_negated for clause in clauses) or sentence.words & cues.SUPPOSING:
        return
    values = [mention for mention in sentence.mentions if mention.is_value and not mention.is_weak]
    if not values or not all(mention.located.whole for mention in values):
        return
    named = {column for mention in sentence.mentions for column in mention.columns}
    homes = [
        {c: rows for c, rows in mention.located.whole.items() if c in named}
        or mention.located.whole
        for mention in values
    ]
    rows = frozenset.intersection(*(frozenset().union(*home.values()) for home in homes))
    if not rows or not named <= {column for home in homes for column in home}:
        return
    if "table" not in sentence.words and sentence.words.isdisjoint(cues.ROW_NOUNS):
        return  # it may speak of one row, or of a list of its own
    if any(denial.search(sentence.outline()) for denial in _DENIALS):
        column = next(column for column, found in homes[0].items() if found & rows)
        span = sentence.offset + values[0].start, sentence.offset + values[-1].end
        cells = [(row, column) for row in sorted(rows & homes[0][column])]
        yield omission(span, cells, "The table does hold", given.index)
