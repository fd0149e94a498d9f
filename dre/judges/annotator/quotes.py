"""Find the words that the annotator quotes in the response."""

import re
from collections.abc import Hashable, Iterable

from dre.judges.prompting import unescape
from dre.records import Kind

Span = tuple[int, int]

_DECORATION = r"\s*`$\"'‘’“”"
_DASHES = "-–—−"


class Locator:
    """Places the quotes of one reply in the segment `text[start:]`.

    A short quote such as "five rebounds" often stands several times, and is right in some places.
    Replies follow the order of the text, so a quote goes to its first occurrence from the last
    quote on. One that is given again, with the same cells, goes to the next.
    """

    def __init__(self, text: str, start: int) -> None:
        self._text, self._start, self._position = text, start, start
        self._taken: set[Hashable] = set()

    def locate(
        self, quote: str, wrong_words: str, kind: Kind, cells: Iterable[Hashable]
    ) -> Span | None:
        """The span of a finding, or None if it is not this segment's."""
        text, claim = self._text, (kind, wrong_words, *cells)
        spans = _occurrences(quote, text, self._start, len(text))
        spans = spans or _occurrences(quote, text, 0, len(text))[:1]
        if not spans:
            return None
        span = min(spans, key=lambda s: ((s, claim) in self._taken, s[1] <= self._position))
        self._taken.add((span, claim))
        self._position = max(span[0], self._start)
        # Only a list can begin in an earlier segment and be this one's fault.
        if kind == "omitted_information":
            return span
        if span[1] <= self._start:
            return None
        inner = _occurrences(wrong_words, text, *span)
        return inner[0] if len(inner) == 1 else span


def is_quoted(quote: str, text: str) -> bool:
    return bool(_occurrences(quote, text, 0, len(text)))


def _occurrences(quote: str, text: str, start: int, end: int) -> list[Span]:
    """Where the words stand, whatever their case, spacing, emphasis and kind of quote mark."""
    pieces = re.findall(rf"\w+|[^\w{_DECORATION}]", unescape(quote))
    if not pieces:
        return []
    body = f"[{_DECORATION}]*".join(
        f"[{_DASHES}]" if p in _DASHES else re.escape(p) for p in pieces
    )
    # "7" is not to be found inside "17" or "7.5".
    opens = r"(?<![A-Za-z0-9])(?<!\d[.,])" if pieces[0][0].isascii() and pieces[0].isalnum() else ""
    closes = r"(?![A-Za-z0-9]|[.,]\d)" if pieces[-1][-1].isascii() and pieces[-1].isalnum() else ""
    pattern = re.compile(opens + body + closes, re.IGNORECASE)
    return [match.span() for match in pattern.finditer(text, start, end)]
