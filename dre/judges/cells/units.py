"""A cell's own digits, in a scale, a unit or a sign that the table denies. No model is needed."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from dre.grounding.index import Index
from dre.grounding.links import Cell, Link
from dre.judges.cells.candidates import NOWHERE, Candidate
from dre.judges.cells.notes import wrong_value
from dre.judges.cells.reading import Reading

_SCALE_SCORE, _SIGN_SCORE = 0.9, 0.8
_UNASSERTED = {"claim", "supposition", "denial", "asking"}
# Each line measures one thing, in units that are all different. A slash joins spellings.
_MEASURES = """
    µg/μg/mcg mg/milligram g/gram kg/kilo/kilogram t/tonne/ton lb/pound
    ml/millilitre/milliliter l/litre/liter
    mm/millimetre/millimeter cm metre/meter km/kilometre/kilometer mile ft/feet
    ms/millisecond sec/second min/minute h/hr/hour day week
    wh kwh mwh gwh twh
    kw mw gw
    kb mb gb tb
    kbps mbps gbps
    °c °f
"""
_UNITS = {
    spelling: (measure, unit)
    for measure, line in enumerate(_MEASURES.split("\n"))
    for unit in line.split()
    for spelling in unit.split("/")
}
_UNIT = rf"({'|'.join(_UNITS)})s?(?![^\W_])"
_WRITTEN_UNIT = re.compile(rf"[ \u00a0*]{{0,3}}{_UNIT}", re.IGNORECASE)
_STATED_UNIT = re.compile(rf"(?:[(_\[]|\d ?|, ){_UNIT}", re.IGNORECASE)


def check_units(reading: Reading) -> Iterator[Candidate]:
    passage, odd = reading.passage, _in_another_scale(reading)
    links = [e for e in reading.links if e.cell and e.mention.number and _is_sure(e, reading)]
    # Several are a convention, as when outflows are all given a minus.
    signed = [link for link in links if _has_other_sign(link, reading)]
    for link in links:
        assert link.cell
        mention = link.mention
        end = mention.end
        is_misscaled = (
            passage.index.number_at(*link.cell) in mention.misscaled or link.number in odd
        )
        if unit := _wrong_unit(link, reading):
            end = unit.end()
        elif not (is_misscaled or (signed == [link] and _shows_signs(link.cell, passage.index))):
            continue
        note = partial(wrong_value, passage, mention.start, end, link.cell, with_scale=is_misscaled)
        score = _SCALE_SCORE if is_misscaled else _SIGN_SCORE
        yield Candidate(mention.start, end, "miscopied", [link.cell], note, {}, score, NOWHERE)


def _is_sure(link: Link, reading: Reading) -> bool:
    """Many digits show which cell was copied, even where the words around them do not."""
    is_linked = link.confidence > 0.8 and (link.support > 0.3 or link.mention.digits > 2)
    return is_linked and reading.cues_at(link).isdisjoint(_UNASSERTED)


def _in_another_scale(reading: Reading) -> set[int]:
    """Where a table states no scale: the links that read it otherwise than most of the rest do."""
    index = reading.passage.index
    groups: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for link in reading.links:
        number = link.mention.number
        if number and number.scale and number.value and link.cell and link.confidence > 0.8:
            entry = index.entry_at(*link.cell)
            if abs(entry.value) > 0 and not (entry.scale or entry.is_scale_local):
                scale = number.scale + round(math.log10(abs(float(number.value) / entry.value)))
                for axis, line in enumerate(link.cell):
                    groups[axis, line][link.number] = scale
    # Its row or its column may mix measures, so one that it agrees with clears a link.
    odd, cleared = set(), set()
    for scales in groups.values():
        counts = Counter(scales.values())
        for at, scale in scales.items():
            if counts[scale] > 1:
                cleared.add(at)
            elif len(counts) == 2 < len(scales):
                odd.add(at)
    return odd - cleared


def _wrong_unit(link: Link, reading: Reading) -> re.Match[str] | None:
    """The unit after a number, if its cell or labels give those digits in another one."""
    assert link.cell and link.mention.number
    passage, mention, number = reading.passage, link.mention, link.mention.number
    index, written = passage.index, _WRITTEN_UNIT.match(passage.text, mention.end)
    entry = index.entry_at(*link.cell)
    if not written or abs(float(number.value)) != abs(entry.value) or number.scale:
        return None
    measure, unit = _UNITS.get(written[1].lower(), (0, ""))
    labels = f"{entry.text}; {index.column_name(link.cell[1])}; {index.row_name(*link.cell)}"
    stated = {_UNITS.get(each.lower(), (0, "")) for each in _STATED_UNIT.findall(labels)}
    units = {each for kind, each in stated if kind == measure}
    return written if units and unit not in units else None


def _has_other_sign(link: Link, reading: Reading) -> bool:
    assert link.cell and link.mention.number
    passage, mention, sign = reading.passage, link.mention, link.mention.number.sign
    entry = passage.index.entry_at(*link.cell)
    is_opposite = entry.value < 0 if sign == "+" else sign == "-" and entry.value > 0
    is_copy = mention.matches[passage.index.number_at(*link.cell)] >= 0.6 and "(" not in entry.text
    is_worked_out = passage.words[mention.position - 1] in ("=", "<number>", ")")
    return is_opposite and is_copy and not is_worked_out


def _shows_signs(cell: Cell, index: Index) -> bool:
    """A cost may be written with a minus or without, so only a line of both signs counts."""
    place = index.place(*cell)
    values = index.values[place.table]
    return bool((values[:100, place.column] < 0).any() or (values[place.row] < 0).any())
