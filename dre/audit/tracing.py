"""Trace each figure of a sentence to the cells that the sentence is about.

Reports are worded more freely than `cells` can follow, so this asks less of the grammar: a figure
must be one of those cells or follow from them. One that only looks like such a cell is wrong.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from dre.audit.amounts import Amount, amount_at, are_one_series, total_of, worked_out
from dre.audit.figures import Figure, figures_in
from dre.audit.topics import Topic
from dre.judges.cells.index import TableIndex
from dre.records import Cell

_IS_CHANGE = re.compile(
    r"(?i)(?:\b(?:by|up|down|or|than|over|under|above|below|least|most|past|out of|another|added"
    r"|shed|gained|lost|grew|rose|fell|increased|decreased|declined|dropped|jumped|slipped|for"
    r"|(?:gain|drop|rise|fall|increase|decrease|decline|growth|improvement|gap) of))"
    r"(?: (?:about|around|roughly|nearly|almost|just|only|some|a further))? [-−$€£¥]*$"
)
_THEN_CHANGE = re.compile(
    r" (?:\w+ )?(?:more|less|fewer|higher|lower|above|below|ahead|behind|points?|pts|times|of"
    r"|increase|decrease|growth|rise|drop|gain|decline|new|a (?:day|week|month))\b"
)
_LOOSE = re.compile(r"(?i)\b(?:about|around|roughly|nearly|almost|approximately|some) [$€£¥]?$")
_MOST_CELLS, _MOST_ROWS = 120, 500


class Mismatch(NamedTuple):
    figure: Figure
    cell: Cell


@dataclass
class Trace:
    quoted: dict[Figure, Cell] = field(default_factory=dict)
    derived: set[Figure] = field(default_factory=set)
    mismatches: list[Mismatch] = field(default_factory=list)


def trace(text: str, topic: Topic, index: TableIndex) -> Trace:
    result, figures = Trace(), list(figures_in(text))
    rows = sorted(topic.rows or index.rows)[:_MOST_ROWS]
    near = [a for r in rows for c in sorted(index.measures) if (a := amount_at(index, (r, c)))]
    near = [each for each in near if topic.rows or each.cell[1] in topic.columns]
    if not near or not figures or len(near) > _MOST_CELLS:
        return result
    near.sort(key=lambda each: each.cell[1] not in topic.columns)
    for figure in figures:
        is_telling = figure.digits > 2 or figure.power or topic.unit_of(figure)
        sure = (a for a in near if is_telling or (topic.rows and _is_exactly(a, figure)))
        if found := next((each for each in sure if each.is_given_by(figure)), None):
            result.quoted[figure] = found.cell
    cited = [each for each in near if each.cell in result.quoted.values()]
    results = list(_derivable(near, cited, topic, index))
    for figure in (each for each in figures if each not in result.quoted):
        if any(each.is_given_by(figure) for each in results):
            result.derived.add(figure)
        elif _is_stated(text, figure) and (cell := _meant(figure, near, cited, topic)):
            result.mismatches.append(Mismatch(figure, cell))
    return result


def _is_exactly(amount: Amount, figure: Figure) -> bool:
    return amount.size == figure.size and amount.is_percent == figure.is_percent


def _derivable(
    near: list[Amount], cited: list[Amount], topic: Topic, index: TableIndex
) -> Iterator[Amount]:
    for first, second in combinations(near, 2):
        (row, column), (other_row, other_column) = first.cell, second.cell
        are_cited = first in cited and second in cited
        is_named = column in topic.columns or first in cited or second in cited
        if row == other_row:
            is_pair = are_cited or are_one_series(index, column, other_column)
        else:
            is_pair = column == other_column and is_named
        if is_pair:
            yield from (e for e in worked_out(first, second) if _fits(e, first, second, index))
    totals = {}
    for column in sorted(topic.columns | {each.cell[1] for each in cited}):
        whole = [a for row in index.body[:_MOST_ROWS] if (a := amount_at(index, (row, column)))]
        if whole:
            totals[column] = total = total_of(whole)
            yield from (total, total._replace(size=total.size / len(whole)))
            parts = [each for each in near if each.cell[1] == column] if topic.rows else []
            for part in (*parts, total_of(parts)) if parts else ():
                yield from (
                    part,
                    part._replace(size=100 * part.size / (total.size or 1), is_percent=True),
                )
    for one, other in combinations(totals, 2):
        if are_one_series(index, one, other):
            yield from worked_out(totals[one], totals[other])


def _fits(result: Amount, first: Amount, second: Amount, index: TableIndex) -> bool:
    """Two different measures give a rate, but seldom a sum."""
    return result.is_percent or are_one_series(index, first.cell[1], second.cell[1])


def _is_stated(text: str, figure: Figure) -> bool:
    """Whether it is given as a level that was recorded, not as a change or a limit."""
    start = max(figure.start - 40, 0)
    return not (
        _IS_CHANGE.search(text, start, figure.start)
        or _THEN_CHANGE.match(text, figure.end)
        or (_LOOSE.search(text, start, figure.start) and figure.digits < 3)
    )


def _meant(figure: Figure, near: list[Amount], cited: list[Amount], topic: Topic) -> Cell | None:
    """The closest cell of the figure's kind that the sentence does not already quote."""
    unit, gaps = topic.unit_of(figure), []
    if figure.digits < 3 and not unit and not (figure.power and topic.columns):
        return None
    for amount in (each for each in near if each not in cited):
        is_named = amount.cell[1] in (unit or topic.columns)
        if (unit and not is_named) or amount.is_percent != figure.is_percent:
            continue
        if not topic.rows and not topic.is_over_time:
            continue  # with no row named, it may be of a group that the table does not list
        if amount.size == figure.size and amount.power is not None:  # millions given as billions
            return amount.cell
        for size in filter(None, amount.sizes_for(figure) if figure.size else ()):
            factor = max(size / figure.size, figure.size / size)
            if factor <= (3 if unit else 1.6 if is_named else 1.25):
                gaps.append((not is_named, factor, amount.cell))
    return min(gaps)[2] if gaps else None
