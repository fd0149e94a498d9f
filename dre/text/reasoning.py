"""Tell a model's reasoning from the reply that follows it, in every format that we read.

In text, reasoning stands between tags such as `<think>` and `[THINK]`, or in gpt-oss's harmony
channels, with or without their special tokens. In a chat message it may have a field or a content
part of its own; `reply_text` puts that back between `<think>` tags, so that a response is always
one string.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_TAGS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
}
# A decoder must keep these where a vocabulary marks them as special.
SPECIAL_TOKENS: tuple[str, ...] = (
    *_TAGS,
    *_TAGS.values(),
    *(f"<|{name}|>" for name in ("channel", "message", "start", "end", "constrain")),
)

_CHANNEL = r"(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>"
_MESSAGE = r"[^<\n]{0,80}(?:<\|constrain\|>\s?\w{1,20}\s?)?<\|message\|>"
# Decoded without special tokens, a channel's name runs into its text: "analysisWe need…".
_RUNS_ON = r"(?=[A-Z0-9{\[\"“*#$\\\u4e00-\u9fff])"
_OPENING = "|".join(
    [
        *map(re.escape, _TAGS),
        rf"{_CHANNEL}(?:analysis|commentary){_MESSAGE}",
        rf"\A\s*analysis(?:{_RUNS_ON}|(?=[\s\S]*assistantfinal))",
        "assistant(?:analysis|commentary)",
    ]
)
_CLOSING = "|".join(
    [
        *map(re.escape, _TAGS.values()),
        rf"{_CHANNEL}final{_MESSAGE}",
        rf"\A\s*final{_RUNS_ON}",
        r"assistantfinal(?: ?json(?=[{\[]))?",
    ]
)
_QUOTED = "|".join(f"{re.escape(tag)}`" for pair in _TAGS.items() for tag in pair)
_MARKER = re.compile(
    r"(?=[<\[◁a]|\A)"  # for speed
    rf"(?!(?<=`)(?:{_QUOTED}))"  # a tag between backticks is spoken of, not used
    rf"(?:(?P<opening>{_OPENING})|(?P<closing>{_CLOSING})|<\|(?:return|end|call)\|>\s*\Z)"
)
_TAGGED_ANSWER = re.compile(r"<answer>(?:(?!<answer>).)*</answer>\s*\Z", re.DOTALL)
_FIELDS = ("reasoning", "reasoning_content", "thinking", "reasoning_details", "thinking_blocks")
_PART_TYPES = ("thinking", "reasoning", "redacted_thinking")
_PART_KEYS = ("thinking", "reasoning", "text", "content", "summary")


class Reply(NamedTuple):
    """A response, split. Neither part holds the markers."""

    reasoning: str
    content: str  # what follows the last of the reasoning
    cut_off: bool  # the reasoning was never closed


class Span(NamedTuple):
    """A stretch of text between markers."""

    start: int
    end: int
    is_reasoning: bool


def split_reasoning(text: str, *, opened: bool = False) -> Reply:
    """Split a response into its reasoning and what follows it.

    Args:
        text: The response.
        opened: Whether the chat template is known to have opened the reasoning. A closing tag
            with no opening one shows that by itself; a response cut off before it does not.
    """
    spans = reasoning_spans(text, opened=opened)
    reasoning = "".join(text[start:end] for start, end, is_reasoning in spans if is_reasoning)
    last = spans[-1]
    if not last.is_reasoning:
        return Reply(reasoning, text[last.start : last.end], cut_off=False)
    # Models trained on `<think>…</think><answer>…</answer>` often leave out `</think>`.
    if answer := _TAGGED_ANSWER.search(text, last.start, last.end):
        return Reply(reasoning.removesuffix(answer[0]), answer[0], cut_off=False)
    return Reply(reasoning, "", cut_off=True)


def reasoning_spans(text: str, *, opened: bool = False) -> list[Span]:
    """The stretches between markers, in order. There is always one, and any may be empty."""
    spans, start, inside = [], 0, opened
    for marker in _MARKER.finditer(text):
        spans.append(Span(start, marker.start(), inside or marker.lastgroup == "closing"))
        if not marker.lastgroup:  # the token that ends the reply
            return spans
        start, inside = marker.end(), marker.lastgroup == "opening"
    return [*spans, Span(start, len(text), inside)]


def after_first_reasoning(text: str) -> str:
    """Drop only the reasoning that a reply begins with, for a reply that may quote markers."""
    markers = _MARKER.finditer(text)
    first = next(markers, None)
    if not first or first.lastgroup != "opening" or text[: first.start()].strip():
        return text
    return next((text[each.end() :] for each in markers if each.lastgroup == "closing"), "")


def split_chunk(chunk: str, before: str) -> tuple[str, str]:
    """The reasoning and the content in a chunk of a response, given all the text before it."""
    text, parts = before + chunk, {True: "", False: ""}
    for start, end, is_reasoning in reasoning_spans(text):
        parts[is_reasoning] += text[max(start, len(before)) : end]
    return parts[True], parts[False]


def blank_markers(text: str) -> str:
    """Replace each marker with a line break and spaces, so that offsets stay as they are."""
    return _MARKER.sub(lambda marker: "\n".rjust(len(marker[0])), text)


def template_opened(text: str) -> bool:
    """Whether a response closes a tag that it never opened, so its chat template did."""
    first = _MARKER.search(text)
    return first is not None and first[0] in _TAGS.values()


def open_tag(prompt: str) -> str:
    """The opening tag that a rendered prompt ends with, or "" if it leaves no reasoning open."""
    end = prompt.rstrip()
    return next((tag for tag in _TAGS if end.endswith(tag)), "")


def with_reasoning(reasoning: str, content: str) -> str:
    """Put back the reasoning that a server split off. Without content, it stays unclosed."""
    if not reasoning.strip():
        return content
    opened = f"<think>\n{reasoning.strip()}"
    return f"{opened}\n</think>\n\n{content.lstrip()}" if content.strip() else opened


def reply_text(message: Mapping[str, Any], separator: str = "\n") -> str:
    """An assistant's message as one string, with its reasoning between `<think>` tags."""
    return with_reasoning(*message_parts(message, separator))


def message_parts(message: Mapping[str, Any], separator: str = "\n") -> tuple[str, str]:
    """The reasoning and the content of a chat message, or of one streamed delta, unstripped."""
    content = message.get("content")
    thoughts = [part for part in _parts(content) if _is_reasoning(part)]
    # Gateways repeat the same reasoning in several places, so only the first is read.
    sources = [*(message.get(field) for field in _FIELDS), thoughts]
    reasoning = next(filter(None, (separator.join(_texts(source)) for source in sources)), "")
    return reasoning, content_text(content, separator)


def content_text(content: object, separator: str = "\n") -> str:
    """The text of a message's content, a string or a list of parts, without its reasoning."""
    parts = (part for part in _parts(content) if not _is_reasoning(part))
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return separator.join(text for text in texts if isinstance(text, str))


def _parts(content: object) -> list[object]:
    return content if isinstance(content, list) else [content]


def _is_reasoning(part: object) -> bool:
    return isinstance(part, Mapping) and (
        part.get("type") in _PART_TYPES or part.get("thought") is True
    )


def _texts(value: object) -> Iterator[str]:
    """The readable text in reasoning, which is a string, a part or a list of either."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part)
    elif isinstance(value, Mapping):
        keys = ("summary",) if value.get("redacted") else _PART_KEYS
        yield from _texts(next(filter(None, map(value.get, keys)), None))
