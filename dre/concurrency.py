"""Small helpers over asyncio."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from typing import Any, TypeVar

_Result = TypeVar("_Result")

_LARGE_CELLS = 5000
# One thread, so that large tables wait for each other and everything else goes on.
_executor = cache(lambda: ThreadPoolExecutor(1))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)  # threads do not survive a fork


async def off_loop(cells: int, work: Callable[[], _Result]) -> _Result:
    """Do work in proportion to `cells`: at once if it is small, else in another thread."""
    return work() if cells < _LARGE_CELLS else await asyncio.wrap_future(_executor().submit(work))


async def gather(work: Iterable[Awaitable[_Result]]) -> list[_Result]:
    """Like `asyncio.gather`, but a failure cancels the rest, so that no call is left running."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        await cancel(tasks)
        raise


async def cancel(tasks: Iterable["asyncio.Future[_Result]"]) -> None:
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class BackgroundLoop:
    """An event loop in a thread of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        """Cancel what is still running, and end the thread."""

        async def stop() -> None:
            await cancel(asyncio.all_tasks() - {asyncio.current_task()})
            self._loop.stop()

        if self._thread.is_alive() and not sys.is_finalizing():
            self.submit(stop())
            self._thread.join()
            self._loop.close()


def run_blocking(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Wait for a coroutine, even inside a notebook, whose event loop is already running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with closing(BackgroundLoop()) as loop:
            return loop.submit(work).result()
    return asyncio.run(work)
