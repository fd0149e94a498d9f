"""A value that the table does not hold where the response says, or a near miss of one."""

from collections.abc import Iterator

from dre.judges.cells.agreement import found_in, near_misses
from dre.judges.cells.checks._doubts import statement_signs
from dre.judges.cells.checks._excuses import is_excused
from dre.judges.cells.checks._findings import correction, shown
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.past import Past
from dre.judges.cells.statements import Statement
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import is_year
from dre.records import Cell

_FEW_ROWS = 8


def absent_value(statement: Statement, given: Given, past: Past) -> Iterator[Suspicion]:
    subject, index = statement.subject, given.index
    rows = subject.rows if subject else index.rows
    for citation in statement.citations:
        mention = citation.mention
        if mention.located.places and not citation.is_misplaced:
            continue
        if subject and any(not rows.isdisjoint(each) for each in mention.located.whole.values()):
            continue  # `wrong_column` has it
        is_narrow = subject is not None and len(rows) <= _FEW_ROWS
        if mention.kind == "name" and citation.named <= index.numeric and citation.named:
            continue
        if mention.kind == "date" and subject and not subject.columns.isdisjoint(index.dated):
            continue  # the other end of a range
        near = _near_misses(citation, rows, index) if is_narrow or _is_distinctive(citation) else []
        cells = near or (_contradicted(citation, rows) if is_narrow else [])
        # An empty cell may be the very one that the question asks to fill.
        cells = [cell for cell in cells if index.content(*cell).keys]
        if not cells or is_excused(citation, statement, given, past):
            continue
        if not found_in(mention, rows, citation.named, index):
            label = subject.label if subject else shown(index, (cells[0][0], 0))
            yield Suspicion(
                correction(citation, label, cells, index),
                statement_signs(citation, statement, given, past) | signs(near_miss=near),
            )


def _is_distinctive(citation: Citation) -> bool:
    """With no row named, only a long number is unlikely to be a near miss by chance."""
    mention = citation.mention
    digits = len(mention.keys[0].replace(".", "").strip("0"))
    is_amount = mention.kind == "number" and not is_year(mention.keys[0])
    return is_amount and not mention.located.places and digits >= (3 if citation.named else 4)


def _contradicted(citation: Citation, rows: Rows) -> list[Cell]:
    # Over several rows, a number that none holds may be their sum.
    return [(row, citation.column) for row in rows] if citation.named and len(rows) == 1 else []


def _near_misses(citation: Citation, rows: Rows, index: TableIndex) -> list[Cell]:
    mention = citation.mention
    if mention.kind == "date":
        columns = sorted(citation.named or index.dated)
        return [(row, column) for row in sorted(rows) for column in columns if len(columns) == 1]
    return near_misses(mention, rows, citation.named or index.numeric, index)
