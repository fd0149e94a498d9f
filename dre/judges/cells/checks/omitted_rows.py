"""A list of the rows that meet a condition, or a walk through the table, that leaves rows out."""

import re
from collections import Counter
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks import _partial_lists as partial
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.checks._second_look import not_in_text
from dre.judges.cells.conditions import Condition, are_whole
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.past import Past
from dre.judges.cells.suspicions import Suspicion, signs

_WALKED = 0.55  # of all rows are listed, for the list to be a walk
_NEARLY_WHOLE = 0.85
_SHORTEST_WALK = 3
_LONG_ITEM = 250  # characters
_RESUMING = frozenset({"continue", "continuing", "rest", "remaining"})
_ROW_RANGE = re.compile(r"(?i)\b(?:rows|games|weeks) \d+ ?(?:-|–|to|and|,)")


def omitted_rows(listed: ListedRows, given: Given, past: Past) -> Iterator[Suspicion]:
    index, listing = given.index, listed.listing
    items = [rows for rows in listed.items if not rows <= index.totals]
    if listing.is_abridged or listed.is_negated or listed.words & cues.EXEMPLIFYING or not items:
        return
    if listing.is_inline and not listed.words.isdisjoint(("other", "rest", "remaining")):
        return
    if listing.is_inline and len(items) == 2 and items[0] & items[1]:
        return  # two parts of one cell

    everything = _rows_above_total(listed, index)
    conditions = _conditions_met(items, everything, listed, given)
    is_stated = any(each in listed.stated and not each.is_limit for each in conditions)
    says_only = not listed.words.isdisjoint(("only", "只"))
    if len(items) < 2 and not (is_stated and says_only and "other" not in listed.words):
        return
    scope = everything.intersection(*(condition.rows for condition in conditions))
    if not all(rows & scope for rows in items) or len(scope) > 4 * len(items):
        return

    named = partial.named_nearby(listed, given) | partial.named_in_passing(listed)
    missing = frozenset(
        row
        for row in _unlisted(items, scope, len(listed.items)) - named
        if not all(index.content(row, column).is_blank for column in listed.columns)
        and not index.is_section(row)
    )
    text = " ".join([*listing.lines, *(each.written for each in listing.heading + listing.closing)])
    missing = frozenset(not_in_text(missing, listed.columns, text, index))
    kept = scope - missing
    if not kept or not missing:
        return
    # Almost any filter can be fitted to one or two rows left out of many.
    is_plain = len(kept) >= _NEARLY_WHOLE * len(scope) or any(
        not each.is_limit or each.column in index.measures for each in conditions
    )
    if not conditions and (len(items) < _SHORTEST_WALK or len(kept) < _WALKED * len(scope)):
        return
    if len(listed.items) >= len(scope) and len(missing) <= listed.items.count(frozenset()):
        return  # it has an item for every row
    last = max((min(rows) for rows in items), default=0)
    ends_only = min(missing) > last
    ending = " ".join([*listing.lines[-2:], *(each.written for each in listing.closing)])
    if ends_only and (partial.stops_at_match(items, given) or partial.ARRIVAL.search(ending)):
        return
    is_resumed = listed.words & _RESUMING and max(missing) < min(kept)
    if is_resumed or partial.are_in_stretches(missing, kept, text, index):
        return
    column = next((c for c in listed.columns if c not in index.numeric), listed.columns[0])
    what = f"The list for {conditions[0].label}" if conditions else "The walk through the table"
    span = listing.items[0].start, listing.items[-1].end
    yield Suspicion(
        omission(span, [(row, column) for row in sorted(missing)], f"{what} leaves out", index),
        signs(
            filter_may_explain=partial.has_unspoken_filter(kept, missing, listed, given, is_plain),
            # An item that we could not read may be a row, in a spelling that we missed.
            unread_between=len(missing) <= listed.items.count(frozenset()),
            sampling_words=listed.words & cues.SAMPLING,
            embedded_list=listing.is_embedded,
            most_are_missing=conditions and len(kept) * (2 if is_stated else 1) < len(missing),
            interrupted=partial.is_interrupted(kept, missing, listed),
            ends_at_match=ends_only
            and not conditions
            and any(last in c.rows for c in given.conditions if not c.is_limit),
            condition_from_question=conditions and not any(c in listed.stated for c in conditions),
            short_list=len(items) < 3,
            by_repeats=any(missing & rows for rows in items),
            long_items=sum(map(len, listing.lines)) > _LONG_ITEM * len(listing.items),
            among_arithmetic=sum("=" in line and "+" in line for line in listing.lines) > 1,
            names_row_ranges=_ROW_RANGE.search(text),
            is_fragment=not are_whole(conditions, index),
            unread_filter=not conditions
            and (listed.stated or listed.words & {"where", "which", "who", "that"}),
            among_comparisons=listed.words & cues.SEPARATING
            and not any(c.is_limit for c in conditions),
            is_asked_row=missing <= given.asked_rows,
            by_limit=any(each.is_limit for each in conditions),
            no_purpose=not conditions and not partial.sets_out_to_walk(listed),
            may_stop_early=not conditions and partial.may_stop_early(kept, missing, listed, given),
            named_earlier=all(map(past.has_named, missing)),
            accounts=index.has_years_as_columns,
        ),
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


def _unlisted(items: list[Rows], scope: Rows, length: int) -> Rows:
    """A list of distinct values covers every row that has one; one with repeats counts rows."""
    missing = scope.difference(*items)
    counts = Counter(rows & scope for rows in items)
    is_counting = len(counts) < len(items) and sum(map(len, counts)) == len(scope - missing)
    if not is_counting or length >= len(scope):
        return missing
    return missing.union(*(sorted(rows)[count:] for rows, count in counts.items()))
