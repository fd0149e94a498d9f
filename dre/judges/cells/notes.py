"""The words of findings."""

from dre.grounding.links import Cell
from dre.grounding.passage import Passage

_SCALE_NAMES = {3: "thousand", 4: "万", 6: "million", 8: "亿", 9: "billion"}
_MAX_CHARACTERS = 80


def shown(text: str) -> str:
    """A cell's or a response's words, as a note quotes them."""
    text = " ".join(text.split()) or "blank"
    return text if len(text) <= _MAX_CHARACTERS else text[: _MAX_CHARACTERS - 1] + "…"


def wrong_value(
    passage: Passage, start: int, end: int, cell: Cell, *, with_scale: bool = False
) -> str:
    index, (row, column) = passage.index, cell
    entry = index.entry_at(row, column)
    value = shown(entry.text)
    if with_scale and entry.number and not entry.number.scale:
        value = f"{value} {_SCALE_NAMES.get(entry.scale, '')}".strip()
    written = shown(passage.text[start:end])
    subject = shown(index.row_name(row, beside=column))
    return f"{shown(index.column_name(column))} for {subject} is {value}, not {written}"
