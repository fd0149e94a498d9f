"""Take one prompt apart: its tables, its question and the rest."""

import re
from bisect import bisect_right

from dre.tables import Table
from dre.tables.in_text import Found, find_tables

_QUESTION = re.compile(
    r"(?im)^[#* \t]{0,6}(?:question|claim|statement|query|q|问题)\**[ \t]*(?:[:：]\**|$)\s*"
    r"(\S.*(?:(?<![.?!？。\"])\n(?-i:[a-z]).*)*)"  # a wrapped line goes on in lower case
)
_ASKED = re.compile(rf"{_QUESTION.pattern}|[?？][ \t]*$")
_ANSWERED = re.compile(
    r"(?im)^[#* \t]{0,6}(?:final answer|answer|a|label|output|response|答案)\**[ \t]*[:：]\**"
    r"[ \t]*\n?[ \t]*(?![<{\[(.…_*])\S.*"
)
_FENCE = re.compile(r"(?im)^[ \t]*(?:```\w*|[#* ]{0,6}table[:* ]*)$")
_LEFTOVER = re.compile(r"(?im)^[#* ]{0,6}(?:question|claim)[:* ]*$")


def take_tables(text: str, *, is_result: bool = False) -> tuple[list[Table], str]:
    """The tables in a message, and its other text. Worked examples are left out of both."""
    found = find_tables(text, is_result=is_result)
    cuts = [(each.start, each.end) for each in found]
    if not is_result and (end := _end_of_examples(text, found)):
        found = [each for each in found if each.start >= end]
        cuts = [(cuts[0][0], end), *((each.start, each.end) for each in found)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    rest = "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    rest = re.sub(r"\n{3,}", "\n\n", _FENCE.sub("", rest)) if found else text
    return [each.table for each in found], rest.strip()


def take_question(text: str) -> tuple[str, str]:
    """The question in a user's message, and its other text."""
    labelled = [match[1] for match in _QUESTION.finditer(text)]
    asked = [line for line in text.split("\n") if line.rstrip().endswith(("?", "？"))]
    question = (labelled or asked or [text])[-1].strip()
    return question, _LEFTOVER.sub("", text.replace(question, "")).strip()


def _end_of_examples(text: str, found: list[Found]) -> int:
    """Where the last worked example ends: a table and a question, answered, before more tables."""
    if len(found) < 2:
        return 0
    starts, end = [each.start for each in found], 0
    asked = [match.start() for match in _ASKED.finditer(text, 0, starts[-1])]
    for answer in _ANSWERED.finditer(text, found[0].end, starts[-1]):
        previous = found[bisect_right(starts, answer.start()) - 1]
        is_asked = bisect_right(asked, answer.start()) > bisect_right(asked, end - 1)
        if is_asked and previous.end <= answer.start():
            end = min(answer.end(), starts[bisect_right(starts, answer.start())])
    return end
