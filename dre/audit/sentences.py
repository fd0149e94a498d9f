"""Cut prose into sentences, each with the text that is needed to read it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dre.audit.document import Place, Prose
from dre.audit.figures import is_figure
from dre.audit.references import CITATION, REFERENCE, labels_in
from dre.text.sentences import sentence_spans
from dre.text.tokens import Token, tokenize

PLANS = re.compile(
    r"(?i)\b(?:will|would|could|should|if|plans? to|planned|targets?|goals?|forecasts?|guidance"
    r"|expects?|budget(?:ed)?|estimated?|aims?|next (?:year|quarter)|projected|proposed?"
    r"|recommend|quotas?|excluding)\b"
)
_SECTION = re.compile(
    r"(?i)\b(?:section|chapter|appendix|page|note|step|phase) \d+(?:\.\d+)*|§ ?\d+"
)
_NUMBERING = re.compile(r"^\s*\d\d?(?:\.\d\d?)*(?:\. | (?=[A-Z]))")
_LOOK_BACK = 700  # characters of the section's earlier text


@dataclass
class Sentence:
    prose: Prose
    start: int
    text: str  # on one line, with its references blanked out, since their numbers are no values
    before: str  # its headings and the text that leads up to it, as Markdown
    headings: list[str]  # those above it, and the line that leads into its list
    labels: list[str]  # the tables and figures that it refers to
    cites_source: bool

    @property
    def written(self) -> str:
        return self.prose.text[self.start : self.start + len(self.text)]

    @cached_property
    def amounts(self) -> list[Token]:
        tokens = tokenize(self.text)
        return [t for t in tokens if t.number and is_figure(self.text, t.start, t.end, t.number)]

    def place(self, offset: int | None = None) -> Place:
        opening = len(self.text) - len(self.text.lstrip())
        return self.prose.locate(self.start + (opening if offset is None else offset))


def sentences_of(body: list[Prose]) -> Iterator[Sentence]:
    headings: dict[int, str] = {}
    lead: list[str] = []
    earlier = ""
    for prose in body:
        flat = plain = re.sub(r"\s", " ", prose.text)
        for pattern in (REFERENCE, CITATION, _SECTION, *[_NUMBERING] * prose.is_heading):
            plain = pattern.sub(lambda found: " " * len(found[0]), plain)
        if prose.is_heading:
            headings = {level: text for level, text in headings.items() if level < prose.level}
            earlier = ""
        lead = lead if prose.is_item else []
        above = "".join(f"## {text[:120]}\n\n" for text in list(headings.values())[-2:])
        earlier += "- " if prose.is_item else "## " if prose.is_heading else ""
        text = ""
        for start, end in sentence_spans(plain):
            text = plain[start:end]
            references = REFERENCE.finditer(flat, start, end)
            labels = [each for found in references for each in labels_in(found)]
            is_cited = CITATION.search(flat, start, end) is not None
            over = [*headings.values(), *lead]
            yield Sentence(prose, start, text, above + earlier, over, labels, is_cited)
            earlier = _tail(earlier + text)
        earlier = earlier.rstrip() + ("\n" if prose.is_item else "\n\n")
        if prose.is_heading:
            headings[prose.level], earlier = plain.strip(), ""
        elif text.rstrip(" *").endswith(":"):
            lead = [text.strip()]


def _tail(text: str) -> str:
    """Its last whole sentences."""
    if len(text) <= _LOOK_BACK:
        return text
    cut = len(text) - _LOOK_BACK
    return text[next((start for start, _ in sentence_spans(text) if start >= cut), cut) :]
