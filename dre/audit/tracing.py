"""Account for each figure of a sentence: as a cell, a derivation, a slip, or none of these.

The linker says from the surrounding words which cell was meant. Each account is weighed by that,
times the chance that it would give the digits which were written, and the heaviest is taken.
"""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dre.audit.arithmetic import Arithmetic, Operation, Topic, Value
from dre.audit.figures import gives, in_units_of, is_figure
from dre.audit.focus import Focus
from dre.audit.layout import Layout
from dre.audit.results import FigureStatus
from dre.audit.sentences import PLANS
from dre.audit.slips import OTHER_CELL, chance_if_miscopied, chance_if_unrelated, step
from dre.grounding.grounder import Grounding
from dre.grounding.links import Cell, Link
from dre.grounding.mentions import Kind, Mention
from dre.text.numbers import Number

SLIP_RATE = 0.1
_RIVALS = 16
_TEMPER = 0.9  # the linker is surer than it should be
_SMOOTHING = 0.1
_MIN_NOT_A_CELL = 0.1
_WRONG_UNIT = 0.01
_MAX_COINCIDENCE = 0.12

_BEFORE_NO_LEVEL = re.compile(
    r"(?i)\b(?:by|up|down|or|than|over|under|above|below|least|most|past|out of|another|added|shed"
    r"|gained|lost|grew|rose|fell|increased|decreased|declined|dropped|jumped|slipped|climbed|every"
    r"|(?:gain|drop|rise|fall|increase|decrease|decline|growth|improvement|gap|swing) (?:of|was))"
    r"(?: (?:about|around|roughly|nearly|almost|just|only|some|a further))?[ *]+$"
)
_AFTER_NO_LEVEL = re.compile(
    r"[ *]+(?:\w+ )?(?:more|less|fewer|higher|lower|above|below|ahead|behind|points?|pts|pp|times"
    r"|longer|shorter|increase|decrease|growth|rise|drop|gain|decline)\b"
)
_BEFORE_BOUND = re.compile(
    r"(?i)\b(?:about|around|roughly|nearly|almost|approximately|some|than|over|under|least)[ *]+$"
)
# An operation that is rare in reports is taken only where the sentence has a word for it.
_CUES: dict[Operation, re.Pattern[str]] = {
    "mean": re.compile(r"(?i)\b(?:average|mean|typical)"),
    "sum": re.compile(r"(?i)\b(?:combined|together|between them|both|total|two|sum|plus)"),
    "ratio": re.compile(r"(?i)\b(?:times|per|each|every|average|ratio)\b|\d[x×]|fold"),
}


class Trace(NamedTuple):
    mention: Mention
    status: FigureStatus
    cells: tuple[Cell, ...] = ()
    working: str = ""
    confidence: float = 0


@dataclass
class _Target:
    """A figure, with the chance of each cell from the words around it and its unit."""

    link: Link
    number: Number
    own: dict[Cell, float]  # the cells that hold it, weighed by how well they do
    rivals: dict[Cell, float]
    not_a_cell: float


