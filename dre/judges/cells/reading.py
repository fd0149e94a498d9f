"""A segment, grounded, with what the checks ask of it."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dre.grounding.grounder import Grounder, Grounding
from dre.grounding.lines import Role, read_lines
from dre.grounding.links import Link
from dre.grounding.mentions import Mention
from dre.grounding.passage import LOOK_BACK, Passage
from dre.judges.cells.cues import cues_in
from dre.judges.protocol import Case
from dre.text.numbers import find_numbers
from dre.text.reasoning import split_reasoning
from dre.text.tokens import words

_MAX_OPEN_LIST = 3000  # characters of a list that an earlier segment left open are read again
_MAX_CONTEXT = 50_000
_MAX_INSTRUCTED = 4
LISTED = (Role.ITEM, Role.TABLE_ROW)


class Prompt:
    """What a response was told besides the tables."""

    def __init__(self, case: Case) -> None:
        self.question = case.question
        self._context = case.context[:_MAX_CONTEXT]
        turns = (turn.text for turn in case.history if turn.role == "user")
        self.earlier = "\n".join(turns)[-_MAX_CONTEXT:]

    @cached_property
    def context_keys(self) -> frozenset[str]:
        return words(self._context) | self.earlier_keys

    @cached_property
    def earlier_keys(self) -> frozenset[str]:
        """Of the user's earlier turns. The assistant's own excuse nothing."""
        return words(self.earlier)

    @cached_property
    def instructed(self) -> list[float]:
        """The last numbers that the user gave, such as the 10 of "raise them by 10%"."""
        numbers = find_numbers(f"{self.earlier}\n{self.question}")
        return [float(number.value) for _, _, number in numbers][-_MAX_INSTRUCTED:]


@dataclass
class Reading:
    grounding: Grounding
    prompt: Prompt
    is_last: bool
    _cues: dict[int, frozenset[str]] = field(default_factory=dict)

    @property
    def passage(self) -> Passage:
        return self.grounding.passage

    @cached_property
    def links(self) -> list[Link]:
        """Those of the segment itself."""
        start = self.passage.segment_start
        return [link for link in self.grounding.links if link.mention.start >= start]

    @cached_property
    def asked(self) -> list[Mention]:
        """The question's mentions."""
        return self.mentions_in(0, self.passage.answer_start)

    @cached_property
    def asked_keys(self) -> frozenset[str]:
        return frozenset(mention.key for mention in self.asked)

    @cached_property
    def asked_cues(self) -> frozenset[str]:
        return cues_in(self.passage.text[: self.passage.answer_start])

    @cached_property
    def by_sentence(self) -> dict[int, list[Link]]:
        return _grouped(self.links, self.passage.sentence_of)

    @cached_property
    def by_line(self) -> dict[int, list[Link]]:
        """With the lines of a list that the last segment left open."""
        return _grouped(self.grounding.links, self.passage.line_of)

    def cues(self, sentence: int) -> frozenset[str]:
        """The kinds of cue word in a sentence."""
        if sentence not in self._cues:
            start, end = self.passage.sentence_span(max(sentence, 0))
            self._cues[sentence] = cues_in(self.passage.text[start:end])
        return self._cues[sentence]

    def cues_at(self, link: Link) -> frozenset[str]:
        return self.cues(int(self.passage.sentence_of[link.number]))

    def neighbours(self, link: Link) -> list[Link]:
        """The other links of its sentence, or the nearest of them."""
        links = self.by_sentence[int(self.passage.sentence_of[link.number])]
        at = bisect_left(links, link.number, key=lambda each: each.number)
        return [*links[max(at - 6, 0) : at], *links[at + 1 : at + 7]]

    def mentions_in(self, start: int, end: int) -> list[Mention]:
        return self.passage.mentions[self.passage.first_from(start) : self.passage.first_from(end)]


def read(grounder: Grounder, prompt: Prompt, before: str, segment: str, last: bool) -> Reading:
    """It depends on nothing but its arguments, so a stream and a finished response read alike."""
    reopened = _open_list(before)
    look_back = max(LOOK_BACK, reopened + LOOK_BACK // 2)
    passage = grounder.read(segment, prompt.question, before, look_back)
    # A list at the end of reasoning that was cut off is unfinished, not short.
    is_closed = last and not split_reasoning(before + segment).cut_off
    return Reading(grounder.link(passage, passage.segment_start - reopened), prompt, is_closed)


def _open_list(before: str) -> int:
    """How many characters back the list begins that `before` ends in, or 0."""
    tail = before[-_MAX_OPEN_LIST:]
    if read_lines(tail.rstrip().rpartition("\n")[2])[0].role not in LISTED:
        return 0
    start = len(tail)
    for line in reversed(read_lines(tail)):
        if line.role in LISTED:
            start = line.start
        elif line.role is not Role.BLANK and not tail[line.start].isspace():
            break
    return len(tail) - start


def _grouped(links: list[Link], keys: np.ndarray) -> dict[int, list[Link]]:
    groups: dict[int, list[Link]] = {}
    each = keys.tolist()
    for link in links:
        groups.setdefault(each[link.number], []).append(link)
    return groups
