"""Words that tell how a sentence uses its values. They are features: none decides alone."""

import re
from functools import lru_cache
from importlib.resources import files

from dre.text.tokens import word_key

_UNSPACED = "\u3040-\u9fff"
_KINDS: dict[str, list[str]] = {}
for _line in files(__package__).joinpath("cues.txt").read_text("utf-8").splitlines():
    _kind, _, _words = _line.partition(": ")
    for _word in _words.split():
        _KINDS.setdefault(_word, []).append(_kind)
_SIGNS = sorted((w for w in _KINDS if not w.isalpha() or w > "\u3000"), key=len, reverse=True)
_WORD = re.compile(rf"{'|'.join(map(re.escape, _SIGNS))}|[^\W\d_{_UNSPACED}]+(?:['’]t)?")
_BY_KEY: dict[str, set[str]] = {}
for _word, _kinds in _KINDS.items():
    _BY_KEY.setdefault(word_key(_word), set()).update(_kinds)


@lru_cache(maxsize=2000)
def cues_in(text: str) -> frozenset[str]:
    words = set(_WORD.findall(text.lower()))
    found = {kind for word in words & _KINDS.keys() for kind in _KINDS[word]}
    return frozenset(found | {"negation"} if "n't" in text or "n’t" in text else found)


def cues_of(keys: list[str]) -> set[str]:
    """The same, for tokens' keys."""
    return {kind for key in keys for kind in _BY_KEY.get(key, ())}


def bound_before(keys: list[str], at: int) -> int:
    """1 for the number in "over 40" or "40 or more", -1 for one that is an upper limit, else 0."""
    before, after = keys[max(at - 3, 0) : at], keys[at + 1 : at + 4]
    cues = cues_of([key for key in before if key != "<number>"]) & {"up", "down", "negation"}
    if after[:1] in (["or"], ["以"]):
        cues = cues_of(after) | ({"up"} if "上" in after else {"down"} if "下" in after else set())
    elif before[-1:] in (["过"], ["于"]):
        cues = {"down"} if {"低", "小", "少"} & set(before) else {"up"}
    return 0 if "negation" in cues else ("up" in cues) - ("down" in cues)
