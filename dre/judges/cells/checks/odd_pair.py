"""In "A has 14, B has 12 and C has 17", a number that is not from the column of the others."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from dre.judges.cells import cues
from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_LINK = re.compile(r"[:(=–-]|(?:has|had|with|at|is|got|scored)(?: only| just)?|[有为是]")
_ENDS = re.compile(r"%?\**(?:[,.;)，、。](?!\d)| and | while |$)")
_FEWEST, _MOST = 3, 200
_MOSTLY = 0.6


def odd_pair(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    if len(sentence.mentions) < 2 * _FEWEST or not sentence.is_asserted:
        return
    pairs = [
        (name, number)
        for name, number in pairwise(sentence.mentions[:_MOST])
        if name.kind == "name" and number.kind == "number" and len(name.located.rows) == 1
        if _ENDS.match(sentence.text, number.end)
        and _LINK.fullmatch(sentence.between(name, number))
    ]
    index = given.index
    votes = Counter(
        column
        for name, number in pairs
        for column, rows in number.located.whole.items()
        if column in index.measures and name.located.rows <= rows
    )
    if len(pairs) < _FEWEST or not votes or max(votes.values()) < _MOSTLY * len(pairs):
        return
    columns = frozenset(c for c, count in votes.items() if count == max(votes.values()))
    # Home teams and away teams each have a column of scores.
    if len({min(name.located.places) for name, _ in pairs}) > 1:
        columns |= {
            c for name, n in pairs for c in n.located.places if c - 1 in name.located.places
        }
    for name, number in pairs:
        if not found_in(number, name.located.rows, columns, index):
            cells = [(min(name.located.rows), min(columns))]
            yield Suspicion(
                correction(Citation(sentence, number), sentence.quote(name), cells, index),
                signs(among_arithmetic=sentence.words & cues.COMPUTING),
            )
