"""What every request passes first: who may call, the size limit and the limit on load."""

import asyncio
import ipaddress
import re
import secrets
import time
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from critic.server.metrics import Metrics
from critic.server.settings import ServerSettings
from critic.server.upstream import keys_in
from critic.server.wire import ErrorReply
from dre.concurrency import cancel

_OPEN_ROUTES = ("/health", "/ready")
_CLIENT_LEFT = 499
_UPLOAD_SECONDS = 120


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return f".{host}".endswith(".localhost")


def _error(status: int, message: str) -> Response:
    return ErrorReply.of(status, message).response()


class Gate:
    """`routes` are those that have metrics of their own."""

    def __init__(
        self, app: ASGIApp, settings: ServerSettings, metrics: Metrics, routes: set[str]
    ) -> None:
        self._routes = routes
        self._app, self._settings, self._metrics = app, settings, metrics
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _OPEN_ROUTES:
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
            route = scope["path"] if scope["path"] in self._routes else "other"
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, settings = Headers(scope=scope), self._settings
        if not settings.api_key:
            if refusal := self._refuse_web_page(headers):
                return refusal
        elif not any(
            secrets.compare_digest(key.encode(), settings.api_key.encode())
            for key in keys_in(headers)
        ):
            return _error(401, "give the server's key as: Authorization: Bearer KEY")
        if self._in_flight >= settings.max_in_flight and scope["path"] != "/metrics":
            return _error(429, "the server is busy; try again shortly")
        length = headers.get("content-length", "")
        return self._too_large() if length.isdigit() and int(length) > settings.max_bytes else None

    def _refuse_web_page(self, headers: Headers) -> Response | None:
        """With no key to ask for, any page in a browser could otherwise spend the upstream's.

        A page's POST always has an `Origin`. One that points its own name at loopback has that
        name as its `Host`.
        """
        settings, origin = self._settings, headers.get("origin")
        if origin is not None and origin not in settings.allowed_origins:
            return _error(403, "a web page may call this server only from an --allow-origin")
        host = re.sub(r":\d*$", "", headers.get("host", "localhost")).strip("[]").lower()
        is_known = is_loopback(host) or host in ("0.0.0.0", *settings.allowed_hosts)
        if is_loopback(settings.host) and not is_known:
            return _error(403, "this Host is not the server's; list it with --allow-host")
        return None

    def _too_large(self) -> Response:
        return _error(413, f"the request is over {self._settings.max_bytes:,} bytes")

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, is_partial = bytearray(), True
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                while is_partial and len(body) <= self._settings.max_bytes:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return None
                    body += message.get("body", b"")
                    is_partial = message.get("more_body", False)
        except TimeoutError:
            return await _error(408, "the request's body came too slowly")(scope, receive, send)
        if len(body) > self._settings.max_bytes:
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
