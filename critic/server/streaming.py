"""Send events to a client, with keep-alives while there are none."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from critic.server.wire import Body, ErrorReply, Event
from dre.concurrency import cancel

_KEEP_ALIVE = b": keep-alive\n\n"
_QUEUED_EVENTS = 256  # past these, a slow client holds up the upstream

_Item = Event | Exception | None  # None is the end


class EventStream(Response):
    """The status and headers wait for the first event, or else for the first keep-alive.

    Until then an error is a reply of its own, and `headers` may still be filled in. After that it
    is the last event, with no `[DONE]`, so that no client takes the fragment for an answer.
    """

    def __init__(
        self,
        events: AsyncGenerator[Event, None],
        headers: dict[str, str],
        error_event: Callable[[Body], Event],
        keep_alive: float,
    ) -> None:
        super().__init__()
        self._events, self._late_headers = events, headers
        self._error_event, self._keep_alive = error_event, keep_alive
        self._queue: asyncio.Queue[_Item] = asyncio.Queue(_QUEUED_EVENTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reader = asyncio.create_task(self._read())
        try:
            ready = await self._ready()
            if ready and isinstance(ready[0], ErrorReply):
                await ready[0].response(self._late_headers)(scope, receive, send)
                return
            headers = self._late_headers | {
                "content-type": "text/event-stream; charset=utf-8",
                "cache-control": "no-cache",
                "x-accel-buffering": "no",  # or nginx would hold the keep-alives back
            }
            raw = [(name.encode(), value.encode()) for name, value in headers.items()]
            await send({"type": "http.response.start", "status": 200, "headers": raw})
            while True:
                body = b"".join(map(self._encode, ready)) if ready else _KEEP_ALIVE
                goes_on = all(isinstance(item, Event) for item in ready)
                await send({"type": "http.response.body", "body": body, "more_body": goes_on})
                if not goes_on:
                    return
                ready = await self._ready()
        finally:
            await cancel([reader])

    async def _read(self) -> None:
        try:
            async with aclosing(self._events):
                async for event in self._events:
                    await self._queue.put(event)
        except Exception as error:
            await self._queue.put(error)
        else:
            await self._queue.put(None)

    async def _ready(self) -> list[_Item]:
        """What has come, or nothing if it is time for a keep-alive."""
        items = []
        with suppress(TimeoutError):
            async with asyncio.timeout(self._keep_alive):
                items.append(await self._queue.get())
        return items + [self._queue.get_nowait() for _ in range(self._queue.qsize())]

    def _encode(self, item: _Item) -> bytes:
        if isinstance(item, ErrorReply):
            return (item.event or self._error_event(item.fields())).encode()
        if isinstance(item, Exception):
            raise item
        return item.encode() if item else b""
