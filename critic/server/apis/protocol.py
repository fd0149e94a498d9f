"""What the proxy needs to know of an API."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, Self

from critic.server.wire import Body, Event
from dre.io import limits
from dre.llm import CallFailed
from dre.llm.endings import ending
from dre.records import Response
from dre.text.reasoning import split_reasoning

Warnings = Mapping[int, str]  # text to add to a choice, by its index


class Choice(NamedTuple):
    """One answer in a reply."""

    response: Response
    calls_tool: bool = False
    is_refusal: bool = False

    @classmethod
    def of(cls, text: str, finish: object, *, calls_tool: bool, is_refusal: bool = False) -> Self:
        """A fragment keeps its text, so that it can be judged, and says why it is no answer."""
        response = Response(text=text[: limits.RESPONSE_CHARACTERS])
        try:
            if ending("refusal" if is_refusal else finish) == "length":
                response.cut_off = True
        except CallFailed as failure:
            response.failure = str(failure)
            is_refusal = "refused" in response.failure
        if len(text) > len(response.text):
            response.failure = "the reply is too long to check"
        return cls(response, calls_tool, is_refusal)

    @property
    def content(self) -> str:
        """What follows any reasoning."""
        return split_reasoning(self.response.text).content.strip()

    @property
    def is_text(self) -> bool:
        """Whether it is a final answer that the model wrote out, or began to."""
        response = self.response
        return not (self.calls_tool or response.failure) and bool(self.content or response.cut_off)


class Api(Protocol):
    """Methods that read a reply may raise `LookupError`, `TypeError` or `AttributeError`."""

    path: str
    # Choices may come after another's last event, so closing events are held to the very end.
    interleaves: bool

    def conversation(self, request: Body) -> list[Any]:
        """The messages so far, with the system prompt."""

    def can_sample(self, request: Body) -> bool:
        """Whether there is one answer, which can be asked for again with no side effect."""

    def is_structured(self, request: Body) -> bool:
        """Whether the answer must keep to a format, so that no text may be added."""

    def with_hint(self, request: Body, hint: str) -> Body: ...

    def with_instructions(self, request: Body, text: str) -> Body: ...

    def choices(self, reply: Body) -> list[Choice]: ...

    def warn(self, reply: Body, warnings: Warnings) -> None: ...

    def is_closing(self, event: Event) -> bool:
        """Whether this event must wait for the verdict."""

    def assemble(self, events: list[Event]) -> Body | None:
        """The reply that a stream amounts to, or None if the stream broke off."""

    def amend(self, events: list[Event], fields: Body, warnings: Warnings) -> list[Event]:
        """Add `dre` and any `usage` to a whole stream, or to its closing events."""

    def error_event(self, fields: Body) -> Event: ...


def objects(value: object) -> list[Body]:
    """The objects in a list. A request is the client's, and may hold anything."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def field_of(value: object, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def extended(content: object, text: str) -> object:
    """A message's content, a string or a list of parts, with more text."""
    if isinstance(content, list):
        return [*content, {"type": "text", "text": text.strip()}]
    return f"{content or ''}{text}"


def with_last_extended(request: Body, text: str) -> Body:
    *earlier, last = request["messages"]
    return request | {
        "messages": [*earlier, last | {"content": extended(last.get("content"), text)}]
    }
