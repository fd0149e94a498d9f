"""A cell's own digits, with a scale or a sign that the table denies. No model is needed."""

from collections.abc import Iterator
from functools import partial

from dre.grounding.links import Link
from dre.judges.cells.candidates import NOWHERE, Candidate
from dre.judges.cells.notes import wrong_value
from dre.judges.cells.reading import Reading

_SCALE_SCORE, _SIGN_SCORE = 0.9, 0.8
_UNASSERTED = {"claim", "supposition", "denial", "asking"}


def check_units(reading: Reading) -> Iterator[Candidate]:
    passage = reading.passage
    for link in reading.links:
        mention = link.mention
        if not (link.cell and mention.number and (mention.misscaled or mention.number.sign)):
            continue
        is_linked = link.confidence > 0.9 and link.support > (0.1 if mention.digits > 2 else 0.5)
        if not is_linked or not reading.cues_at(link).isdisjoint(_UNASSERTED):
            continue
        is_misscaled = passage.index.number_at(*link.cell) in mention.misscaled
        if is_misscaled or _has_wrong_sign(link, reading):
            note = partial(wrong_value, passage, mention, link.cell, with_scale=is_misscaled)
            score = _SCALE_SCORE if is_misscaled else _SIGN_SCORE
            yield Candidate(
                mention.start, mention.end, "miscopied", [link.cell], note, {}, score, NOWHERE
            )


def _has_wrong_sign(link: Link, reading: Reading) -> bool:
    """A cost may be written with a minus or without, so only a column of both signs counts."""
    assert link.cell and link.mention.number
    passage, mention, sign = reading.passage, link.mention, link.mention.number.sign
    index = passage.index
    entry, place = index.entry_at(*link.cell), index.place(*link.cell)
    is_opposite = entry.value < 0 if sign == "+" else sign == "-" and entry.value > 0
    if not is_opposite or mention.matches[index.number_at(*link.cell)] < 0.6 or "(" in entry.text:
        return False
    if passage.words[mention.position - 1] in ("=", "<number>", ")"):  # worked out, or subtracted
        return False
    values = index.values[place.table]
    return bool((values[:100, place.column] < 0).any() or (values[place.row] < 0).any())
