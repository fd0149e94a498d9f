"""A model as the rest of the package sees it: limited, cached and counted."""

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakValueDictionary

from dre.llm.cache import Cache
from dre.llm.calls import (
    MAX_TOKENS,
    CallFailed,
    CannotContinue,
    ChatModel,
    Completion,
    ModelUnusable,
    NoImages,
    PromptTooLong,
    Request,
    TextModel,
    ToolSupport,
    joined,
)
from dre.llm.strings import ModelString

_PAUSE_SECONDS = 2


@dataclass
class Usage:
    """What a run paid for. In a dry run, what it would, with estimated tokens."""

    calls: int = 0
    cached_calls: int = 0
    too_long: int = 0  # for the context that the user gave, and so never sent
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Model:
    def __init__(
        self,
        string: ModelString,
        connect: Callable[[], ChatModel] | None,  # None in a dry run
        cache: Cache | None,
        concurrency: int,
        find_origin: Callable[[], list[str]] = list,
    ) -> None:
        self.string, self.usage = string, Usage()
        self.tools = ToolSupport(
            string.provider in ("openai", "anthropic") and string.options.tools
        )
        self._connect, self._cache, self._find_origin = connect, cache, find_origin
        self._backend: ChatModel | None = None
        self._slots = asyncio.Semaphore(concurrency)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._fault, self._fault_until = "", 0.0
        self._counted_keys: set[str] = set()

    @cached_property
    def origin(self) -> list[str]:
        """What the string leaves unsaid: which weights, or which server. Often nothing.

        It may ask the server, with its key, so read it only once all the run's models are named.
        """
        return self._find_origin()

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
            # These add nothing when unset, so that stored keys and runs still match.
            *filter(None, [string.options.reasoning_effort]),
            *self.origin,
        ]

    def has_changed(self) -> bool:
        """Whether other weights now stand behind a model that has been used."""
        return "origin" in vars(self) and self._find_origin() != self.origin

    def is_cached(self, request: Request) -> bool:
        return self._cached(self._key(request), request) is not None

    async def chat(self, request: Request) -> Completion:
        key = self._key(request)
        # Of two equal calls at once, the second waits and finds the first's reply.
        async with self._locks.setdefault(key, asyncio.Lock()):
            if completion := self._cached(key, request):
                self.usage.cached_calls += 1
                return completion
            async with self._slot(request) as backend:
                completion = self._counted(await backend.chat(self._with_own_sampling(request)))
            if self._cache:
                self._cache.put(key, completion)
            return completion

    async def close(self) -> None:
        if self._backend:
            await self._backend.close()
            self._backend = None

    async def stream(self, request: Request) -> AsyncGenerator[Completion, None]:
        """Continue `request.prefix`. Only a stream that is read to its end is cached."""
        key, pieces = self._key(request), []
        if completion := self._cached(key, request):
            self.usage.cached_calls += 1
            yield completion
            return
        async with self._slot(request) as backend:
            if not isinstance(backend, TextModel) or self.string.is_hosted:
                raise CannotContinue(f"{self.string.name}: a hosted API cannot continue text")
            async with aclosing(backend.stream(self._with_own_sampling(request))) as stream:
                async for piece in stream:
                    pieces.append(piece)
                    yield self._counted(piece)
        if self._cache:
            self._cache.put(key, joined(pieces))

    @asynccontextmanager
    async def _slot(self, request: Request) -> AsyncIterator[ChatModel]:
        if request.has_images and self.string.provider in ("hf", "vllm"):
            raise NoImages(self.string.name, "a model that runs in process is shown text only")
        context = self.string.options.context
        if context and request.estimated_tokens >= context and self.string.url:
            detail = f"about {request.estimated_tokens} tokens of {context}"
            self.usage.too_long += 1
            raise PromptTooLong(self.string.name, detail)
        if self._connect is None:
            if not self._cache or self._key(request) not in self._counted_keys:
                self.usage.calls += 1
                self.usage.prompt_tokens += request.estimated_tokens
            self._counted_keys.add(self._key(request))
            raise CallFailed("this is a dry run")
        async with self._slots:
            # Waiting calls share the fault. A later one tries again, as a server must.
            if self._fault and time.monotonic() < self._fault_until:
                raise ModelUnusable(self._fault)
            try:
                self._backend = self._backend or self._connect()
                self.usage.calls += 1
                yield self._backend
            except CannotContinue:
                self.usage.calls -= 1
                raise
            except ModelUnusable as fault:
                self._fault, self._fault_until = str(fault), time.monotonic() + _PAUSE_SECONDS
                raise

    def _cached(self, key: str, request: Request) -> Completion | None:
        """A stored reply, unless a smaller context than this local model's cut it off."""
        found, context = self._cache.get(key) if self._cache else None, self.string.options.context
        is_local = self.string.provider in ("hf", "vllm")
        if not (found and found.finish == "length" and context and is_local) or request.prefix:
            return found
        usual = MAX_TOKENS if self.string.provider == "hf" else context
        limit = self._with_own_sampling(request).parameters().get("max_tokens", usual)
        return (
            None if found.completion_tokens < min(limit, context - found.prompt_tokens) else found
        )

    def _counted(self, completion: Completion) -> Completion:
        self.usage.prompt_tokens += completion.prompt_tokens
        self.usage.completion_tokens += completion.completion_tokens
        return completion

    def _with_own_sampling(self, request: Request) -> Request:
        return replace(request, sampling=self.string.sampling.over(request.sampling))

    def _key(self, request: Request) -> str:
        sampling = request.sampling.over(request.defaults)
        call: list[object] = [request.chat(), sampling.given(), request.schema]
        if request.prefix is not None or request.top_logprobs:
            call.append([request.prefix, request.top_logprobs, self.string.options.tokenizer])
        if request.scored_after:
            call.append(request.scored_after)
        if request.tools:
            call.append(request.tools)
        identity = self.identity if self._cache else None  # which may have to hash the weights
        content = json.dumps([identity, call, request.sample, request.attempt], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()
