"""A value given to both of the two rows just named, when only one has it: "Both are Danes"."""

import re
from collections.abc import Iterator

from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.stops import stops_in
from dre.judges.cells.suspicions import Suspicion

_OPENS = re.compile(
    r"(?:(?:so|and|indeed|yes),? )?(?:they (?:are |were )?both|both(?: of (?:them|these))?"
    r"(?: \w+s)? (?:are|were|have|had|play\w*))(?: \w+){0,4}:?"
)


def both_rows(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if "both" not in sentence.words or not sentence.clauses or not past.sentences:
        return
    values = [mention for mention in sentence.mentions if mention.is_value]
    if len(values) != 1 or values[0].is_weak or not sentence.clauses[0].is_asserted:
        return
    (value,), index = values, given.index
    if value not in sentence.clauses[0].mentions or sentence.words & {"or", "against"}:
        return
    if given.in_question(value) and past.speaks_of_claim(sentence):
        return
    stops = stops_in(past.sentences[-1], index)
    rows = frozenset().union(*(stop.rows for stop in stops))
    if len(rows) != 2 or not _OPENS.fullmatch(sentence.between(None, value)):
        return
    # After a comparison, "both" may mean the two things compared, or two other rows.
    is_name = any(
        stop.mentions[0].located.whole.keys() & value.located.whole.keys() for stop in stops
    )
    if is_name or "than" in past.sentences[-1].words:
        return
    lacking = [row for row in rows if not found_in(value, frozenset([row]), frozenset(), index)]
    if len(lacking) == 1 and value.located.whole:
        citation = Citation(sentence, value)
        stop = next(stop for stop in stops if lacking[0] in stop.rows)
        label = stop.sentence.quote(stop.mentions[0])
        cell = lacking[0], citation.column
        yield Suspicion(correction(citation, label, [cell], index), set())
