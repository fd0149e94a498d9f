"""A claim that a value stands in more rows, or fewer, than it does: "X appears only once"."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.checks._scope import scope_of
from dre.judges.cells.conditions import conditions_in, rows_meeting
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words
from dre.text.numbers import NUMBER_WORDS

# Small counts only: they are read off the table. Larger ones are arithmetic, which is no DRE.
_COUNTS = {w: n for w, n in NUMBER_WORDS.items() if 0 < n < 5} | {
    "once": 1,
    "twice": 2,
    "a single": 1,
}
_COUNT = rf"(?:only |just |exactly )?\**(?P<count>{'|'.join(_COUNTS)}|[1-4])\**"
_END = r"(?= ?[.,:;(](?!\d)|$)"
_CLAIMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<what>[^,;:]{1,80}?) (?:only )?(?:appears|occurs|is (?:only )?(?:listed|mentioned)) "
        rf"(?:in )?{_COUNT}(?:(?<=ce)|(?<=ce\*\*)| times| rows?| entry| entries)"
        rf"(?: in the (?:table|data|[\w\"' ]{{1,30}} column))?{_END}",
        rf"(?:there(?: is| are|['’]s| was| were)|table (?:shows|has|lists|contains)|we "
        rf"(?:find|see)) "
        rf"{_COUNT} (?P<what>[a-z]+ [^;:]{{1,100}}?){_END}",
    )
]
_VERBS = words("appear occur listed mentioned there table find see")
_RELATIVE = cues.SEPARATING | {"such", "each", "per", "different", "separate"}
_MOST_UNREAD = 2


def miscounted_rows(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if not sentence.clauses or sentence.words.isdisjoint(_VERBS):
        return
    if not all(clause.is_asserted for clause in sentence.clauses) or sentence.words & _RELATIVE:
        return
    searches = (pattern.search(sentence.text, sentence.start, sentence.end) for pattern in _CLAIMS)
    if not (claim := next(filter(None, searches), None)):
        return
    scope, index = scope_of(sentence, *claim.span("what"), given.index), given.index
    rows, count = (
        scope.rows - index.totals,
        _COUNTS.get(claim["count"].lower()) or int(claim["count"]),
    )
    readings = [rows, *(each.rows for each in scope.conditions)]
    readings.append(rows_meeting(conditions_in([sentence], index)))
    readings += [found for value in scope.values for found in value.located.places.values()]
    if (
        not rows
        or not scope.values
        or index.is_section(min(rows))
        or len(scope.unread) > _MOST_UNREAD
        or count in map(len, readings)
    ):
        return
    span = sentence.offset + scope.values[0].start, sentence.offset + scope.values[-1].end
    cells = [
        (row, max(scope.conditions, key=lambda c: row in c.rows).column) for row in sorted(rows)
    ]
    finding = omission(span, cells, f"The table has {len(rows)}, not {count}, of", index)
    if count > len(rows):
        finding.kind = "incorrect_citation"
    others = [each for each in given.conditions if not each.rows >= rows]
    yield Suspicion(
        finding,
        signs(
            unread_words=scope.unread - {"occur"},
            question_filters=any(len(each.rows & rows) == count for each in others),
            named_earlier=all(map(past.has_named, rows)),
            by_limit=any(each.is_limit for each in scope.conditions),
            counts_too_many=count > len(rows),
            speaks_of_claim=past.speaks_of_claim(sentence) and str(count) in given.question_keys,
            of_one_row=any(each.kind == "row" and not each.is_weak for each in sentence.mentions),
            is_fragment=not all(each.is_whole for each in scope.conditions),
            is_conclusion=sentence.words & {"therefore", "thus", "so", "hence"},
        ),
    )
