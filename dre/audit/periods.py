"""Labels that name a period, such as "Q3 2025" or "Sales 2024"."""

import re
from functools import lru_cache
from typing import NamedTuple

from dre.grounding.lexicon import STOP_WORDS
from dre.text.dates import MONTH_NUMBERS
from dre.text.numbers import is_year
from dre.text.tokens import MARK, tokenize, words

_RELATIVE = dict.fromkeys(words("prior previous last py ly before"), 0.001) | dict.fromkeys(
    words("current this cy after"), 0.002
)
_SILENT = (STOP_WORDS | words("year quarter month week fiscal")) - _RELATIVE.keys()


class Label(NamedTuple):
    period: float | None  # later periods have larger numbers
    measure: frozenset[str]  # the rest of its words


@lru_cache(maxsize=20_000)
def read_label(text: str) -> Label:
    text = re.sub(r"\b(\d{4})-(0[1-9]|1[0-2])$", r"\1-\2-01", text.replace("_", " "))
    text = re.sub(r"\b(\d{4})[/–-]\d\d$", r"\1", text)
    text = re.sub(r"\bH([12])\b", lambda half: f"Q{2 * int(half[1])}", text)
    parts, measure = [], set()
    for token in tokenize(text):
        if token.dates:
            year, month, day = token.dates[0]
            parts.append((year or 0) + month / 13 + (day or 0) / 500)
        elif token.number and is_year(token.number):
            parts.append(float(token.number.value))
        elif token.key.startswith("@q"):
            parts.append(3 * int(token.key[2]) / 13)
        elif token.key in MONTH_NUMBERS:
            parts.append(MONTH_NUMBERS[token.key] / 13)
        elif token.key in _RELATIVE:
            parts.append(_RELATIVE[token.key])
        elif token.kind != MARK and token.key not in _SILENT:
            measure.add(token.key)
    return Label(sum(parts) if parts else None, frozenset(measure))
