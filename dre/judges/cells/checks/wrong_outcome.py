"""The right score with the wrong result: "won 24–17" for the cell "L 24–17"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.statements import Statement
from dre.judges.cells.suspicions import Suspicion
from dre.judges.cells.synonyms import OUTCOMES

_AGAINST = re.compile(
    r"(?i)\b(?:they|the team) ((?P<won>beat|defeated|won against)|(?P<lost>lost (?:to|against))"
    r"|(?P<drawn>drew (?:with|against))) (?:the )?\**$"
)


def wrong_outcome(statement: Statement, given: Given, _past: Past) -> Iterator[Suspicion]:
    subject, index = statement.subject, given.index
    yield from _against_opponent(statement, given)
    for citation in statement.citations if subject else ():
        mention, sentence = citation.mention, citation.sentence
        said = OUTCOMES.get(sentence.word_before(mention)) if sentence.tokens else None
        if mention.kind != "figures" or not said or not subject:
            continue
        cells = [(r, c) for c, rows in mention.located.places.items() for r in rows & subject.rows]
        truths = {OUTCOMES.get(index.content(*cell).keys[0]) for cell in cells}
        word = sentence.tokens[mention.first - 1]
        # "Denver won 24–17" is true of the opponent in the row "L 24–17".
        has_agent = any(m.stop == mention.first - 1 and m.kind == "name" for m in sentence.mentions)
        if cells and truths.isdisjoint((said, None)) and not (has_agent and word.key[1:]):
            whole = Citation(sentence, replace(mention, start=word.start))
            yield Suspicion(correction(whole, subject.label, cells, index), set())


def _against_opponent(statement: Statement, given: Given) -> Iterator[Suspicion]:
    subject, index = statement.subject, given.index
    if not subject or len(subject.rows) != 1 or statement.link or not index.outcomes:
        return
    name, (row,) = subject.citations[0], subject.rows
    said = _AGAINST.search(name.sentence.text, max(name.mention.start - 30, 0), name.mention.start)
    for outcome, places in index.outcomes.items() if said else ():
        cells = [(row, column) for column, rows in places.items() if row in rows]
        if said and cells and not said[outcome] and len(places) == 1:
            words = replace(name.mention, start=said.start(1), end=said.end(1))
            finding = correction(Citation(name.sentence, words), subject.label, cells, index)
            yield Suspicion(finding, set())
