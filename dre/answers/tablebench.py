"""TableBench's exact match."""

import string

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = {"a", "an", "the"}


def tablebench_match(answer: list[str], gold: list[str], _canonical: list[str] | None) -> bool:
    # The official script drops all punctuation before it compares, signs and points included.
    return _normal_form(answer) == _normal_form(gold)


def _normal_form(parts: list[str]) -> str:
    words = " ".join(parts).lower().translate(_NO_PUNCTUATION).split()
    text = " ".join(word for word in words if word not in _ARTICLES)
    return text.lstrip("0") or "0" if text.isdigit() else text
