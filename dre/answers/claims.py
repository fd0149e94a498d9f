"""Verdicts on claims, as in TabFact and SciTab."""

import re

_SPELLINGS = {
    "not enough info": r"not enough info(?:rmation)?|insufficient information|unverifiable|nei",
    "false": r"(?:not|n't) (?:true|correct|supported|entailed|support|entail)|false|refute[sd]?"
    r"|incorrect|contradict(?:s|ed)|unsupported",
    "true": r"true|entail(?:s|ed)?|support(?:s|ed)?|correct",
}
_VERDICT = re.compile("|".join(rf"((?:\b|(?=n't))(?:{s})\b)" for s in _SPELLINGS.values()))
_HEDGED = re.compile(
    r"(?i)\b(?:if|whether|either|cannot|can't)\b|partial|partly|\bnot (?:refuted|false|incorrect)"
)
_ABOUT_CLAIM = re.compile(r"(?i)\b(?:claim|statement|answer|assertion|verdict)\b")
_STATED = re.compile(
    r"(?i)\b(?:claim|statement|assertion)\b(?: \"[^\"]*\"| that .{1,300})? is\b"
    r"|\bit is (?:not |indeed )?(?:true|false)\b"
)
_SHORT_FORMS = {"yes": "true", "1": "true", "no": "false", "0": "false"}
_MAX_BARE_WORDS = 4


def claim_verdict(text: str) -> str | None:
    """Which of true, false and "not enough info" the text gives, if it gives just one."""
    text = text.lower().replace("_", " ").strip()
    names = list(_SPELLINGS)
    found = {names[(match.lastindex or 1) - 1] for match in _VERDICT.finditer(text)}
    return found.pop() if len(found) == 1 else _SHORT_FORMS.get(text.partition(",")[0])


def verdict_words(text: str) -> str | None:
    """The words of `text` that give its verdict, as they were written."""
    if claim_verdict(text) is None or _HEDGED.search(text):
        return None
    match = _VERDICT.search(text.lower().replace("_", " "))
    if match is None:
        return text.partition(",")[0]
    return text[match.start() : match.end()].replace("n't", "not")


def concludes(sentence: str) -> bool:
    """Whether a sentence speaks of the claim as a whole, and not of one step."""
    return len(sentence.split()) <= _MAX_BARE_WORDS or _ABOUT_CLAIM.search(sentence) is not None


def states_verdict(sentence: str) -> bool:
    """Whether a sentence has the form "the claim is…" or "it is not true that…"."""
    return _STATED.search(sentence) is not None


def is_bare_verdict(text: str) -> bool:
    return text.lower() in ("yes", "no") or _VERDICT.fullmatch(text.lower()) is not None


def claim_match(answer: list[str], gold: list[str]) -> bool:
    verdict = claim_verdict(" ".join(answer))
    return verdict is not None and verdict == claim_verdict(" ".join(gold))
