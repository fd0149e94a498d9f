"""A walk by row number that loses its place: "Row 8: …" gives what stands in another row."""

from collections import Counter
from collections.abc import Iterator

from dre.judges.cells.checks._findings import correction, miscitation
from dre.judges.cells.given import Given
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.numbering import FIRST_ROW_NUMBERS
from dre.judges.cells.past import Past
from dre.judges.cells.suspicions import Suspicion, signs

_IN_STEP = 3  # items that must agree on the numbering before one can be out of step


def numbered_walk(listed: ListedRows, given: Given, _past: Past) -> Iterator[Suspicion]:
    """Row numbers alone are never wrong: only a break in the response's own numbering is."""
    index = given.index
    steps = [
        (item.number, item.citations, rows)
        for item, rows in zip(listed.listing.items, listed.items, strict=True)
        if item.number is not None and rows
    ]
    opening = Counter(
        first
        for number, _, rows in steps[:_IN_STEP]
        for first in FIRST_ROW_NUMBERS
        if number - first in rows
    )
    numberings = [first for first, count in opening.items() if count == _IN_STEP]
    numbers = [number for number, _, _ in steps]
    if not numberings or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return
    first = max(numberings, key=lambda first: sum(n - first in rows for n, _, rows in steps))
    for number, citations, rows in steps:
        row = number - first
        citation = next((each for each in citations if each.rows and row not in each.rows), None)
        if row in rows or citation is None:
            continue
        if row >= len(index.table.rows):
            note = f"The table has {len(index.table.rows)} rows, so there is no row {number}"
            finding = miscitation(citation, [(min(rows), listed.columns[0])], note)
        else:
            column = min(citation.columns.intersection(listed.columns), default=listed.columns[0])
            finding = correction(citation, f"row {number}", [(row, column)], index)
        yield Suspicion(finding, signs(many_rows=len(rows) > 1))
        return
