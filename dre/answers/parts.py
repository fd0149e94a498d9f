"""Split an answer into its parts, without looking at the gold answer."""

import re
from functools import cached_property

from dre.answers.extract import tidy
from dre.tables import Table
from dre.text.dates import parse_date

_SEPARATOR = re.compile(r"(,? and |, (?!Jr\b|Sr\b|Inc\b)|,(?!\d{3}(?!\d))|; ?| ?\| ?|\n|[、，])")
_LONGEST_JOIN = 8  # pieces that are tried together as one cell or date
_LONGEST_NAME = 12  # words


class CellTexts:
    """The texts of a table's cells and headers, whatever their case and spacing."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @cached_property
    def _texts(self) -> set[str]:
        rows = [self._table.header, *self._table.rows]
        return {_fold(cell) for cell in {cell for row in rows for cell in row}} - {""}

    def __contains__(self, text: str) -> bool:
        return _fold(text) in self._texts

    def named_in(self, sentence: str) -> list[str]:
        """The cells, other than headers and bare numbers, that a sentence spells out."""
        words, names, start = sentence.split(), [], 0
        headers = set(map(_fold, self._table.header))
        while start < len(words):
            for end in range(min(len(words), start + _LONGEST_NAME), start, -1):
                name = " ".join(words[start:end]).strip(",;:")
                is_wordy = len(name) > 2 and not name.isdigit()
                if is_wordy and name in self and _fold(name) not in headers:
                    names.append(name)
                    start = end - 1
                    break
            start += 1
        return names


def split_parts(answer: str, cells: CellTexts) -> list[str]:
    """Split at separators, except inside a number, a date, brackets or one cell's text."""
    if answer in cells:
        return [answer]
    if bracketed := re.fullmatch(r"\[+([^\[\]]*)\]+", answer):
        answer = bracketed[1]
    pieces = _SEPARATOR.split(answer)
    parts: list[str] = []
    start = 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + 2 * _LONGEST_JOIN - 1), start + 1, -2)
        end = next((end for end in ends if _is_one(pieces[start:end], cells)), start + 1)
        parts.append(tidy("".join(pieces[start:end])))
        start = end + 1
    return [part for part in parts if part]


def _is_one(pieces: list[str], cells: CellTexts) -> bool:
    text = tidy("".join(pieces))
    is_bracketed = pieces[0].count("(") > pieces[0].count(")") and ")" in pieces[-1]
    # "70 years and older" is one phrase; "Chile and Peru" is two names.
    changes_case = pieces[-1][:1].islower() and not pieces[0][:1].islower()
    if pieces[1:-1] == [" and "] and changes_case and pieces[-1] not in cells:
        return True
    return is_bracketed or text in cells or parse_date(text) is not None


def _fold(text: str) -> str:
    return "".join(text.casefold().split()).strip('".')
