"""Apply a stage to one line, here or in a pool of processes."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dre.errors import InputError
from dre.llm import ModelUnusable
from dre.records.files import Line

if TYPE_CHECKING:
    from dre.pipeline.runner import Stage

_worker: "tuple[Stage, asyncio.AbstractEventLoop]"  # set once in each worker process


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


async def process(stage: "Stage", line: Line, fingerprint: str) -> bytes:
    record = line.record()
    try:
        await stage(record)
    except ModelUnusable:
        raise
    except InputError as error:
        raise line.error(error) from None
    record.fingerprint = fingerprint
    return record.to_line()


@contextmanager
def pool(stage: "Stage", jobs: int) -> Iterator[Callable[[Line, str], Awaitable[bytes]]]:
    # Forked workers would inherit the output's lock, and hold it after the parent is killed.
    context = multiprocessing.get_context("spawn")
    executor = ProcessPoolExecutor(jobs, context, _start_worker, (stage,))
    try:
        yield lambda line, mark: asyncio.wrap_future(executor.submit(_work, line, mark))
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker(stage: "Stage") -> None:
    global _worker
    _worker = stage, asyncio.new_event_loop()
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(line: Line, fingerprint: str) -> bytes:
    stage, loop = _worker
    return loop.run_until_complete(process(stage, line, fingerprint))
