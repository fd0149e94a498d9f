"""A report of any format, as prose, tables and charts, with their places."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from dre.grounding.index import Entry
from dre.records import Cell
from dre.tables import Table, render_table

_RAISED = re.compile(r"(?<![A-Za-z])(?:[kcm]?m|ft|[a-zR]|[×x] ?10)$")


class Place(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


Locate = Callable[[int], Place]  # from an offset in some text


@dataclass
class Prose:
    """Markup is blanked out rather than removed, so offsets still lead to the file."""

    text: str
    locate: Locate
    level: int = 0  # of a heading
    number: int | None = None  # of an item in a numbered list
    is_item: bool = False

    @property
    def is_heading(self) -> bool:
        return self.level > 0


@dataclass
class ReportTable:
    table: Table
    place: Place
    cell_places: dict[Cell, Place] = field(default_factory=dict)


class Point(NamedTuple):
    """A value in a table or chart, with the words that say what it is."""

    labels: tuple[str, ...]
    value: str
    place: Place
    hints: tuple[str, ...] = ()  # titles, which may or may not name a column
    entry: Entry | None = None  # the value with its unit, where a table states one


@dataclass
class Chart:
    place: Place
    title: str = ""
    points: list[Point] = field(default_factory=list)
    why_unchecked: str = "it holds no data that can be read"
    what: str = "a chart"
    picture: str | bytes = ""  # an image's address as the report gives it, or its content


Block = Prose | ReportTable | Chart


def superscript(before: str, text: str) -> str:
    """Raised digits cite a source, unless they are a power. They are never part of a number."""
    is_citation = re.fullmatch(r"\d[\d,–-]*", text) and not _RAISED.search(before[-6:])
    return f"[{text}]" if is_citation else " " * len(text) if text[:1].isdigit() else text


def locator(file: str, text: str) -> Locate:
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]

    def locate(offset: int) -> Place:
        line = bisect_right(starts, offset)
        return Place(file, line, offset - starts[line - 1] + 1)

    return locate


def shifted(locate: Locate, by: int) -> Locate:
    return lambda offset: locate(offset + by)


def pieced(locate: Locate, anchors: list[tuple[int, int]]) -> Locate:
    """For text gathered from several places. An anchor pairs an offset in it with the source's."""

    def find(offset: int) -> Place:
        own, source = anchors[max(bisect_right(anchors, offset, key=lambda a: a[0]) - 1, 0)]
        return locate(source + offset - own)

    return find


def placed_table(table: Table, source: str, locate: Locate) -> ReportTable:
    """Find each cell in the source, in order. One that markup breaks up gets the last place."""
    places, position = {}, 0
    for number, row in enumerate([table.header, *table.rows], -1):
        for column, cell in enumerate(row):
            alone = re.compile(rf"(?<![\w\"'=.]){re.escape(cell)}(?!\w)")
            found = alone.search(source, position, position + 2000) if cell else None
            places[number, column] = locate(found.start() if found else position)
            position = found.end() if found else position
    return ReportTable(table, locate(0), places)


def text_of(block: Block) -> str:
    """A block as Markdown for a prompt. A chart gives its title and data."""
    if isinstance(block, ReportTable):
        return "\n\n".join(filter(None, (block.table.title, render_table(block.table))))
    if isinstance(block, Chart):
        values = (f"{', '.join([*p.labels, *p.hints[:1]])}: {p.value}" for p in block.points)
        return f"[Picture: {'; '.join(filter(None, [block.title, *values])) or 'no title'}]"
    opening = "#" * block.level or (f"{block.number}." if block.number else "-" * block.is_item)
    return " ".join([*filter(None, [opening]), *block.text.split()])
