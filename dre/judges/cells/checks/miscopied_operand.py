"""A number in a calculation that is one slip away from a cell, and comes from nowhere else."""

from collections.abc import Iterator

from dre.judges.cells.agreement import found_in, near_misses
from dre.judges.cells.checks._findings import correction, shown
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_LEAST_DIGITS = 3
_UNIT = 9  # characters, as in " million"
_MOST_OPERANDS = 30


def miscopied_operand(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if sentence.calculation_start > sentence.end:
        return
    index, text = given.index, sentence.text
    numbers = [each for each in sentence.mentions if each.is_amount][:_MOST_OPERANDS]
    cited = [each for each in numbers if each.located.whole]
    for number in numbers if cited else ():
        digits = len(number.keys[0].replace(".", "").strip("0"))
        is_operand = number.end + _UNIT >= sentence.calculation_start
        if number.located.places or digits < _LEAST_DIGITS or not is_operand:
            continue
        # Only in the same expression as a real cell: what follows "=" is a result.
        beside = [
            c
            for c in cited
            if not set("=≈").intersection(text[min(c.end, number.end) : max(c.start, number.start)])
        ]
        is_known = given.in_question(number) or given.in_context(number)
        if not beside or is_known or past.workings.produced(number, sentence.offset + number.start):
            continue
        cells = near_misses(number, index.rows, index.numeric, index)
        if cells and not found_in(number, index.rows, frozenset(), index):
            row, column = cells[0]
            in_line = sum(row in c.located.rows or column in c.located.whole for c in beside)
            yield Suspicion(
                correction(Citation(sentence, number), shown(index, (row, 0)), cells, index),
                signs(
                    three_digits=digits == _LEAST_DIGITS and in_line < 2,
                    out_of_line=not in_line,
                    cell_also_cited=any(row in c.located.whole.get(column, ()) for c in cited),
                ),
            )
