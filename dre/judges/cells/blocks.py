"""The stretches of a text that may be lists, and the rows that they go through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dre.grounding.lines import Role
from dre.grounding.links import Link
from dre.grounding.mentions import Kind, Mention
from dre.judges.cells.cues import cues_in
from dre.judges.cells.reading import LISTED, Reading
from dre.judges.cells.sheet import Rows, Sheet, as_rows

_CUT = 200  # characters; a list that starts this early in a passage may have been cut


@dataclass
class Block:
    """A stretch of text that may be a list: items, a sentence, a paragraph or a whole answer."""

    form: str
    start: int
    end: int
    lead_in: tuple[int, int]
    links: list[Link]
    items: int


def find_blocks(reading: Reading) -> Iterator[Block]:
    passage = reading.passage
    lines, by_line = passage.lines, reading.by_line
    if not by_line:
        return
    lists: dict[tuple[int, int], list[int]] = {}
    paragraphs: dict[int, list[int]] = {}
    for number in sorted(by_line):
        line = lines[number]
        is_listed = line.lead_in > 0 and lines[line.lead_in].paragraph == line.paragraph
        if line.role in LISTED or is_listed:
            lists.setdefault((line.lead_in, line.header), []).append(number)
            if lines[line.lead_in].role is Role.ITEM:
                lists.setdefault((lines[line.lead_in].lead_in, -1), []).append(number)
        if line.role is Role.PROSE and line.start >= passage.segment_start:
            paragraphs.setdefault(line.paragraph, []).append(number)
    for (lead_in, header), numbers in lists.items():
        top, last = lines[header if header >= 0 else numbers[0]], lines[numbers[-1]]
        lead = (lines[lead_in].start, lines[lead_in].end) if lead_in > 0 else (top.start,) * 2
        links = [link for number in numbers if number != header for link in by_line[number]]
        # A list may go on in the next segment, and its start may lie further back than is read.
        is_open = (
            not reading.is_last and last.role in LISTED and not passage.text[last.end :].strip()
        )
        if is_open or (passage.shift > 0 and top.start < passage.answer_start + _CUT):
            continue
        if len(numbers) > 1 or lead_in > 0 or len(by_line) == 1:
            form = "table" if header >= 0 else "items"
            yield Block(form, top.start, last.end, lead, links, len(numbers))
    citing = (link for link in reading.links if link.confidence > 0.5)
    first = next((link.number for link in citing if link.mention.digits != 1), None)
    is_prose = first is not None and lines[passage.line_of[first]].role not in LISTED
    first_sentence = passage.sentence_of[first] if is_prose else -1
    for sentence, links in reading.by_sentence.items():
        start, end = passage.sentence_span(sentence)
        is_answer = sentence == first_sentence and passage.segment_start == passage.answer_start
        if len(links) > 1 or is_answer or "only" in reading.cues(sentence):
            lead = max(passage.sentence_span(sentence - 1)[0], passage.answer_start), start
            yield Block("answer" if is_answer else "sentence", start, end, lead, links, 1)
    for numbers in paragraphs.values():
        start, end = lines[numbers[0]].start, lines[numbers[-1]].end
        links = [link for number in numbers for link in by_line[number]]
        yield Block(
            "paragraph", start, end, (max(start - 120, passage.answer_start), start), links, 0
        )
    if reading.is_last and passage.segment_start == passage.answer_start:
        start = passage.answer_start
        yield Block("whole", start, len(passage.text), (start, start), reading.grounding.links, 0)


def listed_columns(block: Block, reading: Reading) -> list[tuple[int, list[Link]]]:
    """The one or two columns whose cells a block goes through."""
    groups: dict[int, list[Link]] = {}
    for link in block.links:
        if link.cell and link.confidence > 0.2:
            groups.setdefault(link.cell[1], []).append(link)

    def extent(group: tuple[int, list[Link]]) -> tuple[int, bool]:
        return len({link.cell for link in group[1]}), group[1][0].mention.kind is not Kind.NUMBER

    ranked = sorted(groups.items(), key=extent, reverse=True)[:2]
    is_single = block.form in ("answer", "items") or (
        block.form == "sentence"
        and "only" in cues_in(reading.passage.text[block.start : block.end])
    )
    least = 1 if is_single else 3 if block.form == "paragraph" else 2
    return [
        g
        for at, g in enumerate(ranked)
        if extent(g)[0] >= max(least, 2 * at, extent(ranked[0])[0] - 1)
    ]


def _named_row(mention: Mention, sheet: Sheet) -> Rows:
    if mention.kind is Kind.ROW:
        meant = (row - sheet.first_row for row, belief in mention.rows.items() if belief > 0.8)
        return as_rows(row for row in meant if row >= 0)
    holders = sheet.rows_of(mention, 0.9) if mention.matches and not 0 < mention.digits < 3 else 0
    return holders if holders.bit_count() == 1 else 0


class VisitedRows:
    """The rows that each link may be from."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._named: dict[Sheet, list[Rows]] = {}

    def named(self, sheet: Sheet) -> list[Rows]:
        """For each mention of the passage, the row that it names beyond doubt, if any."""
        if sheet not in self._named:
            self._named[sheet] = [
                _named_row(each, sheet) for each in self._reading.passage.mentions
            ]
        return self._named[sheet]

    @cached_property
    def _posteriors(self) -> dict[int, tuple[list[int], np.ndarray]]:
        found = {}
        for scored in self._reading.grounding.scored:
            rows = ((scored.cells + 1e-5) * scored.fits).sum(2)
            rows /= rows.sum(1, keepdims=True) + 1e-20
            for link, posterior in zip(scored.links, rows, strict=True):
                found[link.number] = scored.chunk.view.rows, posterior
        return found

    def sureness(self, link: Link) -> float:
        return float(self._posteriors[link.number][1].max())

    def visited(self, links: list[Link], sheet: Sheet) -> list[int]:
        """In order. A value that several rows hold goes to one that was not visited yet."""
        order: dict[int, None] = {}
        for link in links:
            row = link.cell[0] if link.cell else -1
            if row in order:
                rows, posterior = self._posteriors[link.number]
                free = (
                    (p, -r) for r, p in zip(rows, posterior.tolist(), strict=True) if r not in order
                )
                chance, other = max(free, default=(0, 0))
                row = -other if chance > 0.01 else row
            order[row] = None
        return [row - sheet.first_row for row in order if 0 <= row - sheet.first_row < sheet.height]
