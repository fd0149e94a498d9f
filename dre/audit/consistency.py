"""Two statements that give one quantity different values. No table is needed."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dre.audit.figures import Figure, figures_in
from dre.audit.results import Problem
from dre.audit.sentences import Sentence
from dre.judges.cells import cues
from dre.judges.cells.synonyms import canonical
from dre.judges.cells.tokens import tokenize, words

_CLAUSE = re.compile(
    r"(?:(?![;:]\s|, (?:and|but|while|up|down|which)\b| (?:while|whereas|but) ).)+"
)
_NUMBERING = re.compile(r"^\d\d?(?:\.\d+)*\.? ")
# These link a quantity to its value, and do not say which quantity it is.
_LINKING = words("""
    a an the of in for at to on during is was were are be been has had have its our we s total
    totaled totalled reached stood came amounted recorded reported posted about around roughly
    approximately nearly just overall
""")
_UNSETTLED = (
    cues.DOUBTING | cues.NEGATING | cues.PRONOUNS | words("than this that these those between")
)
_GENERAL_HEADINGS = words("""
    summary executive overview introduction conclusion result finding highlight key discussion
    abstract analysis detail outlook report background and
""")


class _Statement(NamedTuple):
    sentence: Sentence
    figure: Figure
    section: frozenset[str]  # the words of the headings above it that may narrow it

    def differs_from(self, other: "_Statement") -> bool:
        slack = max(each.slack * 10.0**each.power for each in (self.figure, other.figure))
        return abs(self.figure.value - other.figure.value) > slack * (1 + 1e-9)


_Quantity = tuple[frozenset[str], bool]  # its words, and whether it is a percentage


def inconsistencies(
    sentences: list[Sentence], is_label: Callable[[str], bool]
) -> Iterator[Problem]:
    """`is_label` tells whether a word names a row of some table."""
    everywhere = {tuple(each.headings[:1]) for each in sentences if not each.prose.is_heading}
    quantities: dict[_Quantity, list[_Statement]] = {}
    for sentence in sentences:
        # A heading over the whole report is its title, and sets nothing apart.
        if found := _statement(sentence, sentence.headings[len(everywhere) == 1 :]):
            quantities.setdefault(found[0], []).append(found[1])
    for statements in quantities.values():
        # A summary speaks of the one section that has the quantity, unless that is about a part.
        sections = {each.section for each in statements if each.section}
        is_one = len(sections) == 1 and not any(
            w[0].isdigit() or is_label(w) for w in min(sections)
        )
        first: dict[frozenset[str], _Statement] = {}
        for later in statements:
            earlier = first.setdefault(frozenset() if is_one else later.section, later)
            if later.differs_from(earlier):
                line = earlier.sentence.place(earlier.figure.start).line
                note = f"{later.figure.written} here, but {earlier.figure.written} on line {line}"
                place = later.sentence.place(later.figure.start)
                yield Problem("inconsistent", place, note, words=later.figure.written)


def _statement(sentence: Sentence, headings: list[str]) -> tuple[_Quantity, _Statement] | None:
    """Of the first clause alone, since a later one takes its subject or period from that."""
    clause = _CLAUSE.search(sentence.text)
    figures = list(figures_in(sentence.text, *clause.span())) if clause else []
    if not clause or len(figures) != 1 or sentence.prose.is_heading:
        return None
    keys = {token.key for token in tokenize(clause[0].replace(figures[0].written, " ; "))}
    quantity = frozenset(map(canonical, keys - _LINKING))
    if keys & _UNSETTLED or not any(map(str.isalpha, quantity)):
        return None
    above = {canonical(t.key) for text in headings for t in tokenize(_NUMBERING.sub("", text))}
    section = frozenset(above - quantity - _GENERAL_HEADINGS)
    if len(quantity) < 2 and keys.isdisjoint(("total", "overall")):
        section |= {str(id(sentence.prose))}  # a bare noun is of whatever its paragraph is about
    return (quantity, figures[0].is_percent), _Statement(sentence, figures[0], section)
