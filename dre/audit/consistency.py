"""Two statements that give one quantity different values. No table is needed."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dre.audit.document import Place
from dre.audit.figures import tolerance
from dre.audit.results import Problem
from dre.audit.sentences import Sentence
from dre.grounding.lexicon import PHRASES
from dre.text.numbers import Number
from dre.text.tokens import keys_of, words

_CLAUSE = re.compile(
    r"(?:(?![;:]\s|, (?:and|but|while|up|down|which)\b| (?:while|whereas|but) ).)+"
)
# These link a quantity to its value, and do not say which quantity it is.
_LINKING = words("""
    a an the of in for at to on during is was were are be been has had have its our we s total
    totaled totalled reached stood came amounted recorded reported posted about around roughly
    approximately nearly just overall
""")
_UNSETTLED = words("""
    if whether maybe perhaps might may could would should will suppose assume assuming unless not
    no never neither nor without it its they their them he his she her than this that these
    those between
""")
_GENERAL_HEADINGS = words("""
    summary executive overview introduction conclusion result finding highlight key discussion
    abstract analysis detail outlook report background and
""")


class _Statement(NamedTuple):
    place: Place
    written: str
    number: Number
    section: frozenset[str]  # the words of the headings above it that may narrow it

    def differs_from(self, other: "_Statement") -> bool:
        numbers = self.number, other.number
        first, second = (float(each.value) * 10.0**each.scale for each in numbers)
        return abs(first - second) > max(tolerance(each) * 10.0**each.scale for each in numbers)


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
                note = f"{later.written} here, but {earlier.written} on line {earlier.place.line}"
                yield Problem("inconsistent", later.place, note, [], later.written, earlier.place)


def _statement(sentence: Sentence, headings: list[str]) -> tuple[_Quantity, _Statement] | None:
    """Of the first clause alone, since a later one takes its subject or period from that."""
    clause = _CLAUSE.search(sentence.text)
    figures = [each for each in sentence.amounts if clause and each.start < clause.end()]
    if not clause or len(figures) != 1 or sentence.prose.is_heading:
        return None
    _, start, end, _, number, _ = figures[0]
    assert number
    keys = set(keys_of(f"{sentence.text[:start]} ; {sentence.text[end : clause.end()]}"))
    quantity = frozenset(map(_canonical, keys - _LINKING))
    if keys & _UNSETTLED or not any(map(str.isalpha, quantity)):
        return None
    above = {_canonical(key) for text in headings for key in keys_of(text)}
    section = frozenset(above - quantity - set(map(_canonical, _GENERAL_HEADINGS)))
    if len(quantity) < 2 and keys.isdisjoint(("total", "overall")):
        section |= {str(id(sentence.prose))}  # a bare noun is of whatever its paragraph is about
    statement = _Statement(sentence.place(start), sentence.text[start:end], number, section)
    return (quantity, number.is_percent), statement


def _canonical(key: str) -> str:
    """The first of a word's synonyms."""
    concepts = (concept for phrase, concept in PHRASES.get(key, ()) if len(phrase) == 1)
    return next(concepts, key).partition(", ")[0]
