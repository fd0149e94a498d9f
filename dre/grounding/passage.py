"""A question and a stretch of its answer, read against the tables."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dre.grounding.index import Index
from dre.grounding.lines import Line, read_lines
from dre.grounding.matching import Matcher
from dre.grounding.mentions import Mention, find_mentions
from dre.grounding.numbering import number_rows
from dre.grounding.related import Related
from dre.grounding.vectors import word_id
from dre.text.reasoning import blank_markers
from dre.text.sentences import sentence_starts
from dre.text.tokens import tokenize

_LONE_RETURN = re.compile(r"\r(?!\n)")
_QUESTION_CHARACTERS = 600
LOOK_BACK = 1000  # characters of earlier text are read, so that time stays linear


@dataclass
class Passage:
    """`text` is the question, the end of what came before, and the segment.

    Every offset here is into `text`. Add `shift` for the offset into the response.
    """

    index: Index
    text: str
    answer_start: int  # where the question ends
    segment_start: int
    shift: int
    words: list[str]  # the keys of its tokens, with each value replaced by its kind
    word_starts: list[int]
    mentions: list[Mention]
    lines: list[Line]
    sentence_starts: list[int]

    @cached_property
    def _starts(self) -> list[int]:
        return [mention.start for mention in self.mentions]

    @cached_property
    def starts(self) -> np.ndarray:
        return np.array(self._starts, dtype=int)

    @cached_property
    def word_ids(self) -> np.ndarray:
        """Of the words' vectors."""
        return np.array([word_id(word) for word in self.words], dtype=np.int32)

    @cached_property
    def line_of(self) -> np.ndarray:
        """Each mention's line."""
        return np.searchsorted([line.start for line in self.lines], self.starts, "right") - 1

    @cached_property
    def sentence_of(self) -> np.ndarray:
        """Each mention's sentence."""
        return np.searchsorted(self.sentence_starts, self.starts, "right") - 1

    def sentence_span(self, sentence: int) -> tuple[int, int]:
        start, end = [*self.sentence_starts[sentence : sentence + 2], len(self.text)][:2]
        return start, end

    def sentence_at(self, offset: int) -> int:
        return bisect_right(self.sentence_starts, offset) - 1

    def line_at(self, offset: int) -> int:
        return bisect_right(self.lines, offset, key=lambda line: line.start) - 1

    def first_from(self, offset: int) -> int:
        """The number of the first mention that starts at or after `offset`."""
        return bisect_left(self._starts, offset)


def read_passage(
    matcher: Matcher, related: Related, question: str, before: str, segment: str, look_back: int
) -> Passage:
    asked = " ".join(question[-_QUESTION_CHARACTERS:].split()) + "\n\n"
    start = max(0, len(before) - look_back)
    if start:
        start = max(before.find("\n", start, start + look_back // 2) + 1, start)
    text = asked + _LONE_RETURN.sub("\n", blank_markers(before[start:] + segment))
    words, starts, mentions = find_mentions(text, tokenize(text), matcher, related)
    number_rows(text, mentions, matcher.index)
    return Passage(
        matcher.index,
        text,
        len(asked),
        len(text) - len(segment),
        start - len(asked),
        words,
        starts,
        mentions,
        read_lines(text),
        [0, *sentence_starts(text)],
    )
