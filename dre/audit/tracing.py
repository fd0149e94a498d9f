"""Account for each figure of a sentence: as a cell, a derivation, a slip, or none of these.

Each account is weighed by its chance from the surrounding words, times the chance that it would
give the digits which were written. The heaviest is taken.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from dre.audit.arithmetic import Arithmetic, Operation, Topic, Value
from dre.audit.candidates import WRONG_UNIT, Candidates, find_candidates, unit_fit
from dre.audit.figures import in_units_of, is_figure, tolerance
from dre.audit.focus import Focus
from dre.audit.layout import Layout
from dre.audit.results import FigureStatus
from dre.audit.slips import chance_if_miscopied, chance_if_misread, chance_if_unrelated, step
from dre.grounding.grounder import Grounding
from dre.grounding.links import Cell
from dre.grounding.mentions import Mention
from dre.text.numbers import Number

SLIP_RATE = 0.1  # of quoted cells; a higher one finds more and raises more false alarms
_UNRELATED, _DERIVED = 0.5, 0.25  # of the figures that are no cell
_MIN_TOTAL = 0.3  # the linker often takes a column's total for one of its cells
_REPEATED = 0.1  # a sentence seldom quotes one cell twice
_MAX_COINCIDENCE = 0.12
_MIN_CONFIDENCE = 0.6  # to call a figure supported
_FIRST_FEW = 3  # derivations are tried even for a figure of one digit
_MAX_NEIGHBOURS = 4
_MIN_SHORT = 0.12
_MIN_POINTING = 0.2
_MIN_SUPPORT = 0.5  # for a name, a date or a number in words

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


class Tracer:
    """Traces the sentences of one paragraph, in order."""

    def __init__(self, grounding: Grounding, layout: Layout, arithmetic: Arithmetic) -> None:
        self._passage, self._arithmetic = grounding.passage, arithmetic
        self._layout, self._index = layout, layout.index
        self._links = {link.mention.start: link for link in grounding.links}
        self._scored = {
            link.mention.start: (scored, at)
            for scored in grounding.scored
            for at, link in enumerate(scored.links)
        }
        self._quoted_before: list[Cell] = []

    def trace(self, start: int, end: int) -> list[Trace]:
        """The figures of the sentence between these offsets, or its other values if it has none."""
        passage = self._passage
        mentions = passage.mentions[passage.first_from(start) : passage.first_from(end)]
        figures = [
            each
            for each in mentions
            if (each.number and is_figure(passage.text, each.start, each.end, each.number))
            or self._is_spelled_figure(each)
        ]
        if not figures:
            return list(filter(None, map(self._quoted_words, mentions)))
        focus, text = Focus(passage, self._layout, start, end), passage.text[start:end]
        linked = [
            find_candidates(*self._scored[each.start], focus, self._layout)
            for each in figures
            if each.start in self._scored
        ]
        # A first pass finds the plain quotes, which the other figures may follow from.
        first = [self._account(each, [], None) for each in linked]
        named, traces = self._named(mentions), {}
        allowed = {operation for operation, cue in _CUES.items() if cue.search(text)}
        for at, each in enumerate(linked):
            near = (
                first[max(at - _MAX_NEIGHBOURS, 0) : at][::-1]
                + first[at + 1 : at + 1 + _MAX_NEIGHBOURS]
            )
            quoted, (row, column) = _quoted_cells(near), each.expected
            topic = Topic(
                quoted or self._quoted_before, [*named.rows, row], [*named.columns, column]
            )
            derivation = self._derivation(each.number, topic, allowed)
            traces[each.mention.start] = self._account(each, quoted, derivation)
        self._quoted_before = _quoted_cells(list(traces.values()))
        return [traces.get(each.start) or Trace(each, "untraced") for each in figures]

    def pointed_at(self, start: int, end: int) -> Iterator[Cell]:
        """The cells that a sentence's values are linked to, or that its words lead to."""
        passage = self._passage
        for mention in passage.mentions[passage.first_from(start) : passage.first_from(end)]:
            if (link := self._links.get(mention.start)) is None:
                continue
            if link.cell and link.support > _MIN_POINTING:
                yield link.cell
            elif link.expectation > _MIN_POINTING:
                yield link.expected

    def _is_spelled_figure(self, mention: Mention) -> bool:
        """A number in words counts only where the linker expects a cell."""
        number, link = mention.number, self._links.get(mention.start)
        if not (number and link and mention.is_amount) or number.is_ordinal or number.value == 1:
            return False
        return self._passage.text[mention.start].isalpha() and link.expectation > _MIN_SUPPORT

    def _quoted_words(self, mention: Mention) -> Trace | None:
        link = self._links.get(mention.start)
        if (
            link
            and link.cell
            and mention.key != "1"  # "one" is seldom a figure
            and link.support > _MIN_SUPPORT
            and not self._layout.is_label(link.cell)
        ):
            return Trace(mention, "quoted", (link.cell,), confidence=link.confidence)
        return None

    def _named(self, mentions: list[Mention]) -> Topic:
        rows, columns = [], dict[int, float]()
        for mention in (each for each in mentions if not each.is_amount):
            if (link := self._links.get(mention.start)) and link.cell:
                rows.append(link.cell[0])
            for number, share in mention.matches.items():
                entry = self._index.entries[number]
                if entry.is_label and len(entry.columns) == 1:
                    columns[entry.columns[0]] = columns.get(entry.columns[0], 0) + share
        return Topic([], rows, sorted(columns, key=lambda column: (-columns[column], -column))[:5])

    def _account(
        self, found: Candidates, quoted: list[Cell], derivation: tuple[Value, int] | None
    ) -> Trace:
        mention, number, index = found.mention, found.number, self._index
        unrelated = found.not_a_cell * _UNRELATED * chance_if_unrelated(number)
        accounts = [(unrelated, Trace(mention, "untraced"))]
        slips = {
            cell: SLIP_RATE * chance * (miscopied + chance_if_misread(mention, cell, index))
            for cell, chance in found.rivals.items()
            for miscopied in [chance_if_miscopied(number, index.entry_at(*cell))]
        }
        # A short number may equal a cell by chance, unless the words point at that cell.
        own = {c: w for c, w in found.own.items() if mention.digits > 2 or w > _MIN_SHORT}
        kinds: dict[FigureStatus, dict[Cell, float]] = {"quoted": own, "contradicted": slips}
        for status, cells in kinds.items():
            if weights := {c: w * (_REPEATED if c in quoted else 1) for c, w in cells.items()}:
                best = max(weights, key=weights.__getitem__)
                accounts.append((sum(weights.values()), Trace(mention, status, (best,))))
        if derivation:
            value, rank = derivation
            chance = max(found.not_a_cell, _MIN_TOTAL * (value.operation == "total"))
            if mention.digits < 3 and not number.is_percent and value.operation != "total":
                chance **= 2  # small whole numbers follow from each other all too easily
            trace = Trace(mention, "derived", value.cells, value.working)
            accounts.append((chance * _DERIVED / rank, trace))
        weight, trace = max(accounts, key=lambda each: each[0])
        confidence = weight / (sum(each[0] for each in accounts) or 1)
        if trace.status != "contradicted" and confidence < _MIN_CONFIDENCE:
            return Trace(mention, "untraced")
        return trace._replace(confidence=confidence)

    def _derivation(
        self, number: Number, topic: Topic, allowed: set[Operation]
    ) -> tuple[Value, int] | None:
        """The first value that gives the number, and its rank among those of the same unit.

        The search ends where a match would be too likely by chance.
        """
        written, near = abs(float(number.value)), set[float]()
        values = (
            value
            for value in self._arithmetic.derivable(topic)
            if (value.operation in allowed or value.operation not in _CUES)
            and self._has_unit_of(number, value)
        )
        for rank, value in enumerate(values, 1):
            sizes = in_units_of(number, abs(value.size), value.scale or None, value.is_percent)
            if rank <= _FIRST_FEW and any(math.isclose(size, written) for size in sizes):
                return value, rank
            near.update(size for size in sizes if written / 3 < size < written * 3)
            if len(near) * step(number) / math.log(3 * 3) > _MAX_COINCIDENCE and rank > _FIRST_FEW:
                break
            if step(number) < 0.5 and any(
                abs(each - written) <= tolerance(number) for each in sizes
            ):
                return value, rank
        return None

    def _has_unit_of(self, number: Number, value: Value) -> bool:
        """A difference of percentages may be written as a bare number of points."""
        if number.is_percent or value.is_percent:
            return number.is_percent == value.is_percent or value.operation == "difference"
        return unit_fit(number, value.cells[0], self._layout) > WRONG_UNIT


def _quoted_cells(traces: list[Trace]) -> list[Cell]:
    return [each.cells[0] for each in traces if each.status == "quoted"]
