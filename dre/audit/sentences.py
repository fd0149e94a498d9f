"""Cut prose into the sentences that are judged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from dre.audit.document import Place, Prose
from dre.audit.references import CAPTION, CITATION, REFERENCE, labels_in

_END = re.compile(r"""[.!?]["'”’)*_]*(?:\[[^\]]{1,20}\])*\s+(?![\sa-z])|[。！？]""")
_SHORT_FORM = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Inc|Ltd|Co|No|Fig|vs|approx|[A-Z]|e\.g|i\.e)$")
_PRONOUN = re.compile(r"(?i)\b(?:its?|they|their|them|he|his|she|her|th(?:is|at) \w+)\b|[它其该]")
_PLANS = re.compile(
    r"(?i)\b(?:will|would|could|should|if|plan(?:s|ned)?|target|goal|forecast|guidance|expects?"
    r"|budget(?:ed)?|estimated?|aims?|next (?:year|quarter)|projected|proposed?|excluding)\b"
)
_MEMORY = 3  # sentences


@dataclass
class Sentence:
    prose: Prose
    start: int
    text: str  # on one line, with its references blanked out, since their numbers are no values
    earlier: list[str]  # what it may go on about, the nearest first
    headings: list[str]  # those above it, and the line that leads into its list
    labels: list[str]  # the tables and figures that it refers to
    cites_source: bool

    @property
    def written(self) -> str:
        return " ".join(self.prose.text[self.start : self.start + len(self.text)].split())

    @property
    def has_pronoun(self) -> bool:
        return _PRONOUN.search(self.text) is not None

    @property
    def is_of_plans(self) -> bool:
        """Whether it may speak of something other than what a table records."""
        return _PLANS.search(self.text) is not None

    @property
    def before(self) -> str:
        """The text that a judge needs in order to read it."""
        return "".join(reversed(self.earlier)) if self.has_pronoun or ":" in self.text else ""

    def place(self, offset: int | None = None) -> Place:
        opening = len(self.text) - len(self.text.lstrip())
        return self.prose.locate(self.start + (opening if offset is None else offset))


def sentences_of(body: list[Prose]) -> Iterator[Sentence]:
    headings: dict[int, str] = {}
    lead: list[str] = []
    for prose in body:
        flat = re.sub(r"\s", " ", prose.text)
        plain = CITATION.sub(_blanks, REFERENCE.sub(_blanks, flat))
        if prose.is_heading:
            headings = {level: text for level, text in headings.items() if level < prose.level}
        lead = lead if prose.is_item else []
        above = [*headings.values(), *lead]
        earlier = [f"{each}\n" for each in reversed(above[-2:])]
        for start, end in pairwise([0, *_ends(flat), len(flat)]):
            if (text := plain[start:end]).strip() and not CAPTION.match(flat[start:end]):
                references = REFERENCE.finditer(flat, start, end)
                labels = [each for found in references for each in labels_in(found)]
                is_sourced = CITATION.search(flat, start, end) is not None
                yield Sentence(prose, start, text, earlier, above, labels, is_sourced)
                earlier = [text, *earlier[: _MEMORY - 1]]
        if prose.is_heading:
            headings[prose.level] = plain.strip()
        elif plain.rstrip(" *").endswith(":") and earlier:
            lead = [earlier[0].strip()]


def _ends(text: str) -> Iterator[int]:
    for end in _END.finditer(text):
        if not _SHORT_FORM.search(text, max(end.start() - 8, 0), end.start()):
            yield end.end()


def _blanks(found: re.Match[str]) -> str:
    return " " * len(found[0])
