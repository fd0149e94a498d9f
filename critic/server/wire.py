"""Events and errors as they go over HTTP, in shapes that OpenAI's and Anthropic's clients read."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from starlette.responses import Response

from dre.llm import CallFailed

Body = dict[str, Any]


class Event(NamedTuple):
    """A server-sent event. Its data is None for `[DONE]`."""

    data: Body | None
    name: str = ""

    def encode(self) -> bytes:
        data = "[DONE]" if self.data is None else json.dumps(self.data)
        name = f"event: {self.name}\n" if self.name else ""
        return f"{name}data: {data}\n\n".encode()


class ErrorReply(CallFailed):
    """An error with its whole HTTP reply: our own, or the upstream's as it was sent."""

    def __init__(
        self,
        status: int,
        content: bytes,
        headers: Mapping[str, str] | None = None,
        event: Event | None = None,
    ) -> None:
        super().__init__(f"HTTP {status}")
        self.status, self.content, self.event = status, content, event
        self.headers = {"content-type": "application/json", **(headers or {})}

    @classmethod
    def of(cls, status: int, message: str, code: str | None = None, **more: object) -> Self:
        kind = "invalid_request_error" if status < 500 else "server_error"
        readable = message.encode(errors="backslashreplace").decode()
        error = {"message": readable, "type": kind} | ({"code": code} if code else {})
        content = json.dumps({"type": "error", "error": error, **more}).encode()
        return cls(status, content, {"retry-after": "1"} if status == 429 else None)

    @classmethod
    def upstream_failed(cls, cause: str) -> Self:
        return cls.of(502, f"the upstream server failed: {cause}")

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        """`headers` are those of the exchange so far. A verdict that is pending never comes."""
        known = {name: value for name, value in (headers or {}).items() if value != "pending"}
        return Response(self.content, self.status, known | self.headers)

    def fields(self) -> Body:
        """The reply as an object with an `error` object, for a stream that has already begun."""
        try:
            fields = json.loads(self.content)
        except ValueError:
            fields = None
        if isinstance(fields, dict) and isinstance(fields.get("error"), dict):
            return fields
        said = fields.get("error") or fields.get("message") if isinstance(fields, dict) else None
        message = str(said or self.content.decode(errors="replace")[:1000])
        return {"error": {"message": message, "type": "server_error", "code": self.status}}
