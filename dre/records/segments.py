"""Split a response into the segments that a judge sees, whole or as it streams."""

import re
from dataclasses import dataclass
from functools import cache

from dre.errors import InputError
from dre.text.reasoning import open_tag

REFLECTION_TOKENS = (
    "Wait",
    "But wait",
    "Alternatively",
    "Hmm",
    "Hmmm",
    "Hold on",
    "等等",
    "等一下",
)

# Not `dre.text.sentences`: before a reflection token, "it is K." ends a sentence and is no initial.
_SENTENCE_END = re.compile(r"""(?:[.!?…]["'”’)\]*_]{0,3}[ \t]+|[。！？][”’）]?[ \t]*|\n[ \t]*)\Z""")
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|St|vs|e\.g|i\.e)\. \Z")
_LOOK_BACK = 80
_LOOK_AHEAD = 8  # past a token: emphasis, a space and the start of the next word
_ONE_WORD = re.compile(r"\s*(?:([^\s\d]{1,30})\s*)?(?:\d{1,3}\.\s*)?")


@dataclass(frozen=True)
class SplitRule:
    """Where segments end. With no `paragraph_after`, this is the paper's rule."""

    tokens: tuple[str, ...] = REFLECTION_TOKENS
    paragraph_after: int | None = 1000

    def __post_init__(self) -> None:
        if not all(token.strip() for token in self.tokens):
            raise InputError("a reflection token cannot be empty")


class Splitter:
    """Feed it text in chunks of any size; the segments come out the same."""

    def __init__(self, rule: SplitRule | None = None) -> None:
        self._rule = rule or SplitRule()
        self._candidates = _candidate_pattern(self._rule.tokens)
        self._undecided = max(map(len, self._rule.tokens), default=0) + _LOOK_AHEAD
        self._open = ""
        self._scanned = 0

    def feed(self, chunk: str) -> list[str]:
        """The segments that this chunk completes."""
        self._open += chunk
        return self._cut(len(self._open) - self._undecided)

    def finish(self) -> list[str]:
        """The remaining segments, once the text has ended."""
        segments = self._cut(len(self._open))
        rest, self._open, self._scanned = self._open, "", 0
        return [*segments, rest] if rest else segments

    def _cut(self, limit: int) -> list[str]:
        text, start, segments = self._open, 0, []
        for candidate in self._candidates.finditer(text, self._scanned):
            at = candidate.start()
            if at >= limit:
                break
            if self._is_border(text, start, at, is_token=candidate["token"] is not None):
                segments.append(text[start:at])
                start = at
        self._open = text[start:]
        self._scanned = max(self._scanned, limit) - start
        return segments

    def _is_border(self, text: str, start: int, at: int, *, is_token: bool) -> bool:
        before = text[max(start, at - _LOOK_BACK) : at]
        if is_token:
            opens_sentence = _SENTENCE_END.search(before) and not _ABBREVIATION.search(before)
            if opens_sentence and not _says_nothing(text, start, at):
                return True
        length = self._rule.paragraph_after
        if length is None or at - start < length:
            return False
        return before.endswith("\n") and before[len(before.rstrip()) :].count("\n") > 1


def split(text: str, rule: SplitRule | None = None) -> list[str]:
    """Segments that join to exactly `text`."""
    splitter = Splitter(rule)
    return splitter.feed(text) + splitter.finish()


def _says_nothing(text: str, start: int, end: int) -> bool:
    """Whether this stretch holds only a tag that opens the reasoning, or a list's number."""
    match = _ONE_WORD.fullmatch(text, start, end)
    return match is not None and (not match[1] or match[1] == open_tag(match[1]))


@cache
def _candidate_pattern(tokens: tuple[str, ...]) -> re.Pattern[str]:
    # A capitalised word after the token makes it a title, as in "Wait Until Dark".
    whole_word = r"(?![A-Za-z0-9]|-[A-Za-z]| (?!I\b)[A-Z]| ?\|)"
    forms = [re.escape(token) + (whole_word if token[-1].isascii() else "") for token in tokens]
    token = rf"[*_]{{0,2}}(?:{'|'.join(forms) or '(?!)'})"
    return re.compile(rf"(?<![^\s。！？”’）])(?:(?=(?P<token>{token}))|(?<=\n)(?=\S))")
