"""HTTP through a provider's SDK, which does the retries, with the rules that both APIs share."""

import copy
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from types import ModuleType
from typing import Any, Self

import httpx2

from dre.llm.backoff import Attempts, Backoff
from dre.llm.calls import CallFailed
from dre.llm.endpoints import Endpoint, server_of
from dre.llm.http_errors import ErrorReader, HttpError, is_context_full, is_loading, says_no_images

Body = dict[str, Any]

# The SDKs add headers from the environment to every request, whatever its server.
_PLAIN_HEADERS = {
    *("host", "connection", "accept", "accept-encoding", "user-agent", "anthropic-version"),
    *("content-type", "content-length"),
}
_OURS = "x-dre-own-headers"  # names the others that a request may keep; it is never sent
_ERROR_TYPES = {"invalid_request_error": 400, "rate_limit_error": 429, "overloaded_error": 529}


class Transport:
    """Raises `HttpError` for a refusal, which the caller may work round or else classify."""

    def __init__(
        self, sdk: ModuleType, model: str, endpoint: Endpoint, *, timeout: float, retries: int
    ) -> None:
        self._sdk, self.endpoint = sdk, endpoint
        self.errors = ErrorReader(model, endpoint)
        self._headers: Mapping[str, str] = {}
        self._backoff = Backoff(timeout=timeout, retries=retries)
        is_openai = sdk.__name__ == "openai"
        self._key_header, self._scheme = (
            ("Authorization", "Bearer ") if is_openai else ("X-Api-Key", "")
        )
        hooks = {"request": [self._keep_secrets], "response": [_mark_errors]}
        self._client = (sdk.AsyncOpenAI if is_openai else sdk.AsyncAnthropic)(
            api_key=endpoint.key or "none",
            base_url=endpoint.url,
            timeout=sdk.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=retries,
            http_client=sdk.DefaultAsyncHttpxClient(event_hooks=hooks),
        )

    def on_behalf(self, model: str, key: str, headers: Mapping[str, str]) -> Self:
        """The same connections and backoff, for another caller's model, key and headers."""
        other = copy.copy(self)
        other.endpoint = replace(self.endpoint, key=key)
        other._headers = headers
        other.errors = ErrorReader(model, other.endpoint)
        return other

    def attempts(self) -> Attempts:
        return Attempts(self._backoff)

    async def post(self, path: str, body: Body, *, retry: bool = True) -> httpx2.Response:
        """The whole reply, read to its end."""
        attempts = self.attempts()
        while True:
            async with attempts.next():
                return await self.send(path, body, retry=retry)

    async def send(
        self, path: str, body: Body | None, *, retry: bool = True, **options: Any
    ) -> httpx2.Response:
        """One try of `post`, or with no body a GET."""
        # A custom header of the same name would outrank the client's key, but not a request's.
        key = {self._key_header: self._scheme + (self.endpoint.key or "none")}
        own = {**self._headers, **key, _OURS: ",".join(self._headers).lower()}
        headers = {} if self.endpoint.is_sdk_default else own
        method = self._client.get if body is None else self._client.post
        try:
            response: httpx2.Response = await method(
                path,
                cast_to=httpx2.Response,
                options={"headers": headers} | ({} if retry else {"max_retries": 0}),
                **({} if body is None else {"body": body}),
                **options,
            )
        except self._sdk.APIStatusError as error:
            raise self._refusal(error.status_code, _error_text(error.response)) from None
        except self._sdk.APIConnectionError as error:
            raise self.errors.from_connection(error) from None
        except UnicodeEncodeError:  # an earlier reply may hold half of an emoji
            whole = json.dumps(body, ensure_ascii=False).encode(errors="replace")
            if whole.decode() == json.dumps(body, ensure_ascii=False):
                raise
            return await self.send(path, json.loads(whole), retry=retry, **options)
        self.errors.note_answer()
        return response

    @asynccontextmanager
    async def stream(self, path: str, body: Body) -> AsyncIterator[AsyncIterator[Body]]:
        """One try of a streamed call. Yields its events as they arrive."""
        response = await self.send(path, body, stream=True)
        try:
            yield self._events(response)
        except (httpx2.HTTPError, ValueError) as error:
            raise CallFailed(f"the stream broke off: {self.errors.redact(str(error))}") from None
        finally:
            await response.aclose()

    async def close(self) -> None:
        await self._client.close()

    async def _events(self, response: httpx2.Response) -> AsyncIterator[Body]:
        async for event in httpx2.EventSource(response):
            if isinstance(data := _parsed(event), dict):
                if error := _error_in(data):
                    raise self._refusal(error.status, error.message)
                yield data

    def _refusal(self, status: int, message: str) -> Exception:
        error = HttpError(status, message)
        return self.errors.transient(error) or error

    async def _keep_secrets(self, request: httpx2.Request) -> None:
        """Runs for every request, so also after a redirect to another server."""
        own, target = server_of(self.endpoint.url), server_of(request.url)
        is_upgrade = own[::2] == ("http", 80) and target == ("https", own[1], 443)
        is_own = target == own or is_upgrade
        if not (is_own and self.endpoint.is_sdk_default):
            ours = {self._key_header.lower(), *request.headers.get(_OURS, "").split(",")}
            allowed = _PLAIN_HEADERS | (ours if is_own else set())
            for name in request.headers.keys() - allowed:
                del request.headers[name]


