"""What every request passes first: the key, the size limit and the limit on load."""

import asyncio
import secrets
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from critic.server.settings import ServerSettings
from dre.concurrency import cancel

_ROUTES = ("/v1/check", "/v1/vote", "/v1/chat/completions", "/v1/models")
_CLIENT_LEFT = 499
_UPLOAD_SECONDS = 120


def error_reply(status: int, message: str) -> JSONResponse:
    """In OpenAI's shape, so that its clients show the message."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    headers = {"Retry-After": "1"} if status == 429 else None
    readable = message.encode(errors="backslashreplace").decode()
    return JSONResponse({"error": {"message": readable, "type": kind}}, status, headers)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("dre_requests", "Requests", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "dre_request_seconds", "Time to reply", ["route"], registry=registry
        )
        self.in_flight = Gauge("dre_requests_in_flight", "Requests being served", registry=registry)
        self.verdicts = Counter("dre_verdicts", "Segments judged", ["status"], registry=registry)


class Gate:
    def __init__(self, app: ASGIApp, settings: ServerSettings, metrics: Metrics) -> None:
        self._app, self._settings, self._metrics = app, settings, metrics
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/health":
            return await self._app(scope, receive, send)
        status, started = _CLIENT_LEFT, time.perf_counter()

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if refusal := self._refusal(scope):
                return await refusal(scope, receive, noting_status)
            self._in_flight += 1
            try:
                with self._metrics.in_flight.track_inprogress():
                    await self._serve(scope, receive, noting_status)
            finally:
                self._in_flight -= 1
        finally:
            route = scope["path"] if scope["path"] in _ROUTES else "other"
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, settings = Headers(scope=scope), self._settings
        given = headers.get("authorization", "").partition(" ")[2].strip()
        if settings.api_key and not secrets.compare_digest(
            given.encode(), settings.api_key.encode()
        ):
            return error_reply(401, "give the server's key as: Authorization: Bearer KEY")
        if self._in_flight >= settings.most_requests and scope["path"] != "/metrics":
            return error_reply(429, "the server is busy; try again shortly")
        length = headers.get("content-length", "")
        return self._too_large() if length.isdigit() and int(length) > settings.most_bytes else None

    def _too_large(self) -> JSONResponse:
        return error_reply(413, f"the request is over {self._settings.most_bytes:,} bytes")

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, is_partial = bytearray(), True
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                while is_partial and len(body) <= self._settings.most_bytes:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return None
                    body += message.get("body", b"")
                    is_partial = message.get("more_body", False)
        except TimeoutError:
            return await error_reply(408, "the request's body came too slowly")(
                scope, receive, send
            )
        if len(body) > self._settings.most_bytes:
            return await self._too_large()(scope, receive, send)

        replay: asyncio.Queue[Message] = asyncio.Queue()
        replay.put_nowait({"type": "http.request", "body": bytes(body)})
        work = asyncio.ensure_future(self._app(scope, replay.get, send))
        # The next message can only be the client leaving, which cancels all that it asked for.
        leaving = asyncio.ensure_future(receive())
        tasks: list[asyncio.Future[object]] = [work, leaving]  # type: ignore[list-item]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            await cancel(tasks)
