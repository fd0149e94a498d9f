"""One segment to judge, with its right verdict; and the real ones that records hold."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from critic.measuring import truth
from critic.model import prompt
from dre.judges import Case
from dre.judges.prompting import case_block, segment_block

REAL = "real"
Split = Literal["train", "validation", "test"]

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
# Not a gold medal.
_GOLD = re.compile(
    r"(?i)\b(?:gold(?:en)?|reference|expected)[ _-](?:answer|label|value)|ground[ -]truth"
    r"|\bthe gold(?: (?:is|says|gives|suggests|indicates|confirms)\b|[.,)])"
)
_BARE_REASONS = {
    False: "The segment agrees with the table.",
    True: "The segment misreads the table.",
}


@dataclass(frozen=True)
class Example:
    case: Case
    before: str
    segment: str
    last: bool
    judgment: prompt.Judgment
    reason: str
    origin: str = REAL  # or the kind of error that it, or its twin, was given
    table: str = ""  # the key of the table that it came from, before any cut
    source: str = ""

    @property
    def has_dre(self) -> bool:
        return self.judgment != "clean"

    @cached_property
    def key(self) -> bytes:
        """Equal for examples with the same prompt, give or take spacing."""
        text = case_block(self.case) + segment_block(self.before, self.segment, self.last)
        return hashlib.sha256("".join(text.split()).encode(errors="replace")).digest()

    def messages(self, mode: prompt.Mode) -> list[dict[str, str]]:
        built = prompt.build_messages(self.case, self.before, self.segment, self.last, mode)
        return [{"role": each.role, "content": _encodable(each.content)} for each in built]

    def reply(self, mode: prompt.Mode) -> str:
        return _encodable(prompt.write_reply(self.judgment, mode, self.reason))


Pair = tuple[Example, Example]  # a faulty one and a clean one


def split_of(key: str, validation: float, test: float) -> Split:
    """A table's split depends on the table alone, so it stays when more data is added."""
    position = int(key, 16) / 16 ** len(key)
    return "test" if position < test else "validation" if position >= 1 - validation else "train"


def source_of(response: truth.Example) -> str:
    model, dataset = response.group
    return f"{model or '?'} on {dataset or '?'}, by {response.annotator or 'labels'}"


def real_examples(response: truth.Example, table: str) -> Iterator[Example]:
    """The segments whose verdict is known."""
    before = ""
    for number, (segment, known) in enumerate(
        zip(response.segments, response.truths, strict=True), 1
    ):
        if known.has_dre is not None and segment.strip():
            yield Example(
                response.case,
                before,
                segment,
                number == len(response.segments),
                _judgment(known),
                _without_gold(known.reason) or _BARE_REASONS[known.has_dre],
                table=table,
                source=source_of(response),
            )
        before += segment


def _judgment(known: truth.Truth) -> prompt.Judgment:
    if not known.has_dre:
        return "clean"
    return "omitted_information" if known.kinds == {"omitted_information"} else "incorrect_citation"


def _without_gold(reason: str) -> str:
    """The annotator saw gold. A critic that learned to speak of it would have to invent it."""
    return " ".join(
        each for each in _SENTENCE_BREAK.split(reason) if not _GOLD.search(each)
    ).strip()


def _encodable(text: str) -> str:
    """Half an emoji, left by a cut stream, fits neither Parquet nor a tokenizer."""
    return text.encode(errors="replace").decode()
