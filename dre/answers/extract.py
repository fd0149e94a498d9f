"""Find the final answer that a response marks as such."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from dre.answers.markup import CODE_BLOCK, MAX_ANSWER_CHARACTERS, tidy
from dre.io.files import WrittenNumber
from dre.tables.table import cell_text
from dre.text.numbers import SCALES
from dre.text.reasoning import split_reasoning

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_AFTER_BOX = re.compile(
    rf"(?:\$|\\[)\], ]|\\text\s*\{{| ){{0,6}}(?:(%|\\%|percent\b)|((?:{'|'.join(SCALES)})\b))"
)
_BEFORE_BOX = re.compile(r"(?<![\w-])-?(?:\\\$|[€£¥])?\Z")
_TAG = re.compile(r"<answer>", re.IGNORECASE)
_JSON_FIELD = re.compile(r"""["'](?:final[_ ]?)?answers?["']\s*:\s*""", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:\b(?:final answer|answer(?: to (?:the|this|your) question(?: \"[^\"\n]{0,300}\")?)?)"
    r"[*_ ]{0,4}(?::|(?:, \w+, )?\b(?:is|are|would be|should be)\b[*_ ]{0,4}:?)"
    r"|^[#*_ ]{0,8}(?:final )?answer[*_ ]{0,4}$"
    r"|^####(?= -?[$€£]?\d[\d,.]*%?\s*\Z)"  # as GSM8K's answers end
    r"|答案(?:[是为][:：]?|[:：]))",
    re.IGNORECASE | re.MULTILINE,
)
_FIRM_LABEL = re.compile(r"[:：]|final", re.IGNORECASE)
# A program that branches, and was never run, holds every answer that it might give.
_BRANCH = re.compile(r"^[ \t]*(?:if .*|else):[ \t]*$", re.MULTILINE)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.+)")
_MAX_TRIES = 20  # of each form, from the end: a looping response may hold thousands


class _Marked(NamedTuple):
    position: int
    answer: str | list[str]  # a list when the response itself separated the parts
    is_firm: bool = True  # more than a passing "the answer is"


def marked_answer(text: str) -> str | list[str] | None:
    """The last answer in a box, tag or JSON field, or after a label like "Final Answer:"."""
    marked = _last_marked(text)
    return marked.answer if marked else None


def has_final_answer(text: str) -> bool:
    """Whether what follows the reasoning has a box, tag, JSON field or label like "Answer:"."""
    marked = _last_marked(split_reasoning(text).content)
    return marked is not None and marked.is_firm


def bullet_list(lines: list[str]) -> list[str]:
    """The items of the list that these lines begin with, if any."""
    items = []
    for line in lines:
        if not (bullet := _BULLET.match(line)):
            break
        items.append(tidy(bullet[1]))
    return items


def _last_marked(text: str) -> _Marked | None:
    text = CODE_BLOCK.sub(lambda block: "" if _BRANCH.search(block[0]) else block[0], text)
    formal = [next(form(text), None) for form in (_boxes, _tags, _json_fields)]
    last = max(filter(None, formal), key=lambda marked: marked.position, default=None)
    # After a formal answer, "the answer is based on…" is commentary; "Final Answer:" is not.
    return next(_labels(text, last.position if last else None), None) or last


def _latest(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    for match in reversed(list(pattern.finditer(text))[-_MAX_TRIES:]):
        yield match, text[match.end() : match.end() + MAX_ANSWER_CHARACTERS]


def _boxes(text: str) -> Iterator[_Marked]:
    for match, rest in _latest(_BOX, text):
        depth = 1
        for brace in re.finditer(r"(?<!\\)[{}]", rest):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                inside = rest[: brace.start()]
                if not _JSON_FIELD.search(inside) and (answer := tidy(inside)):
                    before = text[max(0, match.start() - 4) : match.start()]
                    whole = _with_affixes(before, answer, rest[brace.end() :])
                    yield _Marked(match.end() + brace.end(), whole)
                break


def _with_affixes(before: str, answer: str, after: str) -> str:
    """A boxed number with the sign, currency, percent sign or scale left just outside the box."""
    if answer[0].isdigit() and (prefix := _BEFORE_BOX.search(before)):
        answer = prefix[0].replace("\\", "") + answer
    if answer[-1].isdigit() and (suffix := _AFTER_BOX.match(after)):
        answer += "%" if suffix[1] else f" {suffix[2]}"
    return answer


def _tags(text: str) -> Iterator[_Marked]:
    for match, rest in _latest(_TAG, text):
        inside = re.split("</answer", rest, flags=re.IGNORECASE)[0]
        if answer := marked_answer(_TAG.sub("", inside)) or tidy(inside):
            yield _Marked(match.end() + len(inside), answer)


def _json_fields(text: str) -> Iterator[_Marked]:
    decoder = json.JSONDecoder(strict=False, parse_float=WrittenNumber)
    for match, rest in _latest(_JSON_FIELD, text):
        try:
            value, _ = decoder.raw_decode(rest)
        except (ValueError, RecursionError):
            value = re.split(r"(?<=['\"]),|,\s*['\"]|[}\n]", rest)[0].rstrip(", ")
            if "(" in value:  # code that would compute the answer
                continue
        parts = value if isinstance(value, list) else [value]
        if any(isinstance(part, dict | list) for part in parts):
            continue  # `json_answer` chooses among an object's fields
        if isinstance(value, list) and value:
            yield _Marked(match.end(), [tidy(cell_text(part)) for part in value])
        elif parts and (answer := tidy(cell_text(value))):
            yield _Marked(match.end(), answer)


def _labels(text: str, formal_end: int | None) -> Iterator[_Marked]:
    matches = list(_latest(_LABEL, text))
    # "Answer: 5. This answer is based on…": a label with a colon outranks later prose.
    matches.sort(key=lambda pair: not _FIRM_LABEL.search(pair[0][0]))
    for match, rest in matches:
        if formal_end is not None and (
            match.start() < formal_end or not re.match(r"(?i)final.*:", match[0])
        ):
            continue
        if ":" not in match[0] and re.match(r"\s*(?:not|based|derived) ", rest):
            continue
        lines = [line for line in rest.split("\n") if tidy(line) and "```" not in line]
        if not lines:
            continue
        is_firm = bool(_FIRM_LABEL.search(match[0])) or match[0].lower().strip("#*_ ") == "answer"
        bullets = [] if tidy(rest.partition("\n")[0]) else bullet_list(lines)
        yield _Marked(match.end(), bullets or _after_last_label(lines[0]), is_firm)


def _after_last_label(line: str) -> str:
    """What follows a label, or the last of several labels, on one line."""
    answer = tidy(_LABEL.split(line)[-1]) or tidy(line)
    # The quote was opened before the label, unless it stands for inches.
    return tidy(answer[:-1]) if re.fullmatch(r'[^"]*[^"\d]"', answer) else answer
