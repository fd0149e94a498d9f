"""Apply a stage to one line, here or in a pool of processes.

Each worker has pipes of its own. The standard library's pools share one queue, and can hang for
good when a worker is killed while it holds the queue's lock.
"""

import asyncio
import gc
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO, TYPE_CHECKING, cast

from dre.errors import InputError, WorkerDied
from dre.llm import ModelUnusable
from dre.records.files import Line

if TYPE_CHECKING:
    from dre.pipeline.runner import Stage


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
    """Yield a function like `process` that gives each line to the least busy of `jobs` workers."""
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(_Worker(stage))) for _ in range(jobs)]
        yield lambda line, mark: min(workers, key=lambda each: each.pending).submit(line, mark)


class _Worker:
    def __init__(self, stage: "Stage") -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self._tasks = cast(IO[bytes], self._process.stdin)
        self._results = cast(IO[bytes], self._process.stdout)
        # One thread each way keeps the order, and neither pipe can block the other.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._sent = self._received = 0
        self._sender.submit(_send, pickle.dumps(stage), self._tasks)

    @property
    def pending(self) -> int:
        return self._sent - self._received

    def submit(self, line: Line, fingerprint: str) -> Awaitable[bytes]:
        self._sent += 1
        self._sender.submit(_send, pickle.dumps((line, fingerprint)), self._tasks)
        return asyncio.wrap_future(self._receiver.submit(self._receive, line))

    def close(self) -> None:
        self._process.kill()
        for threads in (self._sender, self._receiver):
            threads.shutdown(cancel_futures=True)
        with suppress(OSError):
            self._tasks.close()
        self._results.close()
        self._process.wait()

    def _receive(self, line: Line) -> bytes:
        try:
            result: bytes | Exception = pickle.load(self._results)
        except (EOFError, pickle.UnpicklingError):
            raise WorkerDied(
                f"a worker {_cause(self._process.wait())} at {line.path}, line {line.number}. "
                "Finished records are kept, and the same command resumes"
            ) from None
        self._received += 1
        if isinstance(result, Exception):
            raise result
        return result


def _cause(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    hint = " (out of memory? Try fewer --jobs)" if -code == signal.SIGKILL else ""
    return f"was killed by signal {-code}{hint}"


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pipe.write(message)
    pipe.flush()


def serve() -> None:
    """A worker's main loop. It ends when the parent closes its pipes, or dies."""
    tasks, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not land among the results
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        stage, loop = pickle.load(tasks), asyncio.new_event_loop()
        gc.freeze()
        while True:
            line, fingerprint = pickle.load(tasks)
            result: bytes | Exception
            try:
                result = loop.run_until_complete(process(stage, line, fingerprint))
            except (InputError, MemoryError) as error:
                result = error
            except Exception:
                result = RuntimeError(f"in a worker:\n{traceback.format_exc()}")
            _send(pickle.dumps(result), results)
    os._exit(0)
