"""A claim that a cell is empty, when it is not: "2006 has no data"."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words

_BLANK = re.compile(
    r"(?i)(?::|\b(?:is|are|was|has|have|shows?|be)(?: all| also| still)?) [\"'*]*"
    r"(?:none(?! of)|null|n/a|blank|empty|missing|no (?:data|value)|not available)\b"
)
_WORDS = words("none null n blank empty missing data value available")


def false_blank(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if not sentence.mentions or _WORDS.isdisjoint(
        t.key for t in sentence.tokens[sentence.first : sentence.stop]
    ):
        return
    index, previous = given.index, sentence.start
    for blank in (
        _BLANK.finditer(sentence.text, sentence.start, sentence.end) if sentence.is_asserted else ()
    ):
        near = [
            m
            for m in sentence.mentions
            if max(previous, blank.start() - 80) <= m.start < blank.start()
        ]
        previous = blank.end()
        if (
            not near
            or "except" in sentence.words
            or len(sentence.text[near[-1].end : blank.start()].split()) > 1
        ):
            continue
        own = {column for mention in near for column in mention.exact or mention.columns}
        asked = {
            c
            for each in (*given.question, *past.sentences)
            for mention in each.mentions
            if not cues.VAGUE_HEADERS.issuperset(mention.keys)
            for c in mention.columns
        }
        keys = [m for m in near if not m.is_weak and len(m.located.rows) == 1]
        columns = (own or asked).difference(*(key.located.whole for key in keys))
        if sentence.words & {"when", "where", "or", "with"}:
            return  # it describes a row, and denies nothing
        rows = [min(key.located.rows) for key in keys] or (
            index.body[:200] if own and "all" in sentence.words else []
        )
        filled = [
            r
            for r in rows
            if columns
            and not any(
                index.content(r, c).is_blank or index.content(r, c).keys == ("0",) for c in columns
            )
        ]
        if filled and (keys or len(filled) < len(rows)):
            start = (keys or near)[0].start
            span = sentence.offset + start, sentence.offset + blank.end()
            cells = [(row, min(columns)) for row in filled]
            finding = omission(span, cells, "The cell is not empty, but holds", index)
            yield Suspicion(finding, signs(no_column=not own, many_rows=len(rows) > 1))
