"""Cut cells and responses into the same tokens, so that spelling does not matter."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from dre.text.dates import Date, find_dates
from dre.text.numbers import (
    CURRENCIES,
    NUMBER,
    NUMBER_WORDS,
    ORDINAL_WORDS,
    OTHER_NUMBER_WORDS,
    Number,
    read_number,
)

WORD, FIGURE, DATE, TIME, MARK = range(5)

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_CJK}]"
_TIME = (
    r"(?<![\d.])\d\d?(?::\d\d(?::\d\d)?(?:\.\d+)?(?!\d)(?: ?(?i:[ap]\.?m\b))?"
    r"| ?(?i:[ap]\.?m\b)|h\d\d\b)"
)
_QUARTER = r"(?:[Qq][1-4]|[1-4]Q|T[1-4](?!\d))(?![^\W\d])|第?[一二三四1-4](?:季度|四半期)"
_SPELLED_QUARTER = r"(?i:first|second|third|fourth)[ -]quarter\b"
_UNITS = "|".join(word for word, value in (NUMBER_WORDS | ORDINAL_WORDS).items() if 0 < value < 10)
_DIGIT_WORDS = "|".join(word for word, value in NUMBER_WORDS.items() if 0 < value < 10)
_COMPOUND = rf"(?:[Tt]wen|[Tt]hir|[Ff]or|[Ff]if|[Ss]ix|[Ss]even|[Ee]igh|[Nn]ine)ty-(?:{_UNITS})\b"
_BELOW_100 = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_HUNDREDS = rf"(?i:(?:{_DIGIT_WORDS}) hundred(?: (?:and )?(?:{_BELOW_100}))?)\b"
# A Chinese numeral is a number only before a measure word: "三家", but not "三班".
_COUNTED = "(?<![第十百])[两二三四五六七八九十](?=[个名家种位项人条笔台次件款所天つ社])"
_TOKEN = re.compile(
    rf"(?=[-−–+▲△.\d{CURRENCIES}URCA])(?:({_TIME})|(?![1-4](?:Q|季度))({NUMBER}))"
    rf"|({_COUNTED})|((?=[QqT1-4第一二三四FfSstEeNnOo])(?:{_QUARTER}|{_SPELLED_QUARTER}|{_HUNDREDS}"
    rf"|FY ?'?\d\d(?:\d\d)?\b|{_COMPOUND})"
    rf"|[A-Z]{{1,2}}&[A-Z]\b|[Nn]/[Aa]\b|{_LETTER}+(?:['’][ts]\b|[\u0300-\u036f]+{_LETTER}*)*|[{_CJK}])"
    r"|(\\u[\da-f]{4}|\\[a-zA-Z]{2,}|\\n|\x1b\[[\d;]*m|[*_`\\{}$]+|-{2,}|->|\n|\S)"
)
_SILENT = "\\\x1b*_`{}$"  # markup, which separates words and means nothing
_OPERATORS = {
    "\\times": "×",
    "\\cdot": "×",
    "\\div": "/",
    "\\frac": "/",
    "\\approx": "≈",
    "->": "→",
}
_FULL_WIDTH = dict(zip("，、；：（）。！？–—−“”‘’", ",,;:().!?---\"\"''", strict=True))
_SPELLED = NUMBER_WORDS | ORDINAL_WORDS | OTHER_NUMBER_WORDS
_QUARTERS = {
    sign: f"@q{number}"
    for number, signs in enumerate(("1 一 fir", "2 二 sec", "3 三 thi", "4 四 fou"), 1)
    for sign in signs.split()
}
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "&": "", "/": ""}
)


class Token(NamedTuple):
    key: str  # equal for other spellings of the same thing
    start: int
    end: int
    kind: int
    number: Number | None = None
    dates: tuple[Date, ...] = ()


def tokenize(text: str) -> list[Token]:
    """Words, numbers, dates, times and punctuation. Markup is dropped."""
    tokens: list[Token] = []
    at = 0
    for date in find_dates(text):
        _scan(text, at, date.start, tokens)
        key = "@{}-{}-{}".format(*date.readings[0])
        tokens.append(Token(key, date.start, date.end, DATE, None, date.readings))
        at = date.end
    _scan(text, at, len(text), tokens)
    return tokens


def _scan(text: str, start: int, end: int, tokens: list[Token]) -> None:
    new = tuple.__new__  # several times quicker than `Token(…)`, in the hottest loop that there is
    for match in _TOKEN.finditer(text, start, end):
        key, kind, number = _read(match[0], match.lastindex)
        if key:
            tokens.append(new(Token, (key, match.start(), match.end(), kind, number, ())))


@lru_cache(maxsize=100_000)
def _read(written: str, group: int) -> tuple[str, int, Number | None]:
    if group == 1:
        return _time_key(written), TIME, None
    if group == 5:
        mark = _OPERATORS.get(written) or _FULL_WIDTH.get(written, written)
        return "" if mark[0] in _SILENT else mark[0], MARK, None
    lower = written.lower()
    if group == 2:
        number = read_number(written)
    elif group == 3 or (lower in _SPELLED and lower < "\u3000"):
        number = read_number(f"{_SPELLED[lower]}{'th' * (lower in ORDINAL_WORDS)}")
    elif " hundred" in lower:
        hundreds, *rest = (NUMBER_WORDS[word] for word in lower.split() if word in NUMBER_WORDS)
        number = read_number(str(100 * hundreds + sum(rest)))
    elif re.match(r"FY ?'?\d", written):
        digits = re.sub(r"\D", "", written)
        number = read_number(digits if len(digits) == 4 else f"20{digits}")
    elif re.fullmatch(f"{_QUARTER}|{_SPELLED_QUARTER}", written):
        return next(key for sign, key in _QUARTERS.items() if sign in lower), WORD, None
    else:
        return word_key(written), WORD, None
    return f"{abs(number.value).normalize():f}", FIGURE, number


def _time_key(written: str) -> str:
    """On the 24-hour clock."""
    hours, *rest = re.findall(r"\d+(?:\.\d+)?", written)
    half = re.search(r"[apAP]", written)
    hour = int(hours) % 12 + 12 * (half[0] in "pP") if half else int(hours)
    return ":".join([str(hour), *(rest or ["00"])])


def word_key(word: str) -> str:
    """Without case, accents or a plural s. "Isn't" is "not"."""
    word = word.casefold()
    if word.endswith(("n't", "n’t")) or word == "cannot":
        return "not"
    word = word.removesuffix("'s").removesuffix("’s").translate(_PLAIN_LETTERS)
    if not word.isascii() and word < "\u3000":
        letters = unicodedata.normalize("NFKD", word)
        plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
        word = plain if plain[:1].isalpha() else word  # "¼" must not pass for a number
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def keys_of(text: str) -> tuple[str, ...]:
    """The keys of a text's tokens, without punctuation."""
    return tuple(token.key for token in tokenize(text) if token.kind != MARK)


def words(text: str) -> frozenset[str]:
    """A list of words, as keys."""
    return frozenset(keys_of(text))
