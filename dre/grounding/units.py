"""The scale that a title or label states for the numbers under it."""

import re
from functools import lru_cache

from dre.text.numbers import CURRENCIES, SCALES

_MONEY = rf"(?:[{CURRENCIES}]|USD|EUR|GBP|usd|eur|gbp)"
_LETTERS = {"k": 3, "t": 3, "m": 6, "mm": 6, "b": 9}
_SPELLED = "|".join(sorted((s for s in SCALES if s[0] < "\u3000"), key=len, reverse=True))
_CJK = "|".join(sorted((s for s in SCALES if s[0] > "\u3000"), key=len, reverse=True))
_STATED = re.compile(
    rf"(?<![^\W_])(?<!\d )(?<!per )(?<!/)(?!(?<=(?i:us) )mil\b)"
    rf"((?i:{_SPELLED}|miles(?=[ _](?:de|eur))))(?![^\W_])"
    rf"|(?<![\d每])({_CJK})(?=[元円원件人吨台单股美）)]|$)"
    rf"|{_MONEY}[ _]?(MM|mm|[kKmMbB])\b|\b([kKMT])[ _]?{_MONEY}|\(([MB])\)"
    rf"|(?<![\d,.])(000)s?\b"
)
_PERCENT = re.compile(r"%|％|percent|\bpct\b|_pct", re.IGNORECASE)


@lru_cache(maxsize=20_000)
def stated_scale(text: str) -> int:
    """The power of ten in "($ millions)", "£k" or "单位：万元"; 0 if there is none, or several."""
    found = {
        SCALES.get(word) or _LETTERS.get(word, 3)
        for match in _STATED.finditer(text)
        if (word := match[match.lastindex or 0].lower())
    }
    return found.pop() if len(found) == 1 else 0


def states_currency(text: str) -> bool:
    return bool(re.search(rf"\({_MONEY}\)|_(?:usd|eur|gbp)$", text))


def states_percent(text: str) -> bool:
    return bool(_PERCENT.search(text))
