"""Look up an answer's words among the cells of a record's tables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from dre.tables import Table

NOTED = re.compile(r"(?P<head>[^()\[\]]*[^()\[\]\s]) ?[(\[](?P<note>[^()\[\]]*)[)\]]")

_TOKEN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\s\u3040-\u30ff\u4e00-\u9fff]+")
_AROUND_NAME = re.compile(r"^[\"“'(\[]+|(?:['’]s)?[\]\"”',;:.!?，]*$")
_MAX_NAME_TOKENS = 12


class Named(NamedTuple):
    """A cell or header that a sentence spells out."""

    text: str
    columns: frozenset[str]  # the headers above it; none if it is only a header


class CellTexts:
    """The texts of the tables' cells and headers, whatever their case and spacing."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables

    @cached_property
    def _columns(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for table in self._tables:
            for name, *cells in zip(table.header, *table.rows, strict=False):
                found.setdefault(_fold(name), set())
                for cell in set(cells):
                    found[_fold(cell)].add(name)
        found.pop("", None)
        return dict(found)

    @cached_property
    def _variants(self) -> dict[str, set[str]]:
        """For "north", the cells "north(q1)" and "north(q2)"."""
        found: dict[str, set[str]] = defaultdict(set)
        for text in self._columns:
            if text[-1] in ")]" and (noted := NOTED.fullmatch(text)):
                found[noted["head"]].add(text)
        return dict(found)

    def __contains__(self, text: str) -> bool:
        return _fold(text) in self._columns

    def is_ambiguous(self, head: str) -> bool:
        """Whether several cells differ only in a note in brackets after these words."""
        return len(self._variants.get(_fold(head), ())) + (head in self) > 1

    def named_in(self, sentence: str) -> list[Named]:
        """The cells and headers that a sentence spells out, the longest at each place."""
        tokens, names, start = list(_TOKEN.finditer(sentence)), [], 0
        while start < len(tokens):
            for end in range(min(len(tokens), start + _MAX_NAME_TOKENS), start, -1):
                if name := self._named(sentence[tokens[start].start() : tokens[end - 1].end()]):
                    names.append(name)
                    start = end - 1
                    break
            start += 1
        return names

    def _named(self, words: str) -> Named | None:
        for text in (words.strip(",;:"), _AROUND_NAME.sub("", words)):
            key = _fold(text)
            # A sentence leaves out a cell's note, as in "Matti Hautamäki (FIN)".
            if key not in self._columns and len(variants := self._variants.get(key, set())) == 1:
                (key,) = variants
            is_small_word = len(text) < 3 and text.isascii() and text[-1:].islower()
            if key in self._columns and not is_small_word:
                return Named(text, frozenset(self._columns[key]))
        return None


def _fold(text: str) -> str:
    return "".join(text.casefold().split()).strip('".')
