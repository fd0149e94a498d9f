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
_BY_KEY = {word_key(word): kinds for word, kinds in _KINDS.items()}


@lru_cache(maxsize=2000)
def cues_in(text: str) -> frozenset[str]:
    words = set(_WORD.findall(text.lower()))
    found = {kind for word in words & _KINDS.keys() for kind in _KINDS[word]}
    return frozenset(found | {"negation"} if "n't" in text or "n’t" in text else found)


def cues_of(keys: list[str]) -> set[str]:
    """The same, for tokens' keys."""
    return {kind for key in keys for kind in _BY_KEY.get(key, ())}
