"""A claim that a value stands in more rows, or fewer, than it does: "X appears only once"."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.clauses import Clause
from dre.judges.cells.given import Given
from dre.judges.cells.sentences import Sentence
from dre.records import Finding
from dre.values.numbers import NUMBER_WORDS

_COUNTS = {word: NUMBER_WORDS[word] for word in ("one", "two", "three")} | {"once": 1, "twice": 2}
_COUNT = rf"(?:only |just )?(?P<count>{'|'.join(_COUNTS)}|[123])"
# Small counts only: they are read off the table. Larger ones are arithmetic, which is no DRE.
_CLAIMS = [
    re.compile(pattern)
    for pattern in (
        rf"§ (?:only )?(?:appears|occurs|is (?:only )?(?:listed|mentioned)) (?:in )?{_COUNT}"
        r"(?:(?<=ce)| times| rows?| entry| entries)"
        r"(?: in the (?:table|data|¤ column))?(?: ?[.,:(]|$)",
        rf"there(?: is| are|s) {_COUNT} (?:rows?|entry|entries) (?:for|with|where) "
        r"(?:(?:the|a) )?(?:¤ (?:column |value )?(?:is |of |as )?)?§(?: ?[.,:(]|$)",
    )
]


def miscounted_rows(sentence: Sentence, clauses: list[Clause], given: Given) -> Iterator[Finding]:
    if sentence.words.isdisjoint(("appear", "occur", "listed", "mentioned", "there")):
        return
    values = [mention for mention in sentence.mentions if mention.is_value and not mention.is_weak]
    if len(values) != 1 or not all(clause.is_asserted for clause in clauses):
        return
    located, outline = values[0].located, sentence.outline()
    claim = next(filter(None, (pattern.search(outline) for pattern in _CLAIMS)), None)
    if not claim or not located.whole or sentence.words & cues.SEPARATING:
        return
    count = _COUNTS.get(claim["count"]) or int(claim["count"])
    readings = [*located.whole.values(), *located.places.values()]
    readings.append(frozenset().union(*located.whole.values()))
    # The count may be of the rows that also pass a limit in the question.
    is_filtered = any(condition.is_limit for condition in given.conditions)
    if not is_filtered and all(len(rows) != count for rows in readings):
        column, rows = max(located.whole.items(), key=lambda pair: len(pair[1]))
        span = sentence.offset + values[0].start, sentence.offset + values[0].end
        reason = f"The table has {len(rows)}, not {count}, of"
        finding = omission(span, [(row, column) for row in sorted(rows)], reason, given.index)
        if count > len(rows):
            finding.kind = "incorrect_citation"
        yield finding
