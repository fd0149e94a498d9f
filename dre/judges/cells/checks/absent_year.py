"""A year's figure, given for a year that the table does not have."""

import re
from collections.abc import Iterator
from itertools import pairwise

from dre.judges.cells.checks._findings import miscitation
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import is_year, words

_YEAR_THEN_AMOUNT = re.compile(r",? ?(?:it )?(?:is|was|are|were|:)")
_AMOUNT_THEN_YEAR = re.compile(r"(?:%|[mb]illion|thousand)? ?(?:in|for)")
# A figure may rightly be carried into another year: as its opening balance, or as a forecast.
_CARRIED_OVER = words("""
    beginning start opening end ending closing january same remain constant unchanged
    forecast projected projection estimate estimated target budget baseline stay will prior
""")


def absent_year(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    index = given.index
    if not index.has_years_as_columns or not sentence.clauses:
        return
    if not all(clause.is_asserted for clause in sentence.clauses):
        return
    if any(t.key in _CARRIED_OVER for t in sentence.tokens[sentence.first : sentence.stop]):
        return
    for first, second in pairwise(sentence.mentions):
        year, amount = (first, second) if first.is_year else (second, first)
        link = _YEAR_THEN_AMOUNT if year is first else _AMOUNT_THEN_YEAR
        if year.kind != "number" or not year.is_year or not amount.is_amount:
            continue
        if sentence.word_before(year) not in ("in", "for", "fiscal", ""):
            continue
        if year.located.places or year.keys[0] in index.header_words or given.in_context(amount):
            continue
        homes = [(row, column) for column, rows in amount.located.whole.items() for row in rows]
        if len(homes) != 1 or not link.fullmatch(sentence.between(first, second)):
            continue
        name = index.column_name(homes[0][1])
        if any(map(is_year, name.split())):
            citation = Citation(sentence, amount)
            note = f"{citation.text} stands under {name}; the table has no {year.keys[0]}"
            finding = miscitation(citation, homes, note)
            yield Suspicion(finding, signs(restates_question=given.in_question(year)))
