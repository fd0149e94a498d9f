"""Find the final answer that a response marks as such."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from dre.io.files import WrittenNumber
from dre.tables.table import cell_text

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_TAG = re.compile(r"<answer>", re.IGNORECASE)
_JSON_FIELD = re.compile(r"""["'](?:final[_ ]?)?answers?["']\s*:\s*""", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:\b(?:final answer|answer(?: to (?:the|this|your) question(?: \"[^\"\n]{0,300}\")?)?)"
    r"[*_ ]{0,4}(?::|\b(?:is|are|would be|should be)\b[*_ ]{0,4}:?)"
    r"|^[#*_ ]{0,8}(?:final )?answer[*_ ]{0,4}$"
    r"|答案(?:[是为][:：]?|[:：]))",
    re.IGNORECASE | re.MULTILINE,
)
# A program that branches, and was never run, holds every answer that it might give.
CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_BRANCH = re.compile(r"^[ \t]*(?:if .*|else):[ \t]*$", re.MULTILINE)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.+)")
_LATEX_WRAPPER = re.compile(r"\\(?:text\w{0,2}|math\w{2}|mbox|operatorname)\s*\{([^{}]*)\}")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_LONGEST_ANSWER = 4000
_MOST_TRIES = 20  # of each form, from the end: a looping response may hold thousands


class Marked(NamedTuple):
    position: int
    answer: str | list[str]  # a list when the response itself separated the parts


def is_cut_off(text: str) -> bool:
    """Whether the text ends inside its reasoning."""
    return text.rfind("<think>") > max(text.rfind("</think>"), text.rfind("</answer>"))


def after_reasoning(text: str) -> str:
    # Some templates open `<think>` themselves, so only the closing tag is looked for.
    return text.rpartition("</think>")[2]


def marked_answer(text: str) -> str | list[str] | None:
    """The last answer in a box, tag or JSON field, or after a label like "Final Answer:"."""
    text = CODE_BLOCK.sub(lambda block: "" if _BRANCH.search(block[0]) else block[0], text)
    formal = [next(form(text), None) for form in (_boxes, _tags, _json_fields)]
    last = max(filter(None, formal), key=lambda marked: marked.position, default=None)
    # After a formal answer, "the answer is based on…" is commentary; "Final Answer:" is not.
    label = next(_labels(text, last.position if last else None), None)
    chosen = label or last
    return chosen.answer if chosen else None


def tidy(answer: str) -> str:
    """Strip the LaTeX, Markdown, quotes and full stop around an answer."""
    answer = answer[:_LONGEST_ANSWER].replace("{,}", ",").replace("\\!", "")
    for _ in range(3):
        answer = _LATEX_FRACTION.sub(r"\1/\2", _LATEX_WRAPPER.sub(r"\1", answer))
    answer = re.sub(r"(?<=\d)\\,(?=\d)|\\[\[\]()]|\*\*|`|</?answer>?|\x1b\[[\d;]*m", "", answer)
    answer = re.sub(r"\\([%$&#_])|\\[ ,;]|\\q?quad", lambda match: match[1] or " ", answer)
    answer = re.sub(r"[ \t]+", " ", answer)
    while True:
        bare = answer.strip().strip("*_").removesuffix("。")
        if not re.search(r"\b[A-Za-z]\.[A-Za-z]\.$", bare):
            bare = bare.removesuffix(".")
        for opening, closing in ('""', "''", "“”", "{}", "$$"):
            if len(bare) > 1 and bare[0] + bare[-1] == opening + closing:
                bare = bare if closing in bare[1:-1].strip("$") else bare[1:-1]
        if bare == answer:
            return answer
        answer = bare


def _latest(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    for match in reversed(list(pattern.finditer(text))[-_MOST_TRIES:]):
        yield match, text[match.end() : match.end() + _LONGEST_ANSWER]


def _boxes(text: str) -> Iterator[Marked]:
    for match, rest in _latest(_BOX, text):
        depth = 1
        for brace in re.finditer(r"(?<!\\)[{}]", rest):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                inside = rest[: brace.start()]
                if not _JSON_FIELD.search(inside) and (answer := tidy(inside)):
                    yield Marked(match.end() + brace.end(), answer)
                break


def _tags(text: str) -> Iterator[Marked]:
    for match, rest in _latest(_TAG, text):
        inside = re.split("</answer", rest, flags=re.IGNORECASE)[0]
        if answer := marked_answer(_TAG.sub("", inside)) or tidy(inside):
            yield Marked(match.end() + len(inside), answer)


def _json_fields(text: str) -> Iterator[Marked]:
    decoder = json.JSONDecoder(strict=False, parse_float=WrittenNumber)
    for match, rest in _latest(_JSON_FIELD, text):
        try:
            value, _ = decoder.raw_decode(rest)
        except (ValueError, RecursionError):
            value = re.split(r"(?<=['\"]),|,\s*['\"]|[}\n]", rest)[0].rstrip(", ")
            if "(" in value:  # code that would compute the answer
                continue
        if isinstance(value, list) and value:
            yield Marked(match.end(), [tidy(cell_text(part)) for part in value])
        elif not isinstance(value, dict | list) and (answer := tidy(cell_text(value))):
            yield Marked(match.end(), answer)


def _labels(text: str, formal_end: int | None) -> Iterator[Marked]:
    matches = list(_latest(_LABEL, text))
    # "Answer: 5. This answer is based on…": a label with a colon outranks later prose.
    matches.sort(key=lambda pair: not re.search(r"[:：]|final", pair[0][0], re.IGNORECASE))
    for match, rest in matches:
        if formal_end is not None and (
            match.start() < formal_end or not re.match(r"(?i)final.*:", match[0])
        ):
            continue
        if ":" not in match[0] and rest.lstrip().startswith("not "):
            continue
        lines = [line for line in rest.split("\n") if tidy(line) and "```" not in line]
        if not lines:
            continue
        if not tidy(rest.partition("\n")[0]) and _BULLET.match(lines[0]):
            bullets = []
            for line in lines:
                if not (bullet := _BULLET.match(line)):
                    break
                bullets.append(tidy(bullet[1]))
            yield Marked(match.end(), bullets)
        else:
            yield Marked(match.end(), _after_last_label(lines[0]))


def _after_last_label(line: str) -> str:
    """What follows a label, or the last of several labels, on one line."""
    return tidy(_LABEL.split(line)[-1]) or tidy(line)
