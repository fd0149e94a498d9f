"""The one server that the proxy forwards to."""

import json
import re
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Self
from urllib.parse import parse_qsl

import httpx2

from critic.server.settings import ServerSettings
from critic.server.wire import Body, ErrorReply, Event
from dre.errors import InputError
from dre.llm.strings import parse_model_string

_KEY_HEADERS = ("authorization", "x-api-key", "api-key")

_SENT = re.compile(
    r"x-(?:client-)?request-id|x-correlation-id|x-ms-client-request-id|traceparent|tracestate"
    r"|baggage|b3|x-b3-.*|x-amzn-trace-id|anthropic-(?:version|beta)|openai-beta"
)
_OF_THE_ACCOUNT = (*_KEY_HEADERS, "openai-organization", "openai-project")
_RETURNED = re.compile(
    r"(?:x-|apim-|x-ms-)?request-id|x-correlation-id|trace(?:response|parent)|retry-after(?:-ms)?"
    r"|(?:x-|anthropic-)?ratelimit(?:-.*)?|x-should-retry|openai-processing-ms"
)
_MIN_KEY_LENGTH = 8  # a shorter one is a placeholder, and may be a part of any word


def keys_in(headers: Mapping[str, str]) -> list[str]:
    """The keys that a client gave, as OpenAI's, Anthropic's or Azure's clients send them."""
    given = (headers.get(name, "").strip() for name in _KEY_HEADERS)
    return [re.sub(r"(?i)^bearer\s+", "", key) for key in given if key]


@dataclass(frozen=True)
class Caller:
    """What goes upstream with each call that is made for one client's request."""

    headers: Mapping[str, str] = field(default_factory=dict)
    query: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> str:
        return next(iter(keys_in(self.headers)), "")

    @property
    def without_keys(self) -> dict[str, str]:
        return {name: value for name, value in self.headers.items() if name not in _KEY_HEADERS}

    def for_sample(self, number: int) -> Self:
        """vLLM names a generation by its request id, so samples must not share one."""
        if not (number and (name := self.headers.get("x-request-id"))):
            return self
        return replace(self, headers={**self.headers, "x-request-id": f"{name}-{number}"})


@dataclass
class Reply:
    """One finished reply. If it was streamed, `body` is put together from its `events`."""

    body: Body
    headers: Mapping[str, str] = field(default_factory=dict)
    events: list[Event] | None = None


class Upstream:
    def __init__(self, url: str, settings: ServerSettings) -> None:
        address, _, query = url.partition("?")
        self.url = parse_model_string(f"openai:upstream@{address}").url or ""
        if not self.url:
            raise InputError("--upstream must be a URL like http://localhost:8000/v1")
        self.query, self._settings = dict(parse_qsl(query)), settings
        self._client = httpx2.AsyncClient(
            # One client's cookie must not go with another's request.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=httpx2.Timeout(settings.calls.timeout, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
        )

    async def close(self) -> None:
        await self._client.aclose()

    def caller(self, headers: Mapping[str, str], query: str = "", path: str = "") -> Caller:
        """A client's own key is passed on, unless the server has a key of either kind."""
        key = self._settings.upstream_key
        own = () if key or self._settings.api_key else _OF_THE_ACCOUNT
        sent = {
            name: value
            for name, value in headers.items()
            if (_SENT.fullmatch(name) or name in own) and value.isascii()
        }
        if key:
            sent["authorization"] = f"Bearer {key}"
            if path.startswith("/v1/messages") or "anthropic-version" in sent:
                sent["x-api-key"] = key
            if "api-version" in self.query:  # Azure
                sent["api-key"] = key
        given = [pair for pair in parse_qsl(query) if pair[0] not in self.query]
        return Caller(sent, (*given, *self.query.items()))

    async def open(
        self,
        method: str,
        path: str,
        caller: Caller,
        content: bytes = b"",
        content_type: str = "application/json",
    ) -> httpx2.Response:
        """A successful reply, with its body unread. The caller closes it.

        Args:
            path: As the client gives it. `/v1` stands for the upstream's URL.
        """
        is_versioned = path.startswith("/v1/")
        url = self.url + path[3:] if is_versioned else self.url.removesuffix("/v1") + path
        headers = {**caller.headers, **({"content-type": content_type} if content else {})}
        request = self._client.build_request(
            method, url, params=caller.query or None, content=content or None, headers=headers
        )
        with as_bad_gateway():
            reply = await self._client.send(request, stream=True)
            if reply.is_success:
                return reply
            async with aclosing(reply):
                said = self.redacted(await reply.aread(), caller)
        kind = {"content-type": reply.headers.get("content-type", "application/json")}
        raise ErrorReply(reply.status_code, said, returned_headers(reply) | kind)

    async def post(self, path: str, body: Body, caller: Caller) -> httpx2.Response:
        return await self.open("POST", path, caller, json.dumps(body).encode())

    async def fetch(self, path: str, body: Body, caller: Caller) -> Reply:
        async with aclosing(await self.post(path, body, caller)) as reply:
            with as_bad_gateway():
                fields = json.loads(await reply.aread())
        if not isinstance(fields, dict):
            raise ErrorReply.upstream_failed("its reply is not a JSON object")
        if fields.get("error") and not fields.keys() & {"choices", "output", "content"}:
            raise self._error_in(fields, reply, caller)
        return Reply(fields, returned_headers(reply))

    async def events(self, reply: httpx2.Response, caller: Caller) -> AsyncGenerator[Event, None]:
        """The events of a streamed reply, which is closed after them. An error event is raised."""
        async with aclosing(reply):
            with as_bad_gateway():
                async for sent in httpx2.EventSource(reply, self._settings.max_bytes):
                    if not (text := sent.data.strip()):
                        continue
                    data = None if text == "[DONE]" else dict(json.loads(text))
                    name = "" if sent.event == "message" else sent.event
                    if data and (data.get("error") or "error" in (name, data.get("type"))):
                        raise self._error_in(data, reply, caller, name)
                    yield Event(data, name)

    def redacted(self, said: bytes, caller: Caller) -> bytes:
        """Servers echo keys in their errors."""
        secrets = [value for name, value in self.query.items() if re.search("key|token|sig", name)]
        for secret in (*keys_in(caller.headers), *secrets):
            if len(secret) >= _MIN_KEY_LENGTH:
                said = said.replace(secret.encode(), b"[key]")
        return said

    def _error_in(
        self, fields: Body, reply: httpx2.Response, caller: Caller, name: str | None = None
    ) -> ErrorReply:
        """An error inside a reply whose status was 200."""
        error, said = fields.get("error"), self.redacted(json.dumps(fields).encode(), caller)
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and 400 <= code < 600 else 502
        event = None if name is None else Event(json.loads(said), name)
        return ErrorReply(status, said, returned_headers(reply), event)


def returned_headers(reply: httpx2.Response) -> dict[str, str]:
    """Request ids, trace context and rate limits."""
    return {k: v for k, v in reply.headers.items() if _RETURNED.fullmatch(k) and v.isascii()}


@contextmanager
def as_bad_gateway() -> Iterator[None]:
    try:
        yield
    except httpx2.TimeoutException:
        raise ErrorReply.of(504, "the upstream server failed: it timed out") from None
    except (httpx2.HTTPError, ValueError, TypeError, RecursionError) as error:
        raise ErrorReply.upstream_failed(type(error).__name__) from None
