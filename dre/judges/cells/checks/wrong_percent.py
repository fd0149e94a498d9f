"""A percentage given for a row, with no column named, that none of its percentages is."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.checks._nearest import named_before
from dre.judges.cells.citations import Citation
from dre.judges.cells.citing import is_limit_or_operand
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_PERCENT = re.compile(r" ?%| (?:- )?percent\b")
_SHARE = re.compile(r"\S* (?:percent )?of\b")
_WORKED_OUT = cues.DERIVING | cues.COMPARING | {"total", "share", "proportion"}
_MOST_MENTIONS = 60


def wrong_percent(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    index = given.index
    if not index.percentages or sentence.calculation_start < sentence.end:
        return
    for clause in sentence.clauses:
        for value in clause.mentions[:_MOST_MENTIONS] if clause.is_asserted else ():
            if value.kind != "number" or not _PERCENT.match(sentence.text, value.end):
                continue
            is_known = (
                given.in_question(value) or given.in_context(value) or past.workings.produced(value)
            )
            names = named_before(sentence, value, past)
            if (
                not names
                or _SHARE.match(sentence.text, value.end)
                or is_known
                or is_limit_or_operand(sentence, value)
            ):
                continue
            # A column of fractions may be quoted in percent.
            columns = index.percentages.union(*(m.exact for m in clause.mentions[:_MOST_MENTIONS]))
            if found_in(value, frozenset(row for _, row in names), columns, index):
                continue
            name, row = names[0]
            amounts = {
                c: a for c in index.percentages if (a := index.content(row, c).amount) is not None
            }
            if amounts and float(value.keys[0]) <= max(100, 3 * max(amounts.values())):
                column = min(amounts, key=lambda c: abs(amounts[c] - float(value.keys[0])))
                yield Suspicion(
                    correction(Citation(sentence, value), name, [(row, column)], index),
                    signs(
                        among_arithmetic=clause.words & _WORKED_OUT,
                        accounts=index.has_years_as_columns,
                        one_of_several=len(names) > 1,
                        column_is_unclear=len(amounts) > 1,
                    ),
                )
