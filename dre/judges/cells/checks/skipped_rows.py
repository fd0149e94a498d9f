"""A walk down the table that steps over a row, or stops short of the end."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.checks._partial_lists import (
    ARRIVAL,
    SECOND_THOUGHT,
    are_in_stretches,
    is_separable,
)
from dre.judges.cells.checks._second_look import not_in_text
from dre.judges.cells.conditions import conditions_in
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.past import Past
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words
from dre.judges.cells.walks import Walk

_THOROUGH = cues.EXHAUSTING | words("through scan scanning")
_LONG_WALK = 8
_LONGEST_TAIL = 0.35


def skipped_rows(walk: Walk, given: Given, past: Past) -> Iterator[Suspicion]:
    index, steps = given.index, walk.steps
    is_one_sentence = steps[0].stop.sentence is steps[-1].stop.sentence
    # A run of bare numbers is for `operand_list`.
    if walk.is_abridged or (is_one_sentence and all(s.stop.mentions[0].is_amount for s in steps)):
        return
    visited = frozenset(step.row for step in steps)
    scope, is_filtered = _scope(walk, visited, given)
    gaps = [
        (row, after)
        for before, after in pairwise(steps)
        for row in range(before.row + 1, after.row)
        if row in scope and not index.is_section(row)
        if not any(row in each.rows for each in (before.stop, *after.passed, after.stop))
    ]
    missing = [row for row, _ in gaps] or _tail(walk, scope)
    asked_rows = given.asked_rows
    has_arrived = not asked_rows.isdisjoint(step.row for step in steps[-2:])
    if not gaps and (has_arrived or any(map(ARRIVAL.search, walk.text[1:][-5:]))):
        return  # a scan that stops at its match
    stops = [step.stop for step in steps]
    columns = Counter(
        c
        for stop in stops
        for c in {c for m in stop.mentions for c in m.located.whole or m.located.places}
    )
    column, shared = columns.most_common(1)[0]
    missing = [
        row
        for row in not_in_text(missing, columns, " ".join(walk.text), index)
        if not index.content(row, column).is_blank
        and not (row in asked_rows and past.has_named(row))
    ]
    if all(
        len(stop.mentions) == 1 for stop in stops
    ):  # a list of one column may give each value once
        given_once = {index.content(row, column).keys for row in visited}
        missing = [row for row in missing if index.content(row, column).keys not in given_once]
    if not missing or 2 * len(missing) > len(visited) or (not gaps and visited & index.totals):
        return
    if are_in_stretches(missing, visited, " ".join(walk.text), index):
        return
    opening = {word for sentence in walk.opening for word in sentence.words}
    cells = [(row, column) for row in missing]
    asked = {c for s in (*walk.opening, *given.question) for m in s.mentions for c in m.columns}
    glanced = [s.rows for step in steps for s in step.passed if len(s.rows) == 1]
    yield Suspicion(
        omission(
            (stops[0].span[0], stops[-1].span[1]),
            cells,
            "The walk through the table leaves out",
            index,
        ),
        signs(
            ends_only=not gaps,
            interrupted=not gaps and any(map(SECOND_THOUGHT.match, walk.text[-4:])),
            mixed_columns=4 * shared < 3 * len(stops),
            among_arithmetic=sum("=" in text for text in walk.text) > 1
            and len(index.table.header) < 4,
            uneven_steps=len({id(stop.sentence) for stop in stops}) not in (1, len(stops)),
            short_list=len(visited) < 6,
            long_walk=len(visited) >= _LONG_WALK,
            many_gaps=len({id(step) for _, step in gaps}) > 1 and 4 * len(missing) > len(visited),
            filtered_walk=is_filtered,
            says_every_row=opening & _THOROUGH,
            sampling_words=opening & cues.SAMPLING,
            unread_between=any(step.unread for _, step in gaps),
            filter_may_explain=is_separable(visited, frozenset(missing), asked, index),
            named_earlier=all(map(past.has_named, missing)),
            named_just_before=past.named_lately(frozenset(missing), stops[0].span[0] + 400),
            one_sentence=is_one_sentence,
            out_of_order=any(row in rows for rows in glanced for row in missing),
            question_is_positional=given.question_keys & cues.POSITIONAL,
            accounts=index.has_years_as_columns,
        ),
    )


def _scope(walk: Walk, visited: Rows, given: Given) -> tuple[Rows, bool]:
    """The rows that it set out to visit: those that share all that the visited ones share."""
    index = given.index
    span = range(min(visited), min(max(visited) + 2 * len(visited), len(index.table.rows)))
    rows = everything = frozenset(span) - index.totals
    for condition in conditions_in(walk.opening, index) + given.conditions:
        if visited <= condition.rows:
            rows &= condition.rows
    for column in range(len(index.table.header)):
        rows = _sharing(visited, rows, column, index)
    return rows, rows != everything


def _sharing(visited: Rows, rows: Rows, column: int, index: TableIndex) -> Rows:
    ours = [index.content(row, column) for row in visited]
    if len({cell.keys for cell in ours}) == 1:
        return frozenset(r for r in rows if index.content(r, column).keys == ours[0].keys)
    if not any(cell.is_blank for cell in ours) and column in index.measures:
        return frozenset(row for row in rows if not index.content(row, column).is_blank)
    return rows


def _tail(walk: Walk, scope: Rows) -> list[int]:
    last = walk.steps[-1].row
    rest = [
        r
        for r in sorted(scope)
        if r > last and not any(r in s.rows for s in (walk.steps[-1].stop, *walk.closing))
    ]
    return rest if len(rest) <= _LONGEST_TAIL * len(walk.steps) else []
