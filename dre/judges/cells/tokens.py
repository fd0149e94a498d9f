"""Cut cells and responses into the same tokens, so that spelling does not matter."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from dre.text.dates import MONTH_NUMBERS, MONTHS
from dre.text.numbers import NUMBER_WORDS, ORDINAL_WORDS

_HAN = "\u3040-\u30ff\u3400-\u9fff"
_THOUSANDS = r"[1-9]\d{0,2}(?:(?:,(?:\\!)?|\{,\}|\\,|[\u00a0\u202f])\d{3})+(?!\d)"
_EXPONENT = r"\d(?:\.\d+)?[eE][-+]\d\d?\b"
_NUMBER = rf"{_EXPONENT}|(?:{_THOUSANDS}|\d+)(?:\.\d+)?(?:(?:st|nd|rd|th)\b)?|\.(?<![\w.]\.)\d+"
_LETTERS = rf"[^\W\d_{_HAN}]"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_UNITS = {word: n for word, n in (NUMBER_WORDS | ORDINAL_WORDS).items() if 0 < n < 10}
_COMPOUND = r"(?:[Tt]wen|[Tt]hir|[Ff]or|[Ff]if|[Ss]ix|[Ss]even|[Ee]igh|[Nn]ine)ty-(?:%s)\b"
_WORD = rf"{_LETTERS}+(?:['’]t\b|[\u0300-\u036f]+{_LETTERS}*)*|[{_HAN}]"
_IGNORED = r"\\[a-z]+|['’]s\b|\x1b\[[\d;]*m"  # LaTeX commands, possessives, terminal colours
_TOKEN = re.compile(rf"({_NUMBER})|({_COMPOUND % '|'.join(_UNITS)}|{_WORD}|{_IGNORED})")
_SPELLED = {word: str(value) for word, value in (NUMBER_WORDS | ORDINAL_WORDS).items()} | {
    spelling: MONTHS[number - 1] for spelling, number in MONTH_NUMBERS.items()
}
for _value, _word in enumerate(_TENS, 2):
    _SPELLED |= {_word: f"{_value}0"} | {f"{_word}-{w}": f"{_value}{n}" for w, n in _UNITS.items()}
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae"})
_AMERICAN = {"tre": "ter", "our": "or", "fence": "fense"}
_BRITISH = re.compile(r"(?<=\w\w)(?:tre|fence|(?<=\w{3})our)(?=s?$)")
_DASHES = str.maketrans("–—−‑", "----", " ")

Keys = tuple[str, ...]


@dataclass(slots=True)
class Token:
    key: str
    start: int
    end: int
    is_digits: bool
    link: str  # the key, with the mark that joins it to a number before it: "3-2" is not "3, 2"


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    end, follows_digits = 0, False
    # `split` gives the gap and the two groups of each match, and makes no match objects.
    pieces = iter(_TOKEN.split(text))
    for gap, number, word in zip(pieces, pieces, pieces, strict=False):
        start = end + len(gap)
        if word:
            end, key, follows_digits = start + len(word), word_key(word), False
            if key:
                tokens.append(Token(key, start, end, False, key))
        else:
            end, key = start + len(number), number_key(number)
            link = gap.translate(_DASHES) + key if follows_digits else key
            tokens.append(Token(key, start, end, True, link))
            follows_digits = True
    return tokens


@lru_cache(maxsize=20_000)
def phrase_keys(text: str) -> tuple[Keys, Keys]:
    """A text's keys, and the same with their links."""
    tokens = tokenize(text.replace("\\n", " "))
    return tuple(token.key for token in tokens), tuple(token.link for token in tokens)


@lru_cache(maxsize=20_000)
def word_key(word: str) -> str:
    """Without case, accents or a plural s. "Six" is "6", "Jan" is "january", "isn't" is "not"."""
    if word[0] in "\\'’\x1b":
        return ""
    word = word.casefold()
    if word.endswith(("n't", "n’t")) or word == "cannot":
        return "not"
    if not word.isascii():
        letters = unicodedata.normalize("NFKD", word.translate(_PLAIN_LETTERS))
        plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
        word = plain if plain[:1].isalpha() else word  # "¼" must not pass for a number
    if word in _SPELLED:
        return _SPELLED[word]
    word = _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


@lru_cache(maxsize=20_000)
def number_key(digits: str) -> str:
    """Without separators or idle zeros: "1,200.50" is "1200.5"."""
    if not digits.isascii():
        digits = "".join(str(unicodedata.digit(c, c)) for c in digits)
    if digits[1:].lower().partition("e")[2][:1] in ("-", "+"):
        digits = f"{Decimal(digits):f}"
    if not digits.isdigit():
        digits = re.sub(r"[^\d.]", "", digits)
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    digits = digits.lstrip("0")
    return digits if digits[:1].isdigit() else "0" + digits


def is_number(key: str) -> bool:
    return "0" <= key[0] <= "9"


def is_year(key: str) -> bool:
    return len(key) == 4 and key.isdigit() and "1700" <= key <= "2100"


def words(text: str) -> frozenset[str]:
    """A word list, as keys."""
    return frozenset(map(word_key, text.split()))
