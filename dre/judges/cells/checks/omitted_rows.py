"""A list of the rows that meet a condition, or a walk through the table, that leaves rows out."""

from collections import Counter
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks import _partial_lists as partial
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.conditions import Condition
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.workings import Workings
from dre.records import Finding

_WALKED = 0.6  # of all rows are listed, for the list to be a walk
_NEARLY_WHOLE = 0.85
_SHORTEST_WALK = 3


def omitted_rows(listed: ListedRows, given: Given, _workings: Workings) -> Iterator[Finding]:
    index, listing = given.index, listed.listing
    items = [rows for rows in listed.items if not rows <= index.totals]
    if listing.is_abridged or listed.is_negated or listed.words & cues.SAMPLING or not items:
        return
    if listing.is_inline and len(items) == 2 and items[0] & items[1]:
        return  # two parts of one cell

    everything = _rows_above_total(listed, index)
    conditions = _conditions_met(items, everything, listed, given)
    is_stated = any(each in listed.stated and not each.is_limit for each in conditions)
    if len(items) < 2 and not (is_stated and "only" in listed.words):
        return
    scope = everything.intersection(*(condition.rows for condition in conditions))
    if not all(rows & scope for rows in items) or len(scope) > 4 * len(items):
        return

    missing = frozenset(
        row
        for row in _unlisted(items, scope) - partial.named_nearby(listed, given)
        if any(index.content(row, column).keys for column in listed.columns)
    )
    kept = scope - missing
    # An item that we could not read may be a row, in a spelling that we missed.
    if not kept or len(missing) <= listed.items.count(frozenset()):
        return
    # Almost any filter can be fitted to one or two rows left out of many.
    is_plain = len(kept) >= _NEARLY_WHOLE * len(scope) or any(
        not each.is_limit or each.column in index.measures for each in conditions
    )
    if partial.has_unspoken_filter(kept, missing, listed, given, is_plain):
        return
    if conditions:
        is_most = len(kept) * (2 if is_stated else 1) >= len(missing)
        is_omission = is_most and not partial.is_interrupted(kept, missing, listed)
    else:
        is_omission = (
            len(items) >= _SHORTEST_WALK
            and len(kept) >= _WALKED * len(scope)
            and partial.sets_out_to_walk(listed)
            and not partial.may_stop_early(kept, missing, listed, given)
        )
    if is_omission:
        column = next((c for c in listed.columns if c not in index.numeric), listed.columns[0])
        what = f"The list for {conditions[0].label}" if conditions else "The walk through the table"
        span = listing.items[0].start, listing.items[-1].end
        yield omission(
            span, [(row, column) for row in sorted(missing)], f"{what} leaves out", index
        )


def _rows_above_total(listed: ListedRows, index: TableIndex) -> Rows:
    """All rows, but a list that closes with a total ends there."""
    totals = (min(rows) for rows in listed.items if rows and rows <= index.totals)
    end = next(totals, None)
    rows = index.rows - index.totals if index.totals else index.rows
    return frozenset(row for row in rows if row < end) if end else rows


def _conditions_met(
    items: list[Rows], everything: Rows, listed: ListedRows, given: Given
) -> list[Condition]:
    return [
        condition
        for condition in listed.stated + given.conditions
        if len(condition.rows) < len(everything)
        and all(rows & condition.rows for rows in items)
        # Labels that share a word with the heading are no list of "the rows with" that word.
        and (
            condition.is_whole
            or condition.column != listed.columns[0]
            or condition.column in given.index.dated
        )
    ]


def _unlisted(items: list[Rows], scope: Rows) -> Rows:
    """A list of distinct values covers every row that has one; one with repeats counts rows."""
    missing = scope.difference(*items)
    counts = Counter(rows & scope for rows in items)
    is_counting = len(counts) < len(items) and sum(map(len, counts)) == len(scope - missing)
    if not is_counting or len(items) >= len(scope):
        return missing
    return missing.union(*(sorted(rows)[count:] for rows, count in counts.items()))
