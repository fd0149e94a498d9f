"""A list with a row that does not belong: it fails the heading's condition, or comes twice."""

from collections import Counter
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import miscitation, shown
from dre.judges.cells.given import Given
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.tokens import phrase_keys
from dre.judges.cells.workings import Workings
from dre.records import Finding

_MOSTLY = 0.5
_SHORTEST_WALK = 5


def stray_row(listed: ListedRows, given: Given, _workings: Workings) -> Iterator[Finding]:
    if all(listed.items) and not listed.listing.is_inline:
        yield from _failing_the_heading(listed, given)
        yield from _listed_too_often(listed, given)


def _failing_the_heading(listed: ListedRows, given: Given) -> Iterator[Finding]:
    if listed.is_negated or listed.words & (cues.SEPARATING | cues.EXHAUSTING | {"or"}):
        return
    for condition in listed.stated:
        readings = [other for other in listed.stated if other.label == condition.label]
        rivals = [other for other in listed.stated if other.column == condition.column]
        if condition.is_limit or condition.column in listed.columns or rivals[1:]:
            continue
        allowed = frozenset().union(*(reading.rows for reading in readings))
        allowed |= frozenset().union(
            *given.index.locate(phrase_keys(condition.label)[0]).places.values()
        )
        fits = [not rows.isdisjoint(allowed) for rows in listed.items]
        if sum(fits) < max(2, _MOSTLY * len(fits)) or len(fits) > len(allowed) + 2:
            continue
        for item, rows, is_fit in zip(listed.listing.items, listed.items, fits, strict=True):
            lead, cell = item.citations[0], (min(rows), condition.column)
            is_owned_up = not lead.sentence.words.isdisjoint(cues.NEGATING) or any(
                condition.column in citation.columns for citation in item.citations
            )
            if not is_fit and lead.is_sure and not is_owned_up:
                name, truth = given.index.column_name(cell[1]), shown(given.index, cell)
                note = f"{name} for {lead.text} is {truth}, not {condition.label}"
                yield miscitation(lead, [cell], note)


def _listed_too_often(listed: ListedRows, given: Given) -> Iterator[Finding]:
    """In a walk with an item a row, a value cannot come more often than the table has it."""
    items, size = listed.items, len(given.index.rows)
    is_whole = given.index.rows - given.index.totals <= frozenset().union(*items)
    if size < _SHORTEST_WALK or not is_whole or not size <= len(items) <= size + 2:
        return
    seen: Counter[frozenset[int]] = Counter()
    for item, rows in zip(listed.listing.items, items, strict=True):
        seen[rows] += 1
        if seen[rows] == len(rows) + 1 and len(seen) > 1:
            lead = item.citations[0]
            note = f"{lead.text} is listed {items.count(rows)} times; the table has {len(rows)}"
            yield miscitation(lead, [(row, listed.columns[0]) for row in sorted(rows)], note)
