"""A text's lines with their offsets, and the place of a table among them."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from dre.tables.table import Table, check_count

WIDE = "\0"  # stands in the second column of a character that a terminal draws two wide

# What a database's shell or a data frame prints under a table.
FOOTER = re.compile(
    r"\s*(?:\(\d+ rows?(?: affected)?\)|\d+ rows?(?: in set| selected|\s*$|\s{2}| \().*"
    r"|\[\d+ rows x \d+ columns\]|only showing top \d+ rows?)\s*"
)

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Found(NamedTuple):
    """A table, and the offsets of the text that spells it."""

    table: Table
    start: int
    end: int


class Line(NamedTuple):
    text: str
    start: int
    end: int


def split_lines(text: str) -> list[Line]:
    """The lines, without their endings and without a terminal's colours."""
    check_count(text.count("\n"))
    lines = [Line(match[1], *match.span(1)) for match in _LINE.finditer(text)]
    if "\x1b" in text:
        return [line._replace(text=_COLOUR.sub("", line.text)) for line in lines]
    return lines


def raw_lines(text: str, start: int = 0) -> Iterator[str]:
    """Stream the lines with their endings."""
    return (match[0] for match in _LINE.finditer(text, start) if match[0])


def as_drawn(text: str) -> str:
    """The text with one character for each column that it takes in a terminal."""
    if text.isascii():
        return text
    return "".join(c + WIDE if unicodedata.east_asian_width(c) in "WF" else c for c in text)