class Tracer:
    """Traces the sentences of one paragraph, in order."""

    def __init__(self, grounding: Grounding, layout: Layout, arithmetic: Arithmetic) -> None:
        self._passage, self._arithmetic = grounding.passage, arithmetic
        self._layout, self._index = layout, layout.index
        self._scored = {
            link.mention.start: (scored, at)
            for scored in grounding.scored
            for at, link in enumerate(scored.links)
        }
        self._earlier: list[Cell] = []

    def trace(self, start: int, end: int) -> list[Trace]:
        """The figures of the sentence between these offsets of the passage."""
        passage = self._passage
        mentions = passage.mentions[passage.first_from(start) : passage.first_from(end)]
        figures = [
            each
            for each in mentions
            if each.kind is Kind.NUMBER and each.number
            if is_figure(passage.text, each.start, each.end, each.number)
        ]
        focus = Focus(passage, self._layout, start, end) if figures else None
        targets = [self._target(each, focus) for each in figures if each.start in self._scored]
        if not targets:
            return [Trace(each, "untraced") for each in figures]
        text = passage.text[start:end]
        # A first pass finds the plain quotes, which the other figures may follow from.
        first = [self._account(each, text, [], None) for each in targets]
        topic, traces = self._topic(mentions), []
        for at, target in enumerate(targets):
            others = [*first[max(at - 4, 0) : at][::-1], *first[at + 1 : at + 5]]
            quoted = [each.cells[0] for each in others if each.status == "quoted"]
            row, column = target.link.expected
            own = Topic(quoted or self._earlier, [*topic.rows, row], [*topic.columns, column])
            traces.append(self._account(target, text, quoted, own))
        self._earlier = [each.cells[0] for each in traces if each.status == "quoted"]
        return traces

    def _target(self, mention: Mention, focus: Focus) -> _Target:
        assert mention.number
        scored, at = self._scored[mention.start]
        view, fits = scored.chunk.view, scored.chunk.fits[at]
        prior = scored.cells[at]
        # The linker may be sure of the wrong one of two rows that a sentence is about.
        if subjects := [view.row_at[row] for row in focus.subjects if row in view.row_at]:
            prior = prior.copy()
            prior[subjects] += _SMOOTHING * prior.sum(0) * view.is_cell[subjects] / len(subjects)
        prior = np.where(np.isnan(view.values) & (fits == 0), 0, prior**_TEMPER)
        places = [
            *np.argsort(-prior, axis=None)[:_RIVALS].tolist(),
            *np.argsort(-prior * fits, axis=None)[:3].tolist(),
        ]
        own, rivals = {}, {}
        for row, column in (divmod(each, prior.shape[1]) for each in dict.fromkeys(places)):
            cell = view.rows[row], view.columns[column]
            if not prior[row, column] or self._layout.is_label(cell):
                continue
            chance = float(prior[row, column]) * self._unit_fit(mention.number, cell)
            chance *= focus.weight(cell, mention)
            if fit := self._value_fit(mention, cell, float(fits[row, column])):
                own[cell] = chance * fit
            elif self._index.entry_at(*cell).number:
                rivals[cell] = chance
        none = max(float(scored.none[at]), _MIN_NOT_A_CELL)
        scale = (1 - float(scored.none[at]) + 0.1) / (
            sum(own.values()) + sum(rivals.values()) + 0.1
        )
        own, rivals = ({c: chance * scale for c, chance in each.items()} for each in (own, rivals))
        if self._is_no_level(mention):
            rivals, none = {cell: chance / 30 for cell, chance in rivals.items()}, 1
        return _Target(scored.links[at], mention.number, own, rivals, none)

    def _is_no_level(self, mention: Mention) -> bool:
        """Whether the words make it a change or a limit, and not a level that was recorded."""
        text, start = self._passage.text, max(mention.start - 40, 0)
        return bool(
            _BEFORE_NO_LEVEL.search(text, start, mention.start)
            or _AFTER_NO_LEVEL.match(text, mention.end)
        )

    def _unit_fit(self, number: Number, cell: Cell) -> float:
        entry, layout = self._index.entry_at(*cell), self._layout
        if number.is_percent:
            is_unmarked = not layout.is_money(cell) and abs(entry.value) <= 100
            return (
                1
                if entry.is_percent or abs(entry.value) < 1
                else 0.1
                if is_unmarked
                else _WRONG_UNIT
            )
        if entry.is_percent:
            return _WRONG_UNIT if number.currency or number.scale else 0.1
        if number.currency and layout.states_money[self._index.table_of(cell[0])]:
            return 1 if layout.is_money(cell) else _WRONG_UNIT
        return 1

    def _value_fit(self, mention: Mention, cell: Cell, quality: float) -> float:
        """Grounding allows for loose rounding, which a report may use only after "about"."""
        assert mention.number
        entry = self._index.entry_at(*cell)
        if (
            not quality
            or self._index.grid[cell[0]][self._index.place(*cell).column] in mention.misscaled
        ):
            return 0
        if not entry.number or quality > 0.75:
            return quality
        if gives(mention.number, entry.value, entry.scale, entry.is_percent):
            return quality
        start = max(mention.start - 20, 0)
        return (
            quality
            if _BEFORE_BOUND.search(self._passage.text, start, mention.start)
            else quality / 100
        )

    def _topic(self, mentions: list[Mention]) -> Topic:
        rows, columns = [], dict[int, float]()
        for mention in mentions:
            if mention.start in self._scored and not mention.is_amount:
                scored, at = self._scored[mention.start]
                rows += [cell[0]] if (cell := scored.links[at].cell) else []
            for number, share in mention.matches.items() if not mention.is_amount else ():
                entry = self._index.entries[number]
                if entry.is_label and len(entry.columns) == 1:
                    columns[entry.columns[0]] = columns.get(entry.columns[0], 0) + share
        return Topic([], rows, sorted(columns, key=lambda column: (-columns[column], -column))[:5])

    def _account(
        self, target: _Target, text: str, quoted: list[Cell], topic: Topic | None
    ) -> Trace:
        mention, number = target.link.mention, target.number
        accounts = [
            (target.not_a_cell * chance_if_unrelated(number) / 2, Trace(mention, "untraced"))
        ]
        if target.own:
            cell = max(target.own, key=target.own.__getitem__)
            accounts.append(
                (
                    sum(target.own.values()) * (0.1 if cell in quoted else 1),
                    Trace(mention, "quoted", (cell,)),
                )
            )
        if topic and (found := self._derivation(number, text, topic)):
            value, rank = found
            trace = Trace(mention, "derived", value.cells, value.working)
            accounts.append(
                (
                    max(target.not_a_cell, 0.3 * (value.operation == "total")) * 0.25 / (rank + 1),
                    trace,
                )
            )
        if target.rivals and not PLANS.search(text):
            slips = {
                cell: chance * self._chance_of_slip(target, cell) * (0.1 if cell in quoted else 1)
                for cell, chance in target.rivals.items()
            }
            cell = max(slips, key=slips.__getitem__)
            accounts.append(
                (SLIP_RATE * sum(slips.values()), Trace(mention, "contradicted", (cell,)))
            )
        weight, trace = max(accounts, key=lambda each: each[0])
        return trace._replace(confidence=weight / sum(each[0] for each in accounts))

    def _chance_of_slip(self, target: _Target, meant: Cell) -> float:
        """That the figure was written for this cell: miscopied, or read from one in line with it."""
        chance = chance_if_miscopied(target.number, self._index.entry_at(*meant))
        mention, (row, column) = target.link.mention, meant
        steps = [
            abs(r - row) + abs(c - column)
            for number, quality in mention.matches.items()
            if quality >= 0.6 and not (entry := self._index.entries[number]).is_label
            for r, c in zip(entry.rows[:64], entry.columns[:64], strict=True)
            if (r == row) != (c == column)
        ]
        return chance + (OTHER_CELL / (4 * min(steps)) if steps else 0)

    def _derivation(self, number: Number, text: str, topic: Topic) -> tuple[Value, float] | None:
        """The first value that gives the number, and how many of its size came before.

        The search ends where a match would be too likely by chance.
        """
        written, tried = abs(float(number.value)), set[float]()
        allowed = {operation for operation, cue in _CUES.items() if cue.search(text)}
        rank = 0.0
        for value in self._arithmetic.derivable(topic):
            if value.operation in _CUES and value.operation not in allowed:
                continue
            if number.is_percent and not value.is_percent and value.operation != "difference":
                continue
            if value.is_percent and value.operation != "difference" and not number.is_percent:
                continue
            if not number.is_percent and self._unit_fit(number, value.cells[0]) < 0.1:
                continue
            if gives(number, value.size, value.scale, value.is_percent):
                return value, rank
            rank += 1
            sizes = in_units_of(number, abs(value.size), value.scale, value.is_percent)
            tried.update(size for size in sizes if written / 3 < size < written * 3)
            if len(tried) * step(number) / math.log(9) > _MAX_COINCIDENCE:
                break
        return None
