"""Gather concurrent calls into batches, for an engine in this process."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar, TypeVarTuple

from dre.llm.calls import CallFailed, Completion, Request

_GATHERING_SECONDS = 0.02
_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


def or_failure(
    function: Callable[[*_Arguments], _Result], *arguments: *_Arguments
) -> _Result | CallFailed:
    """One request's failure is its result, so that the rest of its batch goes on."""
    try:
        return function(*arguments)
    except CallFailed as failure:
        return failure


class Engine(Protocol):
    def run(self, requests: list[Request], stop: threading.Event) -> list[Completion | CallFailed]:
        """One result for each request. It may give up early once `stop` is set."""


class BatchedModel:
    """Loads its engine at the first call, so that a fully cached run loads nothing."""

    def __init__(self, load: Callable[[], Engine], batch_size: int) -> None:
        self._load, self._batch_size = load, batch_size
        self._engine: Engine | None = None
        self._waiting: list[tuple[Request, asyncio.Future[Completion]]] = []
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)
        self._stop = threading.Event()

    async def chat(self, request: Request) -> Completion:
        result: asyncio.Future[Completion] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, result))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await result

    async def stream(self, request: Request) -> AsyncGenerator[Completion, None]:
        """A batch runs to its end, so the text comes in one piece."""
        yield await self.chat(request)

    async def close(self) -> None:
        self._stop.set()
        if self._worker:
            self._worker.cancel()
        self._thread.shutdown()
        self._engine = None

    async def _work(self) -> None:
        while self._waiting:
            await asyncio.sleep(_GATHERING_SECONDS)
            wanted = [pair for pair in self._waiting if not pair[1].done()]
            batch, self._waiting = wanted[: self._batch_size], wanted[self._batch_size :]
            if not batch:
                continue
            outcomes: list[Completion | Exception]
            try:
                running = self._thread.submit(self._run, [request for request, _ in batch])
                outcomes = list(await asyncio.wrap_future(running))
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, result), outcome in zip(batch, outcomes, strict=True):
                if result.done():
                    continue
                if isinstance(outcome, Exception):
                    result.set_exception(outcome)
                else:
                    result.set_result(outcome)

    def _run(self, requests: list[Request]) -> list[Completion | CallFailed]:
        self._engine = self._engine or self._load()
        return self._engine.run(requests, self._stop)
