"""The cells that bear out what a statement says."""

from collections.abc import Iterator

from dre.judges.cells.agreement import agrees
from dre.judges.cells.citations import Citation
from dre.judges.cells.index import TableIndex
from dre.judges.cells.statements import Statement, narrowed
from dre.judges.protocol import Support
from dre.records import Cell


def supports(statement: Statement, index: TableIndex) -> Iterator[Support]:
    subject = narrowed(statement)
    if subject is None or statement.subject is None:
        return
    for citation in statement.citations:
        for rows in (subject.rows, statement.subject.rows, statement.subject.spare):
            if cell := rows and _cell_of(citation, rows, index):
                yield Support(*citation.span, cell)
                break


def _cell_of(citation: Citation, rows: frozenset[int], index: TableIndex) -> Cell | None:
    places = citation.mention.located.places
    for column in sorted(citation.named or places, key=lambda c: c not in citation.exact):
        if shared := rows.intersection(places.get(column, ())):
            return min(shared), column
    if len(rows) == 1 and (citation.named or citation.mention.is_amount):
        for column in sorted(citation.named or index.measures):
            if agrees(citation.mention, index.content(min(rows), column)):
                return min(rows), column
    return None
