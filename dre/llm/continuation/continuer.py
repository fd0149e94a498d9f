"""Stream what follows a prefix, within the room that the context and the token limit leave."""

import asyncio
import copy
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Self
from weakref import WeakValueDictionary

from cachetools import TTLCache

from dre.llm.calls import (
    MAX_TOKENS,
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    CannotContinue,
    Completion,
    PromptTooLong,
    Request,
    Sampling,
)
from dre.llm.chat_templates import RawPrompt, raw_prompt
from dre.llm.continuation.probing import Inconclusive, choose_renderer
from dre.llm.continuation.renderers import Renderer, Server
from dre.llm.endings import ending
from dre.llm.http_errors import HttpError, context_named_in, is_too_long
from dre.llm.strings import ModelString
from dre.llm.transport import Body, Transport

_MAX_MODELS = 64
_RECHECK_SECONDS = 300  # a server may be restarted with another template
_MIN_ROOM = 256  # tokens, when the context's size has to be guessed


class Continuer:
    def __init__(self, string: ModelString, http: Transport) -> None:
        self._server, self._is_for_user = Server(string, http), True
        self._choices: TTLCache[str, Renderer | str] = TTLCache(_MAX_MODELS, _RECHECK_SECONDS)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def on_behalf(self, string: ModelString, http: Transport) -> Self:
        """For a proxy's client, who gets the server's own sampling defaults, as in a chat."""
        other = copy.copy(self)
        other._server, other._is_for_user = Server(string, http), False
        return other

    async def stream(self, request: Request) -> AsyncGenerator[Completion, None]:
        """What follows `request.prefix`.

        Raises:
            CannotContinue: Before any text, if the raw prompt would not be the chat's.
        """
        http = self._server.http
        try:
            renderer = await self._renderer()
            chat = await self._rendered(renderer, request)
            attempts = http.attempts()
            while True:  # after a full context, it goes on from what it has written
                prompt = raw_prompt(chat, request.prefix)
                size, spent = [
                    await renderer.count(self._server, text) if text else 0
                    for text in (prompt.text, prompt.written)
                ]
                body = self.body(request, renderer, prompt.text, size, spent)
                async with attempts.next(), aclosing(self._fit(body, size)) as events:
                    async for piece in _pieces(events, renderer, prompt, size):
                        request = replace(request, prefix=(request.prefix or "") + piece.text)
                        yield piece
                    return
        except HttpError as error:
            raise http.errors.classify(error, request.sampling.given()) from None
        except (LookupError, TypeError, AttributeError):
            raise CallFailed("the reply held no text") from None

    def body(
        self, request: Request, renderer: Renderer, prompt: str, size: int, spent: int
    ) -> Body:
        """`size` counts the prompt's tokens, and `spent` those of the reply so far."""
        # No stop strings: they fire inside reasoning, and are cut from the text.
        body = request.parameters(OPEN_MODEL_DEFAULTS if self._is_for_user else Sampling(seed=0))
        context = renderer.context
        if context and size >= context:
            raise PromptTooLong(self._server.string.name, f"{size} tokens of {context}")
        if "max_tokens" in body or renderer.needs_limit:
            left = max(body.get("max_tokens", context or MAX_TOKENS) - spent, 1)
            body["max_tokens"] = min(left, context - size) if context else left
        if body.get("top_k") == 0:
            body["top_k"] = -1  # "no limit" to vLLM, llama.cpp and SGLang alike
        fixed = {"prompt": prompt, "stream": True, **renderer.fields}
        return {"model": self._server.string.name, **body, **fixed}

    async def _renderer(self) -> Renderer:
        name = self._server.string.name
        async with self._locks.setdefault(name, asyncio.Lock()):
            if (choice := self._choices.get(name)) is None:
                try:
                    choice = await choose_renderer(self._server, is_trusted=self._is_for_user)
                except Inconclusive:
                    raise
                except CannotContinue as refusal:
                    choice = str(refusal)
                self._choices[name] = choice
        if isinstance(choice, str):
            raise CannotContinue(choice)
        return choice

    async def _rendered(self, renderer: Renderer, request: Request) -> str:
        try:
            return await renderer.render(self._server, request)
        except HttpError as error:
            if error.status not in (400, 422, 500):
                raise
            # The chat route then gives an answer, or the true error.
            cause = self._server.http.errors.redact(error.message)
            raise CannotContinue(f"the server cannot render this chat ({cause})") from None

    async def _fit(self, body: Body, size: int) -> AsyncGenerator[Body, None]:
        """The events of a completion. A prompt may fit if the reply gets only the room left."""
        http = self._server.http
        while True:
            has_begun = False
            try:
                async with http.stream("/completions", body) as events:
                    async for event in events:
                        has_begun = True
                        yield event
                return
            except HttpError as error:
                context, asked = context_named_in(error.message), body.get("max_tokens", 0)
                room = context - size if context else asked // 2 * (asked > _MIN_ROOM)
                if has_begun or not is_too_long(error) or not 0 < room < asked:
                    raise
                body = body | {"max_tokens": room}


async def _pieces(
    events: AsyncGenerator[Body, None], renderer: Renderer, prompt: RawPrompt, size: int
) -> AsyncGenerator[Completion, None]:
    reason, is_first = None, True
    async for event in events:
        for choice in event.get("choices") or []:
            reason = choice.get("finish_reason") or reason
            if text := choice.get("text"):
                shown = prompt.reply(text) if is_first else text
                yield Completion(shown, "stop", size * is_first, renderer.count_piece(text))
                is_first = False
    if reason is None:
        raise CallFailed("the stream broke off")
    yield Completion("", ending(reason), size * is_first)
