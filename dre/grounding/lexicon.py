"""What grounding knows about words: which say nothing, and which stand for each other."""

import re
from functools import lru_cache
from importlib.resources import files

from dre.text.dates import MONTH_NAMES
from dre.text.tokens import keys_of, words

# These name a cell only when they are all of it, as the grade "A" is.
STOP_WORDS = words("""
    a about after all also an and any are as at be been before both but by can did do does each
    for from had has have he her here his how i if in is it its just let me more most my no not
    of on only or our per s she so some than that the their them then there these they this those
    to up us was we were what when where which while who will with you
    der die das den dem des und im am von mit bei für auf ein eine zu ist
    le la les l de du d et en un une au aux à el los las del y con por para o os da dos e em
    il di della het van w z и в на с
""")
ROW_WORDS = words("row entry record line index indice zeile fila ligne")

_ENDING = re.compile(r"(?<=...)(?:ing|ian|ed|er|en|[aeoyi])$")
_STEM_LETTERS = 5


@lru_cache(maxsize=100_000)
def stem(key: str) -> str:
    """Equal for most inflections of a word, in any language that inflects its end."""
    return _ENDING.sub("", key)[:_STEM_LETTERS] if key.isalpha() else key


def month_concept(month: int) -> str:
    return f"month {month}"


def _read_phrases() -> dict[str, list[tuple[tuple[str, ...], str]]]:
    lines = files(__package__).joinpath("synonyms.txt").read_text("utf-8").splitlines()
    pairs = [(phrase, line) for line in lines for phrase in line.split(", ")]
    pairs += [(name, month_concept(month)) for name, month in MONTH_NAMES.items()]
    phrases: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    for phrase, concept in pairs:
        keys = keys_of(phrase)
        phrases.setdefault(keys[0], []).append((keys, concept))
    return phrases


# From a phrase's first key to all its keys, and to the concept that its synonyms share.
PHRASES = _read_phrases()
BLANK = PHRASES["blank"][0][1]
