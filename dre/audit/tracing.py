"""Account for each figure of a sentence, from its links: a cell, a derivation, or a mismatch."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dre.audit.arithmetic import derivable
from dre.audit.figures import gives, in_units_of, is_figure
from dre.audit.layout import Layout
from dre.audit.results import FigureStatus
from dre.audit.sentences import PLANS
from dre.grounding.grounder import Grounding
from dre.grounding.links import Cell, Link, Scored
from dre.grounding.mentions import Kind, Mention


class Trace(NamedTuple):
    mention: Mention
    status: FigureStatus
    cells: tuple[Cell, ...] = ()
    working: str = ""


@dataclass
class _Pointer:
    """A link, with the chance of each cell from the words around it alone."""

    link: Link
    scored: Scored
    at: int

    @cached_property
    def cells(self) -> dict[Cell, float]:
        prior, view = self.scored.cells[self.at], self.scored.chunk.view
        best = np.argsort(-prior, axis=None)[:12].tolist()
        places = (divmod(each, prior.shape[1]) for each in best)
        return {(view.rows[r], view.columns[c]): float(prior[r, c]) for r, c in places if view.is_cell[r, c]}


class Tracer:
    def __init__(self, grounding: Grounding, layout: Layout) -> None:
        self._passage, self._layout, self._index = grounding.passage, layout, layout.index
        self._pointers = {
            link.mention.start: _Pointer(link, scored, at)
            for scored in grounding.scored
            for at, link in enumerate(scored.links)
        }

    def trace(self, start: int, end: int) -> Iterator[Trace]:
        """For the sentence between these offsets of the passage."""
        passage = self._passage
        mentions = passage.mentions[passage.first_from(start) : passage.first_from(end)]
        figures = [
            each
            for each in mentions
            if each.kind is Kind.NUMBER and each.number and is_figure(passage.text, each.start, each.end, each.number)
        ]
        quoted = {each.start: cell for each in figures if (cell := self._quoted(each))}
        for mention in figures:
            if cell := quoted.get(mention.start):
                yield Trace(mention, "quoted", (cell,))
            elif trace := self._derived(mention, mentions, list(quoted.values())):
                yield trace
            elif not PLANS.search(passage.text, start, end) and (cell := self._meant(mention)):
                yield Trace(mention, "contradicted", (cell,))
            else:
                yield Trace(mention, "untraced")

    def _quoted(self, mention: Mention) -> Cell | None:
        pointer = self._pointers.get(mention.start)
        if not pointer or not (cell := pointer.link.cell):
            return None
        is_misscaled = self._index.grid[cell[0]][self._index.place(*cell).column] in mention.misscaled
        return cell if pointer.link.support > 0.05 and not is_misscaled else None

    def _derived(self, mention: Mention, mentions: list[Mention], quoted: list[Cell]) -> Trace | None:
        assert mention.number
        index, pointer = self._index, self._pointers.get(mention.start)
        if not pointer:
            return None
        links = (p.link for each in mentions if (p := self._pointers.get(each.start)))
        rows = [e.cell[0] for e in links if e.cell and not e.mention.is_amount and e.confidence > 0.3]
        entries = (index.entries[number] for each in mentions if each.kind is Kind.LABEL for number in each.matches)
        columns = [entry.columns[0] for entry in entries if entry.is_label and len(entry.columns) == 1]
        row, column = pointer.link.expected
        for value in derivable(self._layout, quoted, [*rows, row], [column, *columns]):
            if gives(mention.number, value.size, value.scale, value.is_percent):
                return Trace(mention, "derived", value.cells, value.working)
        return None

    def _meant(self, mention: Mention) -> Cell | None:
        pointer = self._pointers.get(mention.start)
        if pointer and pointer.link.expectation > 0.5 and self._index.entry_at(*pointer.link.expected).number:
            return pointer.link.expected
        return None
