"""A list with a row that does not belong: it fails the heading's condition, or comes twice."""

from collections import Counter
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import miscitation, shown
from dre.judges.cells.given import Given
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.past import Past
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import phrase_keys

_OWNING_UP = {"irrelevant", "than", "skip", "excluded"}
_MOSTLY = 0.5
_SHORTEST_WALK = 5


def stray_row(listed: ListedRows, given: Given, _past: Past) -> Iterator[Suspicion]:
    if all(listed.items):
        yield from _failing_the_heading(listed, given)
    if all(listed.items) and not listed.listing.is_inline:
        yield from _listed_too_often(listed, given)


def _failing_the_heading(listed: ListedRows, given: Given) -> Iterator[Suspicion]:
    index, listing = given.index, listed.listing
    if listed.is_negated or listed.words & (
        cues.EXHAUSTING | cues.DOUBTING | {"or", "other", "except"}
    ):
        return
    if not listing.is_inline and not (listing.heading and ":" in listing.heading[-1].ending):
        return
    for condition in listed.stated:
        readings = [other for other in listed.stated if other.label == condition.label]
        rivals = [other for other in listed.stated if other.column == condition.column]
        if (condition.column in listed.columns and not condition.is_limit) or rivals[1:]:
            continue
        allowed = frozenset().union(*(reading.rows for reading in readings))
        if not condition.is_limit:
            allowed = allowed.union(*index.locate(phrase_keys(condition.label)[0]).places.values())
        fits = [not rows.isdisjoint(allowed) for rows in listed.items]
        if sum(fits) < max(2, _MOSTLY * len(fits)) or len(fits) > len(allowed) + 2:
            continue
        for item, rows, is_fit in zip(listing.items, listed.items, fits, strict=True):
            lead, cell = item.citations[0], (min(rows), condition.column)
            is_owned_up = (
                not listing.is_inline and lead.sentence.words & _OWNING_UP
            ) or lead.sentence.words & cues.NEGATING
            if is_fit or not lead.is_sure or is_owned_up:
                continue
            name, truth = index.column_name(cell[1]), shown(index, cell)
            yield Suspicion(
                miscitation(
                    lead, [cell], f"{name} for {lead.text} is {truth}, not {condition.label}"
                ),
                signs(
                    by_limit=condition.is_limit,
                    embedded_list=listing.is_embedded,
                    accounts=index.has_years_as_columns or index.has_header_gaps,
                    among_arithmetic="=" in lead.sentence.text,
                    among_comparisons=not condition.is_limit and listed.words & cues.SEPARATING,
                    gives_true_value=any(condition.column in c.columns for c in item.citations),
                ),
            )


def _listed_too_often(listed: ListedRows, given: Given) -> Iterator[Suspicion]:
    """In a walk with an item a row, a value cannot come more often than the table has it."""
    items, size = listed.items, len(given.index.rows)
    is_whole = given.index.rows - given.index.totals <= frozenset().union(*items)
    if size < _SHORTEST_WALK or not is_whole or not size <= len(items) <= size + 2:
        return
    seen: Counter[frozenset[int]] = Counter()
    for item, rows in zip(listed.listing.items, items, strict=True):
        seen[rows] += 1
        if seen[rows] != len(rows) + 1 or len(seen) == 1:
            continue
        lead, first = item.citations[0], listed.listing.items[items.index(rows)].citations[0]
        if first.columns & lead.columns:
            note = f"{lead.text} is listed {items.count(rows)} times; the table has {len(rows)}"
            cells = [(row, listed.columns[0]) for row in sorted(rows)]
            yield Suspicion(miscitation(lead, cells, note), set())
