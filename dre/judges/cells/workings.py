"""Remember the numbers that the response worked out, which are not citations when they return."""

import math

from dre.judges.cells import cues
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence

_SHORT_HEADING = 5  # tokens


class Workings:
    def __init__(self) -> None:
        self._results: dict[str, int] = {}  # where each was first given
        self._is_under_sum = False

    def note_heading(self, sentence: Sentence) -> None:
        """The numbers under a short heading like "Change in revenue:" are results."""
        is_short = sentence.stop - sentence.first <= _SHORT_HEADING
        if sentence.ending.strip("* ") == ":":
            self._is_under_sum = is_short and not sentence.words.isdisjoint(cues.DERIVING)
        elif not is_short:
            self._is_under_sum = False

    def note(self, sentence: Sentence) -> None:
        numbers = [mention for mention in sentence.mentions if mention.kind == "number"]
        if not numbers:
            return
        is_computing = self._is_under_sum or not sentence.words.isdisjoint(cues.COMPUTING)
        if "=" in sentence.text:
            # In "change in sales", the word is no less a sum for being part of a header.
            hints = (m.keys[0] for m in sentence.mentions if m.kind == "column")
            is_computing |= not cues.DERIVING.isdisjoint(hints)
        is_computing |= sentence.text.lstrip().startswith(("=", "≈"))
        for mention in numbers:
            is_new = not mention.located.whole and not mention.is_weak
            if is_new and (is_computing or mention.start > sentence.calculation_start):
                self._results.setdefault(mention.keys[0], sentence.offset + mention.start)

    def produced(self, mention: Mention, before: float = math.inf) -> bool:
        if mention.kind not in ("number", "figures"):
            return False
        return all(self._results.get(key, math.inf) < before for key in mention.keys)
