"""A denial of what a row holds: "Week 5 was not played at Lake Oval"."""

import re
from collections.abc import Iterator

from dre.judges.cells.checks._findings import correction, shown
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_DENIES = re.compile(
    r"(?:is|was|does|did|are|were) ?n[o'’]?t"
    r"(?: (?:play|played|held|based|located|have|belong))?(?: (?:at|in|from|for|to))?(?: an?| the)?"
)
_OPENING = re.compile(r"(?:(?:so|thus|therefore|however|but),? ?)?(?:the)?")


def false_denial(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    """Only a sentence that says nothing else: any further word may narrow what is denied."""
    if "not" not in sentence.words or not 1 < len(sentence.mentions) < 4:
        return
    *naming, value = sentence.mentions
    rows = _rows_named(naming)
    if (
        len(rows) != 1
        or value.kind != "name"
        or value.is_weak
        or not sentence.is_asserted
        or not _OPENING.fullmatch(sentence.between(None, naming[0]))
        or not _DENIES.fullmatch(sentence.between(naming[-1], value))
        or sentence.between(value, None).strip(".")
    ):
        return
    for column, holders in value.located.whole.items():
        if rows <= holders and column not in naming[-1].located.whole:
            cell, label = (min(rows), column), sentence.text[naming[0].start : naming[-1].end]
            finding = correction(Citation(sentence, value), label, [cell], given.index)
            finding.note = (
                f"{given.index.column_name(column)} for {label} is {shown(given.index, cell)}"
            )
            yield Suspicion(finding, signs(speaks_of_claim=given.in_question(value)))
            return


def _rows_named(naming: list[Mention]) -> frozenset[int]:
    """By a name, or by a column and its value."""
    first, last = naming[0], naming[-1]
    if first is last:
        return last.located.rows if last.kind == "name" and not last.is_weak else frozenset()
    columns = first.exact if first.stop == last.first else ()
    return frozenset().union(*(last.located.whole.get(column, ()) for column in columns))