def is_event_stream(response: httpx2.Response) -> bool:
    return "text/event-stream" in response.headers.get("content-type", "").lower()


def json_of(response: httpx2.Response) -> object:
    """A reply's JSON, or its text if it does not claim to be JSON."""
    try:
        return response.json()
    except (ValueError, RecursionError):
        if "json" in response.headers.get("content-type", ""):
            raise CallFailed("the reply was not valid JSON") from None
        return response.text


def events_of(response: httpx2.Response) -> list[Body]:
    """The events of a stream that has been read to its end."""
    try:
        events = [_parsed(event) for event in httpx2.EventSource(response)]
    except (ValueError, httpx2.SSEError):
        raise CallFailed("the stream broke off") from None
    return [event for event in events if isinstance(event, dict)]


def _parsed(event: httpx2.ServerSentEvent) -> object:
    return None if event.data.strip() in ("", "[DONE]") else json.loads(event.data)


async def _mark_errors(response: httpx2.Response) -> None:
    """Show the SDK what to retry: an error inside a 200, and not what `Backoff` waits out."""
    if is_event_stream(response) and not response.request.url.path.endswith("/messages"):
        return  # a continuation, which is read as it arrives
    await response.aread()
    if response.is_success and (error := _error_inside(response)):
        response.status_code = error.status
    if not response.is_success:
        failure = response.status_code, response.text
        if is_loading(*failure) or is_context_full(*failure) or says_no_images(*failure):
            response.headers["x-should-retry"] = "false"


def _error_text(response: httpx2.Response) -> str:
    error = _error_inside(response) if is_event_stream(response) else None
    return error.message if error else response.text or response.reason_phrase


def _error_inside(response: httpx2.Response) -> HttpError | None:
    if b'"error"' not in response.content:  # saves parsing every reply twice
        return None
    with suppress(CallFailed):
        parts = events_of(response) if is_event_stream(response) else [json_of(response)]
        return next(filter(None, map(_error_in, parts)), None)
    return None


def _error_in(reply: object) -> HttpError | None:
    """Gateways that have already sent 200 put the true status in the body, or in a choice."""
    if not isinstance(reply, dict):
        return None
    if not (error := reply.get("error")):
        choices = reply.get("choices")
        return _error_in(choices[0]) if choices and isinstance(choices, list) else None
    fields = error if isinstance(error, dict) else {}
    code = str(fields.get("code"))
    is_status = code.isdecimal() and 400 <= int(code) < 600
    status = int(code) if is_status else _ERROR_TYPES.get(str(fields.get("type")), 500)
    return HttpError(status, json.dumps(error, ensure_ascii=False))
