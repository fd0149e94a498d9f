"""A claim that no further row fits, when one does: "No other Belgian riders appear"."""

import re
from collections.abc import Iterator

from dre.judges.cells.checks._findings import omission, row_label
from dre.judges.cells.checks._scope import scope_of
from dre.judges.cells.conditions import rows_meeting
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.stops import stops_in
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words

_NO_OTHER = re.compile(
    r"(?i)(?:\bno (?:other|more|further|additional)s?\b|(?:n['’]t|not) (?:\w+ ){0,3}any others?\b"
    r"|\bnone of the other|\b(?:is|are|was|were) the only\b|\bthe only\b|没有其他)"
    r"(?P<what>.{0,140}?)(?=[,;] |[:，。]|$)"
)
_ONLY_IN_CHINESE = re.compile(r"(?P<what>[^，。：]{1,40})只有")
_VERB = re.compile(r" (?:is|are|was|were) ")
_EXCEPTING = words("besides except apart here")
_NOT_ONLY = words("not no false other this")
_MOST_UNREAD = 3


def no_other_rows(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if (
        sentence.words.isdisjoint(("no", "not", "none", "only", "没", "只"))
        or not sentence.is_asserted
    ):
        return
    claim, index = _NO_OTHER.search(sentence.text, sentence.start, sentence.end), given.index
    claim = claim or _ONLY_IN_CHINESE.search(sentence.text, sentence.start, sentence.end)
    is_only = bool(claim) and "only" in sentence.words
    if claim is None or sentence.words & _EXCEPTING or (is_only and sentence.words & _NOT_ONLY):
        return
    start, end = claim.span("what")
    # In "the only Belgian is Ann", Ann is no part of the condition.
    verb = _VERB.search(sentence.text, start, end) if is_only else None
    scope = scope_of(sentence, start, verb.start() if verb else end, index)
    conditions = scope.conditions or given.conditions
    if not scope.conditions and (
        scope.unread or scope.free_columns or len({c.label for c in conditions}) > 1
    ):
        return  # "no other" may mean any of several things
    rows = (
        scope.rows if scope.conditions or scope.values else rows_meeting(conditions)
    ) - index.totals
    if not 1 < len(rows) <= 30 or len(scope.unread) > _MOST_UNREAD:
        return
    here = [stop.rows for stop in stops_in(sentence, index) if len(stop.rows) < len(rows)]
    named = rows & past.named_lately(rows, sentence.offset + sentence.start).union(*here)
    if not named or named == rows:
        return
    missing = sorted(rows - named)
    span = (
        sentence.offset + claim.start(),
        sentence.offset + len(sentence.text[: claim.end()].rstrip(".")),
    )
    cells = [(row, row_label(index, conditions[0].column)) for row in missing]
    yield Suspicion(
        omission(span, cells, f"For {conditions[0].label}, the table also has", index),
        signs(
            condition_from_question=not scope.conditions,
            unread_words=scope.unread or scope.free_columns,
            many_unread_words=len(scope.unread) > 1,
            named_earlier=all(map(past.has_named, missing)),
            most_are_missing=len(missing) > len(named),
            says_only=is_only,
        ),
    )
