"""A name given for a row's column that the table holds nowhere: "Lyon's coach is Ann Roe"."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.agreement import agrees
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion
from dre.judges.cells.tokens import phrase_keys, words

_NAME_AFTER = re.compile(
    r"""["'*]*(?::| is| was)[ *"']+(?P<name>[A-Z][a-z]+(?: [A-Z][a-z]+){0,3})["'*]*(?:[.,;]|$)"""
)
# These have other names that share no letters with the cell: "Dutch" for "Netherlands".
_LOOSELY_NAMED = words("country nation nationality state position party result outcome")
_SHORTEST_NAME = 4  # letters; a shorter cell is a code


def invented_name(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    if len(sentence.clauses) != 1 or not sentence.clauses[0].is_asserted:
        return
    index = given.index
    subjects = [m for m in sentence.mentions if m.kind == "name" and not m.is_weak]
    if len(subjects) != 1:
        return
    subject = subjects[0]
    rows = frozenset().union(*subject.located.places.values())
    for column in sentence.mentions:
        if column.kind != "column" or column.is_weak or len(column.columns) != 1 or len(rows) != 1:
            continue
        # "The coach of Lyon is…" has its subject between the column and the name.
        is_nested = (
            sentence.between(column, subject) in ("of", "for") and column.end < subject.start
        )
        said = _NAME_AFTER.match(sentence.text, subject.end if is_nested else column.end)
        if not said or not (cues.VAGUE_HEADERS | _LOOSELY_NAMED).isdisjoint(column.keys):
            continue
        keys, cell = phrase_keys(said["name"])[0], (min(rows), min(column.columns))
        name, truth = Mention("name", 0, 0, *said.span("name"), keys), index.content(*cell)
        is_known = any(key in index.terms or key in cues.COMMON for key in keys)
        if is_known or given.in_question(name) or given.in_context(name) or truth.numbers:
            continue
        if len("".join(truth.keys)) >= _SHORTEST_NAME and not agrees(name, truth):
            finding = correction(Citation(sentence, name), sentence.quote(subject), [cell], index)
            yield Suspicion(finding, set())
