"""Wait for a server that is loading, and send fewer calls at once to one whose context is full.

llama-server's slots share one context. When it fills, every call in flight fails, however short.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dre.llm.calls import CallFailed, ModelUnusable

_FIRST_PAUSE, _MAX_PAUSE = 0.25, 4.0  # seconds
_SUCCESSES_TO_GROW = 16  # for each call that the limit allows


class Loading(CallFailed):
    """The server is up, but its model is not yet loaded."""


class ContextFull(CallFailed):
    """The calls in flight do not fit in the server's context together."""


class Backoff:
    """A limit on the calls in flight, which halves when the context fills and then grows slowly."""

    def __init__(self, *, timeout: float, retries: int) -> None:
        self.timeout, self.retries = timeout, retries
        self._limit: int | None = None
        self._in_flight = self._successes = 0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[bool]:
        """Yields whether the call runs alone."""
        async with self._changed:
            await self._changed.wait_for(lambda: not self._limit or self._in_flight < self._limit)
        self._in_flight += 1
        limit = self._limit
        try:
            yield limit == 1
        except ContextFull:
            if self._limit == limit:  # of the calls that failed together, only the first counts
                self._limit, self._successes = max(self._in_flight // 2, 1), 0
            raise
        else:
            self._successes += 1
            if self._limit and self._successes >= _SUCCESSES_TO_GROW * self._limit:
                self._limit, self._successes = self._limit + 1, 0
        finally:
            self._in_flight -= 1
            async with self._changed:
                self._changed.notify_all()


class Attempts:
    """The tries of one call. Use it as `while True: async with attempts.next(): return …`."""

    def __init__(self, backoff: Backoff) -> None:
        self._backoff = backoff
        self._retries, self._pause = backoff.retries, _FIRST_PAUSE
        self._deadline = time.monotonic() + backoff.timeout

    @asynccontextmanager
    async def next(self) -> AsyncIterator[None]:
        """Swallows a failure that waiting may cure."""
        is_alone = False
        try:
            async with self._backoff.slot() as is_alone:
                yield
            return
        except ContextFull:
            if not is_alone:  # our own calls crowded it out, which costs no retry
                return
            if not self._retries:
                raise
            self._retries -= 1
        except Loading as failure:
            if time.monotonic() + self._pause > self._deadline:
                raise ModelUnusable(f"{failure}; wait, or raise --timeout") from None
        await asyncio.sleep(self._pause)
        self._pause = min(2 * self._pause, _MAX_PAUSE)
