"""Words that spell out a header's short form: "goals" for Gls, "yellow cards" for YC."""

import re

from dre.judges.cells import cues
from dre.judges.cells.contents import ASIDE

_SKELETON = re.compile(r"[a-z][^aeiou\W\d]{2,4}")
_SHORT = re.compile(r"[A-Za-z]{2,5}\.?")


class ShortForms:
    def __init__(self) -> None:
        self._by_letter: dict[str, list[tuple[str, int]]] = {}

    def add(self, label: str, column: int) -> None:
        label = ASIDE.sub("", label).strip()
        if _SHORT.fullmatch(label):
            self._by_letter.setdefault(label[0].lower(), []).append((label, column))

    def spelled_by(self, words: list[str]) -> tuple[int, frozenset[int]]:
        """How many of these words, from the first, spell out a header, and its columns."""
        found: dict[int, set[int]] = {}
        for label, column in self._by_letter.get(words[0][0], ()):
            if length := _words_spelling(label, words):
                found.setdefault(length, set()).add(column)
        return (max(found), frozenset(found[max(found)])) if found else (0, frozenset())


def _words_spelling(label: str, words: list[str]) -> int:
    short, word = label.lower().rstrip("."), words[0]
    if label.isupper() and "".join(each[0] for each in words[: len(short)]) == short:
        return len(short) * cues.COMMON.isdisjoint(words[: len(short)])
    if word in cues.COMMON or len(word) < len(short) + 2 or len(short) < 3:
        return 0
    letters = iter(word)
    is_skeleton = _SKELETON.fullmatch(short) and all(letter in letters for letter in short)
    return bool(is_skeleton or (label.endswith(".") and word.startswith(short)))
