"""The entry point: tables in, and for any text about them, its links out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dre.grounding.index import Index
from dre.grounding.links import Link, Linker, Scored, shipped_linker
from dre.grounding.matching import Matcher
from dre.grounding.passage import LOOK_BACK, Passage, read_passage
from dre.grounding.related import Related
from dre.grounding.view import whole_view
from dre.tables import Table


@dataclass
class Grounding:
    passage: Passage
    scored: list[Scored]

    @cached_property
    def links(self) -> list[Link]:
        """One for each number, date and name, in order."""
        return [link for each in self.scored for link in each.links]

    def span(self, link: Link) -> tuple[int, int]:
        """Where a link's words stand in the response."""
        return link.mention.start + self.passage.shift, link.mention.end + self.passage.shift


class Grounder:
    """Indexes the tables once. Keep it for as long as there is text about them."""

    def __init__(
        self, tables: Sequence[Table], context: str = "", linker: Linker | None = None
    ) -> None:
        self.index = Index(_without_repeats(tables), context)
        self.matcher, self._related = Matcher(self.index), Related(self.index)
        self.whole = whole_view(self.index)
        self._linker = linker

    def ground(self, text: str, question: str = "", before: str = "") -> Grounding:
        """Link the values in `text`, which follows `before` in an answer to `question`."""
        passage = self.read(text, question, before)
        return self.link(passage, passage.segment_start)

    def read(
        self, text: str, question: str = "", before: str = "", look_back: int = LOOK_BACK
    ) -> Passage:
        return read_passage(self.matcher, self._related, question, before, text, look_back)

    def link(self, passage: Passage, start: int) -> Grounding:
        linker = self._linker or shipped_linker()
        return Grounding(passage, linker.link(passage, start, self.whole))


def _without_repeats(tables: Sequence[Table]) -> Sequence[Table]:
    """A result that was fetched twice would halve each cell's chance. The last copy stays."""
    if len(tables) == 1:
        return tables
    kept = set({table.digest(): at for at, table in enumerate(tables)}.values())
    return [table if at in kept else Table(header=[], rows=[]) for at, table in enumerate(tables)]
