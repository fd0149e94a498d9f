"""A claim that a cell is empty, when it is not: "2006 has no data"."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.stops import stops_in
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words

_BLANK = re.compile(
    r"(?i)(?::|\b(?:is|are|was|has|have|shows?|(?:(?:seems|appears) to )?be)"
    r"(?: all| also| still)?) [\"'*]*"
    r"(?:none(?! of)|null|n/a|blank|empty|missing|no (?:data|value)|not available)\b"
)
_LINK = re.compile(r"\W*(?:(?:column|cell|field|value|entry|row|also|still)s?\W*)?")
_PLACE = re.compile(r"\W{0,3} (?:for|in)(?: the)?(?: (?!non)\w+)? \W{0,3}")
# With one of these it describes a row, and denies nothing.
_DESCRIBING = frozenset({"when", "where", "or", "with", "except"})
_WORDS = words("none null n blank empty missing data value available")


def false_blank(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if not sentence.mentions or _WORDS.isdisjoint(
        t.key for t in sentence.tokens[sentence.first : sentence.stop]
    ):
        return
    if not sentence.is_asserted or sentence.words & _DESCRIBING or "all but" in sentence.text:
        return
    index, previous = given.index, sentence.start
    for blank in _BLANK.finditer(sentence.text, sentence.start, sentence.end):
        earliest, previous = max(previous, blank.start() - 80), blank.end()
        near = [m for m in sentence.mentions if earliest <= m.start < blank.start()]
        if not near or not _LINK.fullmatch(sentence.text, near[-1].end, blank.start()):
            continue
        # "…is empty for week 4"
        after = [m for m in sentence.mentions if _PLACE.fullmatch(sentence.text, previous, m.start)]
        keys = _rows_named(near, after, sentence, index)
        own = {column for mention in near + after for column in mention.exact or mention.columns}
        columns = (own or _asked_columns(given, past)).difference(*(k.located.whole for k in keys))
        rows = list(keys.values()) or (index.body[:200] if own and _is_of_all(sentence) else [])
        filled = [row for row in rows if columns and _is_filled(row, columns, index)]
        if filled and (keys or len(filled) < len(rows)):
            start = next((key for key in keys if key in near), near[0]).start
            span = sentence.offset + start, sentence.offset + blank.end()
            cells = [(row, min(columns)) for row in filled]
            finding = omission(span, cells, "The cell is not empty, but holds", index)
            yield Suspicion(finding, signs(no_column=not own, many_rows=len(rows) > 1))


def _rows_named(
    near: list[Mention], after: list[Mention], sentence: Sentence, index: TableIndex
) -> dict[Mention, int]:
    named = {m: min(m.located.rows) for m in near if not m.is_weak and len(m.located.rows) == 1}
    for stop in stops_in(sentence, index) if after else ():
        if len(stop.rows) == 1 and stop.mentions[0] in after:
            named[stop.mentions[0]] = min(stop.rows)
    return named


def _is_of_all(sentence: Sentence) -> bool:
    return "all" in sentence.words and sentence.words.isdisjoint(cues.SAMPLING)


def _asked_columns(given: Given, past: Past) -> set[int]:
    return {
        column
        for sentence in (*given.question, *past.sentences)
        for mention in sentence.mentions
        if not cues.VAGUE_HEADERS.issuperset(mention.keys)
        for column in mention.columns
    }


def _is_filled(row: int, columns: set[int], index: TableIndex) -> bool:
    cells = (index.content(row, column) for column in columns)
    return not any(cell.is_blank or cell.keys == ("0",) for cell in cells)
