"""What a question asks for, as far as its wording shows."""

import re
from collections.abc import Collection
from functools import cached_property

_NUMBER = re.compile(
    r"how (?:many|much|long|far|old|tall|high)|多少|几"
    r"|number of|total|percent|average|difference|ratio|proportion|share|fraction|change|\bsum\b"
)
_SHARE = re.compile(r"\b(?:share|fraction|proportion|percent\w*|ratio|rate|probability|chance)\b")
_ENTITY = re.compile(r"\b(?:who|whom|whose|which|where)\b|哪|谁")
_LEADING = re.compile(r"\b(?:how|what|who|whom|whose|which|where|when)\b|多少|几|哪|谁")
_YES_OR_NO = re.compile(
    r"(?:^|[,.;:] )(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)\b[^.?]*\??$"
)
_ORDER = re.compile(
    r"\brespectively\b|\bin (?:\w+ )?order\b(?! to\b)|^(?:rank|sort|order)\b"
    r"|\bfrom (?:the )?(?:\w+est|most|least|first) to\b"
)
_HEAD = re.compile(r"\b(?:which|what)(?: (?:is|was|are|were|of) the(?:se)?)? (\w+(?: \w+)?)")
_FUNCTION_WORDS = frozenset(
    "a an and are as at by did do does for from had has have how in is it many much of on or that "
    "the this to was were what when where which who with".split()
)


class Question:
    def __init__(self, text: str | None) -> None:
        self.text = " ".join((text or "").casefold().split())

    def __contains__(self, phrase: str) -> bool:
        """Whether the question has these whole words."""
        pattern = rf"(?<![a-z\d]){re.escape(phrase.casefold())}(?![a-z\d])"
        return phrase.casefold() in self.text and re.search(pattern, self.text) is not None

    @cached_property
    def wants_entity(self) -> bool:
        first = _LEADING.search(self.text)
        return first is not None and _ENTITY.fullmatch(first[0]) is not None

    @cached_property
    def wants_number(self) -> bool:
        return not self.wants_entity and _NUMBER.search(self.text) is not None

    @cached_property
    def wants_share(self) -> bool:
        return _SHARE.search(self.text) is not None

    @cached_property
    def wants_date(self) -> bool:
        return re.search(r"^when\b|\b(?:date|day)\b", self.text) is not None

    @cached_property
    def wants_yes_or_no(self) -> bool:
        is_choice = " or " in self.text or _LEADING.match(self.text)
        return not is_choice and _YES_OR_NO.search(self.text) is not None

    @cached_property
    def wants_explanation(self) -> bool:
        return re.match(r"why\b|how (?:is|are|was|were)\b", self.text) is not None

    @cached_property
    def wants_order(self) -> bool:
        return _ORDER.search(self.text) is not None

    @cached_property
    def _subject(self) -> list[set[str]]:
        head = _HEAD.search(self.text)
        return [stems(word) for word in head[1].split()] if head else []

    def asked_for(self, names: Collection[str]) -> list[str]:
        """The columns or keys that the question asks for: "Depot", for "Which depot…?"."""
        matches = ([name for name in names if stems(name) & word] for word in self._subject)
        return next(filter(None, matches), [])

    def overlap(self, text: str) -> int:
        """How many of the question's content words the text repeats."""
        return len(self._stems & stems(text))

    @cached_property
    def _stems(self) -> set[str]:
        return stems(self.text)


def stems(text: str) -> set[str]:
    """The first letters of each content word, so that "ship" meets "shipped"."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return {word[:4] for word in words if word not in _FUNCTION_WORDS}
