"""One segment to judge, with its right verdict; and the real ones that records hold."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from critic.measuring import truth
from critic.model import prompt
from dre.judges import Case
from dre.judges.prompting import case_block, segment_block

REAL = "real"


@dataclass(frozen=True)
class Example:
    case: Case
    before: str
    segment: str
    last: bool
    judgment: prompt.Judgment
    reason: str = ""  # only SFT needs one
    origin: str = REAL  # or the kind of error that was inserted into it, or into its pair
    table: str = ""  # the key of its group of tables, which intervals are clustered by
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
Responses = list[tuple[truth.Example, str]]  # each with its group's key


def source_of(response: truth.Example) -> str:
    model, dataset = response.group
    return f"{model or '?'} on {dataset or '?'}, by {response.annotator or 'labels'}"


def real_examples(response: truth.Example, table: str) -> Iterator[tuple[Example, truth.Truth]]:
    """The segments whose verdict is known, each with what is known."""
    before, count = "", len(response.segments)
    for at, (segment, known) in enumerate(zip(response.segments, response.truths, strict=True)):
        if known.has_dre is not None and segment.strip():
            place = response.case, before, segment, at + 1 == count
            yield Example(*place, _judgment(known), table=table, source=source_of(response)), known
        before += segment


def _judgment(known: truth.Truth) -> prompt.Judgment:
    if not known.has_dre:
        return "clean"
    return "omitted_information" if known.kinds == {"omitted_information"} else "incorrect_citation"


def _encodable(text: str) -> str:
    """Half an emoji, left by a cut stream, fits neither Parquet nor a tokenizer."""
    return text.encode(errors="replace").decode()
