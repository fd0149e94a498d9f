"""Which row "row 3" or "the last row" is. Responses count from 1, 0 or the header."""

import re
from collections import deque

from dre.judges.cells import cues
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.tokens import is_number

FIRST_ROW_NUMBERS = (1, 0, 2)
_IN_STEP = 3  # rows that must agree before the numbering counts as known
# "The first row for 1977" counts within a filter.
_WITHIN = re.compile(
    r" (?:for|with|where|that|in|under|after|before|of)\b(?! the table| this table| the season)"
)


class Numbering:
    def __init__(self, index: TableIndex) -> None:
        self._index = index
        self._seen: deque[int] = deque(maxlen=_IN_STEP)

    @property
    def known(self) -> int | None:
        """The number that this response gives the first row."""
        return self._seen[0] if len(self._seen) == _IN_STEP and len(set(self._seen)) == 1 else None

    def note(self, mention: Mention, rows: Rows) -> None:
        if len(rows) == 1 and not is_ordinal(mention):
            first = numbers_in(mention)[0] - min(rows)
            if first in FIRST_ROW_NUMBERS:
                self._seen.append(first)

    def rows(self, mention: Mention) -> list[int]:
        """The rows that it may mean, the likeliest first."""
        index = self._index
        if not (numbers := numbers_in(mention)):
            return sorted({len(index.table.rows) - 1, *index.body[-1:]})
        firsts: tuple[int, ...] = (1 - min(index.body, default=0),)
        if is_ordinal(mention):  # the header may be counted as a row, but not as a game
            firsts += (1, 2) if mention.keys[-1] in cues.ROW_NOUNS else ()
        else:
            firsts = (*list(self._seen)[-1:], *FIRST_ROW_NUMBERS)
        rows = dict.fromkeys(numbers[0] - first for first in firsts)
        return [row for row in rows if row in index.rows]


def numbers_in(mention: Mention) -> list[int]:
    return [int(float(key)) for key in mention.keys if is_number(key) and len(key) < 9]


def is_ordinal(mention: Mention) -> bool:
    return not is_number(mention.keys[-1])


def only_row_number(sentence: Sentence) -> Mention | None:
    """The sentence's one mention of one row by its place, if it has that."""
    found = [mention for mention in sentence.mentions if mention.kind == "row"]
    if len(found) != 1 or len(numbers_in(found[0])) > 1 or found[0].is_weak:
        return None
    is_within = is_ordinal(found[0]) and _WITHIN.match(sentence.text, found[0].end)
    return None if is_within else found[0]
