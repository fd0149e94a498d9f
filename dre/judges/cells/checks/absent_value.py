"""A value that the table does not hold where the response says, or a near miss of one."""

from collections.abc import Iterator

from rapidfuzz.distance import OSA

from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction, is_excused, shown
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.statements import Statement
from dre.judges.cells.tokens import is_year
from dre.judges.cells.workings import Workings
from dre.records import Cell, Finding

_FEW_ROWS = 8
_MOST_ROWS = 100  # among more, any number is near some cell


def absent_value(statement: Statement, given: Given, workings: Workings) -> Iterator[Finding]:
    subject, index = statement.subject, given.index
    rows = subject.rows if subject else index.rows
    for citation in statement.citations:
        mention = citation.mention
        if mention.located.places and not citation.is_misplaced:
            continue
        if subject is None or len(rows) > _FEW_ROWS:
            cells = _near_misses(citation, rows, index) if _is_distinctive(citation) else []
        elif mention.kind == "date" and not subject.columns.isdisjoint(index.dated):
            continue  # the other end of a range
        else:
            cells = _near_misses(citation, rows, index) or _contradicted(citation, rows)
        # An empty cell may be the very one that the question asks to fill.
        cells = [cell for cell in cells if index.content(*cell).keys]
        if not cells or is_excused(citation, statement, given, workings):
            continue
        if not found_in(mention, rows | statement.rivals, citation.named, index):
            label = subject.label if subject else shown(index, (cells[0][0], 0))
            yield correction(citation, label, cells, index)


def _is_distinctive(citation: Citation) -> bool:
    """With no row named, only a long number is unlikely to be a near miss by chance."""
    mention = citation.mention
    digits = len(mention.keys[0].replace(".", "").strip("0"))
    is_amount = mention.kind == "number" and not is_year(mention.keys[0])
    return is_amount and not mention.located.places and digits >= (3 if citation.named else 4)


def _contradicted(citation: Citation, rows: Rows) -> list[Cell]:
    # Over several rows, a number that none holds may be their sum.
    if not citation.is_explicit or len(rows) > 1:
        return []
    return [(row, min(citation.named)) for row in rows]


def _near_misses(citation: Citation, rows: Rows, index: TableIndex) -> list[Cell]:
    """Cells that differ by one slip: a digit changed, added, dropped or swapped."""
    mention = citation.mention
    if mention.kind == "date":
        columns = sorted(citation.named or index.dated)
        return [(row, column) for row in sorted(rows) for column in columns if len(columns) == 1]
    said = mention.keys[0]
    if mention.kind != "number" or len(said.replace(".", "").lstrip("0")) < 3:
        return []
    return [
        (row, column)
        for row in (sorted(rows) if len(rows) <= _MOST_ROWS else ())
        for column in sorted(citation.named or index.numeric)
        for number in index.content(row, column).numbers
        if OSA.distance(said, number) == 1
        and is_year(said) == is_year(number)
        and (citation.named or len(said) == len(number))
    ][:1]
