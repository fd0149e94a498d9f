"""Which values the judge can vouch for."""

from dre.grounding.links import Link
from dre.judges.cells.reading import Reading

_SUPPORTED, _SUPPORTED_IF_SHORT, _CHECKED = 0.85, 0.6, 0.95
_SHORT = 30  # characters of a sentence
_UNASSERTED = ("supposition", "claim", "task", "asking")


def is_value(link: Link) -> bool:
    """Not a word that only might be one: "first", or a capitalised word that no cell holds."""
    mention = link.mention
    return (
        link.confidence > 0.5
        or bool(mention.dates)
        or mention.digits > 1
        or (mention.key[0].isdigit() and mention.end - mention.start < 3)
    )


def is_supported(link: Link, reading: Reading) -> bool:
    """Whether the words around a value point at the cell that holds it."""
    passage = reading.passage
    if link.mention.key == "1" and passage.text[link.mention.start].isalpha():
        return False  # "the one", "the first"
    start, end = passage.sentence_span(int(passage.sentence_of[link.number]))
    least = _SUPPORTED_IF_SHORT if end - start < _SHORT else _SUPPORTED
    is_asserted = reading.cues_at(link).isdisjoint(_UNASSERTED)
    return link.support > least and link.confidence > 0.5 and is_asserted


def checked(supported: list[Link], reading: Reading) -> list[Link]:
    """Those where another value would be reported.

    A repeat is supported by its first use, and a name with no other cell of its row beside it by
    nothing but habit. A different value there would just be another true statement.
    """
    firsts: dict[str, int] = {}
    for number, mention in enumerate(reading.passage.mentions):
        firsts.setdefault(mention.key, number)
    return [
        link
        for link in supported
        if firsts[link.mention.key] == link.number and _is_pinned(link, reading)
    ]


def _is_pinned(link: Link, reading: Reading) -> bool:
    others = witnesses(link, reading)
    if link.mention.is_amount:
        return link.support > _CHECKED and bool(others or link.mention.digits > 1)
    return any(max(link.support, each.support) > _CHECKED for each in others)


def witnesses(link: Link, reading: Reading) -> list[Link]:
    """The links nearby in its sentence that are to other cells of its row."""
    return [
        each
        for each in reading.neighbours(link)
        if link.cell and each.cell and each.cell != link.cell and each.cell[0] == link.cell[0]
        if each.confidence > 0.8
    ]
