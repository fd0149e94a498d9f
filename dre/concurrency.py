import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Result = TypeVar("_Result")

_LARGE = 5000  # cells
# One thread, so that large tables wait for each other and everything else goes on.
_SLOW_LANE = ThreadPoolExecutor(1)


async def off_loop(cells: int, work: Callable[[], _Result]) -> _Result:
    """Do work in proportion to `cells`: at once if it is small, else in another thread."""
    return work() if cells < _LARGE else await asyncio.wrap_future(_SLOW_LANE.submit(work))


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
