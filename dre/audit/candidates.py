"""The cells that a figure may stand for, each with its chance before the digits are read.

The chances are the linker's, adjusted for what a report adds: units, the rows and periods in
view, and words that mark a change or a plan.
"""

import re
from dataclasses import dataclass

import numpy as np

from dre.audit.figures import gives, scale_of
from dre.audit.focus import Focus
from dre.audit.layout import Layout
from dre.audit.sentences import PLANS
from dre.grounding.links import Cell, Scored
from dre.grounding.mentions import Mention
from dre.text.numbers import Number
from dre.text.tokens import word_key

_MAX_RIVALS, _MAX_OWN = 20, 3
_TEMPER = 0.9  # the linker is surer than it should be
_OTHER_SUBJECT, _OTHER_PERIOD, _OTHER_COLUMN = 0.1, 0.05, 0.003
_MIN_NOT_A_CELL = 0.1
_UNLIKELY = 0.03
WRONG_UNIT = 0.01

_BEFORE_NO_LEVEL = re.compile(
    r"(?i)\b(?:by|up|down|or|than|over|under|above|below|least|most|past|out of|another|added|shed"
    r"|gained|lost|grew|rose|fell|increased|decreased|declined|dropped|jumped|slipped|climbed|every"
    r"|between|(?:gain|drop|rise|fall|increase|decrease|decline|growth|improvement|gap|swing)"
    r" (?:of|was))(?: (?:about|around|roughly|nearly|almost|just|only|some|a further))?[ *]+$"
)
_AFTER_NO_LEVEL = re.compile(
    r"[ *]+(?:\w+ )?(more|less|fewer|higher|lower|above|below|ahead|behind|points?|pts|pp|times"
    r"|longer|shorter|increase|decrease|growth|rise|drop|gain|decline)\b"
)
_BEFORE_HEDGE = re.compile(
    r"(?i)\b(?:about|around|roughly|nearly|almost|approximately|some|than|over|under|least)[ *]+$"
)


@dataclass
class Candidates:
    mention: Mention
    number: Number
    expected: Cell  # where the linker points
    own: dict[Cell, float]  # the cells that hold the figure
    rivals: dict[Cell, float]  # and those that do not
    not_a_cell: float


def find_candidates(scored: Scored, at: int, focus: Focus, layout: Layout) -> Candidates:
    link, view, fits = scored.links[at], scored.chunk.view, scored.chunk.fits[at]
    mention, prior = link.mention, _smoothed(scored, at, focus, layout)
    assert mention.number
    before, after = focus.around(mention)
    is_plan = PLANS.search(f"{focus.opening} {before[-70:]} {after[:25]}") is not None
    places = [
        *np.argsort(-prior, axis=None)[:_MAX_RIVALS].tolist(),
        *np.argsort(-prior * fits, axis=None)[:_MAX_OWN].tolist(),
    ]
    chances, fitting = {}, {}
    for row, column in (divmod(each, prior.shape[1]) for each in places):
        cell = view.rows[row], view.columns[column]
        if prior[row, column] and not layout.is_label(cell):
            weight = unit_fit(mention.number, cell, layout) * focus.weight(cell, mention)
            chances[cell] = float(prior[row, column]) * weight
            fitting[cell] = _value_fit(mention, cell, float(fits[row, column]), before, layout)

    none = float(scored.none[at])
    scale = (1 - none + _MIN_NOT_A_CELL) / (sum(chances.values()) + _MIN_NOT_A_CELL)
    is_no_level = _is_no_level(before, after, layout)
    # Where the tables hold plans too, the sentence may set a result against one.
    has_plans = is_plan and any(map(layout.is_plan, chances))
    own, rivals = {}, {}
    for cell, chance in chances.items():
        is_other_kind = is_plan and not layout.is_plan(cell)
        if fitting[cell]:
            is_unlikely = is_other_kind and not has_plans
            own[cell] = scale * chance * fitting[cell] * (_UNLIKELY if is_unlikely else 1)
        elif layout.index.entry_at(*cell).number and not is_other_kind:
            rivals[cell] = scale * chance * (_UNLIKELY if is_no_level else 1)
    none = 1 if is_no_level or is_plan else max(none, _MIN_NOT_A_CELL)
    return Candidates(mention, mention.number, link.expected, own, rivals, none)


def _is_no_level(before: str, after: str, layout: Layout) -> bool:
    """Whether the words make a figure a change or a limit. "Points" may be a column, though."""
    then = _AFTER_NO_LEVEL.match(after)
    is_change = then is not None and word_key(then[1]) not in layout.index.words
    return is_change or _BEFORE_NO_LEVEL.search(before[-40:]) is not None


def unit_fit(number: Number, cell: Cell, layout: Layout) -> float:
    entry = layout.index.entry_at(*cell)
    if number.is_percent:
        if entry.is_percent or abs(entry.value) < 1:
            return 1
        return WRONG_UNIT if layout.is_money(cell) or abs(entry.value) > 100 else 0.1
    if entry.is_percent:
        return WRONG_UNIT if number.currency or number.scale else 0.1
    if not number.currency or layout.is_money(cell) or not any(layout.states_money):
        return 1
    return WRONG_UNIT if layout.states_money[layout.index.table_of(cell[0])] else 0.3


def _smoothed(scored: Scored, at: int, focus: Focus, layout: Layout) -> np.ndarray:
    """Leave some chance for the sentence's other rows, and for other periods and columns."""
    prior, view = scored.cells[at].copy(), scored.chunk.view
    if subjects := [view.row_at[row] for row in focus.subjects if row in view.row_at]:
        spread = _OTHER_SUBJECT * prior.sum(0) + _OTHER_COLUMN
        prior[subjects] += spread * view.is_cell[subjects] / len(subjects)
    row, column = divmod(int(prior.argmax()), prior.shape[1])
    least = _OTHER_PERIOD * prior[row, column]
    series = layout.series((view.rows[row], view.columns[column])) if least else []
    for row, column in series:
        if row in view.row_at and column in view.column_at:
            place = view.row_at[row], view.column_at[column]
            prior[place] = max(prior[place], least)
    is_text = np.isnan(view.values) & (scored.chunk.fits[at] == 0)
    return np.where(is_text, 0, prior**_TEMPER)


def _value_fit(mention: Mention, cell: Cell, quality: float, before: str, layout: Layout) -> float:
    """Grounding allows for loose rounding, which a report may use only after a hedge."""
    assert mention.number
    index = layout.index
    entry = index.entry_at(*cell)
    if not quality or index.number_at(*cell) in mention.misscaled:
        return 0
    is_rounded = entry.number and gives(
        mention.number, entry.value, scale_of(entry), entry.is_percent
    )
    if not entry.number or quality > 0.75 or is_rounded or _BEFORE_HEDGE.search(before[-20:]):
        return quality
    return _UNLIKELY * quality
