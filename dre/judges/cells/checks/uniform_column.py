"""A claim that every row has some value, when a few do not."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import miscitation, shown
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_EVERY_ROW = re.compile(
    r"(?i)\b(?:all(?: of)?(?: the)? (?:rows|entries|records)|(?:each|every)"
    r"(?: single)? (?:row|entry))\b"
    r"(?!(?: in the table)? (?:where|with|for|that|from|of|except))"
)
_HEDGING = {"or", "almost", "most", "these", "which"}
_LIMITING = cues.SEPARATING | cues.SUPPOSING | cues.NEGATING | cues.EXEMPLIFYING | _HEDGING
_MOSTLY = 0.6


def uniform_column(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if sentence.words.isdisjoint(cues.EXHAUSTING) or sentence.words & _LIMITING:
        return
    values = [each for each in sentence.mentions if each.is_value and not each.is_weak]
    if len(values) != 1 or not sentence.is_asserted or not _EVERY_ROW.search(sentence.written):
        return
    index, citation = given.index, Citation(sentence, values[0])
    rows = frozenset().union(*values[0].located.places.values())
    others = [row for row in index.body if row not in rows and not index.is_section(row)]
    if others and len(rows) >= _MOSTLY * len(index.body):
        cells = [(row, citation.column) for row in others]
        note = f"Not every row has {citation.text}: one has {shown(index, cells[0])}"
        is_restated = past.speaks_of_claim(sentence) and given.in_question(values[0])
        yield Suspicion(miscitation(citation, cells, note), signs(speaks_of_claim=is_restated))
