"""Cut prose into the sentences that are judged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from dre.audit.document import Place, Prose
from dre.audit.references import CITATION, REFERENCE, labels_in

_END = re.compile(r"""[.!?]["'”’)*_]*(?:\[[^\]]{1,20}\])*\s+(?![\sa-z])|[。！？]""")
_SHORT_FORM = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Inc|Ltd|Co|No|Fig|vs|approx|[A-Z]|e\.g|i\.e)$")
_CONTEXT = 600  # characters


@dataclass
class Sentence:
    prose: Prose
    start: int
    text: str  # on one line, with its references blanked out, since their numbers are no values
    before: str  # what a pronoun may point to
    heading: str
    labels: list[str]  # the tables and figures that it refers to

    @property
    def written(self) -> str:
        return " ".join(self.prose.text[self.start : self.start + len(self.text)].split())

    def place(self, offset: int | None = None) -> Place:
        opening = len(self.text) - len(self.text.lstrip())
        return self.prose.locate(self.start + (opening if offset is None else offset))


def sentences_of(body: list[Prose]) -> Iterator[Sentence]:
    heading, lead = "", ""
    for prose in body:
        flat = re.sub(r"\s", " ", prose.text)
        plain = CITATION.sub(_blanks, REFERENCE.sub(_blanks, flat))
        if prose.is_heading:
            heading, lead = " ".join(plain.split()), ""
        ends = (
            e
            for e in _END.finditer(flat)
            if not _SHORT_FORM.search(flat, max(e.start() - 8, 0), e.start())
        )
        for start, end in pairwise([0, *(each.end() for each in ends), len(flat)]):
            if plain[start:end].strip():
                labels = [
                    each
                    for found in REFERENCE.finditer(flat, start, end)
                    for each in labels_in(found)
                ]
                before = lead + plain[max(start - _CONTEXT, 0) : start]
                yield Sentence(prose, start, plain[start:end], before, heading, labels)
        if prose.is_heading or plain.rstrip(" *").endswith(":"):
            lead = f"{plain.strip()[-_CONTEXT:]}\n"


def _blanks(found: re.Match[str]) -> str:
    return " " * len(found[0])
