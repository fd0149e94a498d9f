"""A model as the rest of the package sees it: limited, cached and counted."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from dre.llm.cache import Cache
from dre.llm.calls import CallFailed, ChatModel, Completion, ModelUnusable, PromptTooLong, Request
from dre.llm.strings import ModelString


@dataclass
class Usage:
    """What a run paid for. In a dry run, what it would, with estimated tokens."""

    calls: int = 0
    cached_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Model:
    def __init__(
        self,
        string: ModelString,
        connect: Callable[[], ChatModel] | None,  # None in a dry run
        cache: Cache | None,
        concurrency: int,
    ) -> None:
        self.string, self.usage = string, Usage()
        self._connect, self._cache = connect, cache
        self._backend: ChatModel | None = None
        self._slots = asyncio.Semaphore(concurrency)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._fault: ModelUnusable | None = None

    @property
    def identity(self) -> list[object]:
        """What decides this model's replies, besides a request."""
        string = self.string
        return [
            string.provider,
            string.name,
            string.url,
            string.options.thinking,
            string.sampling.given(),
        ]

    def is_cached(self, request: Request) -> bool:
        return self._cache is not None and self._cache.get(self._key(request)) is not None

    async def chat(self, request: Request) -> Completion:
        key = self._key(request)
        # Of two equal calls at once, the second waits and finds the first's reply.
        async with self._locks.setdefault(key, asyncio.Lock()):
            if self._cache and (completion := self._cache.get(key)):
                self.usage.cached_calls += 1
                return completion
            completion = await self._call(self._with_own_sampling(request))
            if self._cache:
                self._cache.put(key, completion)
            return completion

    async def close(self) -> None:
        if self._backend:
            await self._backend.close()
            self._backend = None

    async def _call(self, request: Request) -> Completion:
        context = self.string.options.context
        if context and request.estimated_tokens >= context and self.string.url:
            detail = f"about {request.estimated_tokens} tokens of {context}"
            raise PromptTooLong(self.string.name, detail)
        if self._connect is None:
            self.usage.calls += 1
            self.usage.prompt_tokens += request.estimated_tokens
            raise CallFailed("this is a dry run")
        async with self._slots:
            if self._fault:
                raise self._fault
            try:
                self._backend = self._backend or self._connect()
                self.usage.calls += 1
                completion = await self._backend.chat(request)
            except ModelUnusable as fault:
                self._fault = fault
                raise
        self.usage.prompt_tokens += completion.prompt_tokens
        self.usage.completion_tokens += completion.completion_tokens
        return completion

    def _with_own_sampling(self, request: Request) -> Request:
        return replace(request, sampling=self.string.sampling.over(request.sampling))

    def _key(self, request: Request) -> str:
        call = [request.chat(), request.sampling.given(), request.schema]
        content = json.dumps([self.identity, call, request.sample, request.attempt], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()
