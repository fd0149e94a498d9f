"""Spell a cell the way that the response spelled another, so that an edit does not show."""

import re
from collections.abc import Callable

Style = Callable[[str], str]


def _tidied(text: str) -> str:
    return re.sub(r" ?([-/]) ?", r"\1", re.sub(r" ([,.)'])|(\() ", r"\1\2", text))


def _with_commas(text: str) -> str:
    return f"{int(text):,}" if text.isdecimal() and len(text) < 20 else text


def _without_signs(text: str) -> str:
    return text.strip("$€£%() ")


def _titled(text: str) -> str:
    return re.sub(r"(?<![\w'’])(?!(?:of|the|and|de)\b)[^\W\d]", lambda m: m[0].upper(), text)


_SPELLINGS: list[Style] = [str.strip, _tidied, _with_commas, _without_signs]
_CASES: list[Style] = [str, _titled, str.title, str.upper, str.lower]


def style_of(said: str, cell: str) -> Style | None:
    """None if the response reworded the cell, in which case we could not imitate it."""
    return next(
        (
            _both(spell, case)
            for spell in _SPELLINGS
            for case in _CASES
            if case(spell(cell.strip())) == said
        ),
        None,
    )


def _both(spell: Style, case: Style) -> Style:
    return lambda cell: case(spell(cell.strip()))
