"""Find a renderer whose prompt is the server's own, or refuse to continue text."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from dre.llm.calls import CallFailed, CannotContinue, Message, ModelUnusable, Request
from dre.llm.chat_templates import load_tokenizer
from dre.llm.continuation.renderers import (
    LlamaCppRenderer,
    LocalRenderer,
    Renderer,
    Server,
    VllmRenderer,
)
from dre.llm.http_errors import HttpError
from dre.llm.openai_replies import is_from_ollama
from dre.llm.served import listed_model
from dre.llm.transport import Body, json_of

PROBE_TEXT = "Is the prompt the same?"
# Several turns and no system message, so that a template's own additions show.
_PROBE = Request(
    (Message("user", "Hello."), Message("assistant", "Hello."), Message("user", PROBE_TEXT))
)
_NO_SUCH_ROUTE = (400, 404, 405, 415, 422, 501)


class Inconclusive(CannotContinue):
    """A route failed that may work later, as when the server is starting."""


async def choose_renderer(server: Server, *, is_trusted: bool) -> Renderer:
    """The server's own renderer if it has one, or else a tokenizer that is shown to agree with it.

    Args:
        server: The model to continue.
        is_trusted: Whether the model's name came from the user, and so may be loaded as a
            tokenizer. A proxy's clients are not trusted.
    """
    routes = _Routes(server)
    try:
        if renderer := await _own_renderer(routes):
            return renderer
        return await _checked(server, LocalRenderer(await _tokenizer(routes, is_trusted)))
    except CannotContinue as refusal:
        raise Inconclusive(str(refusal)) if routes.has_failed else refusal from None


@dataclass
class _Routes:
    """Routes that a server may lack. None of them generates, so none is billed."""

    server: Server
    has_failed: bool = False

    async def ask(self, path: str, fields: Body | None = None) -> Body:
        server = self.server
        try:
            if fields:
                return await server.post(path, retry=False, **fields)
            reply = json_of(await server.http.send(path, None, retry=False))
        except (HttpError, CallFailed) as error:
            self.has_failed |= getattr(error, "status", None) not in _NO_SUCH_ROUTE
            return {}
        return reply if isinstance(reply, dict) else {}


async def _own_renderer(routes: _Routes) -> Renderer | None:
    server, chat = routes.server, routes.server.chat_fields(_PROBE)
    reply = await routes.ask(server.beside("/tokenize"), chat)
    if isinstance(tokens := reply.get("tokens"), list) and tokens:
        renderer = VllmRenderer(reply.get("max_model_len"))
        with suppress(HttpError, LookupError):
            # Some tokenizers, such as Mistral's, do not read their special tokens from text.
            if await renderer.count(server, await renderer.render(server, _PROBE)) == len(tokens):
                return renderer
    reply = await routes.ask(server.beside("/apply-template"), chat)
    return LlamaCppRenderer() if isinstance(reply.get("prompt"), str) else None


async def _tokenizer(routes: _Routes, is_trusted: bool) -> object:
    string = routes.server.string
    if string.options.tokenizer:  # the user's error if it cannot be loaded
        return await asyncio.to_thread(load_tokenizer, string.options.tokenizer)
    listed = listed_model(await routes.ask("/models"), string.name)
    names = [string.name] * is_trusted + [listed.get("root") or listed.get("id")]
    cause = f"{string.name}: the server names no tokenizer for it"
    for name in dict.fromkeys(each for each in names if isinstance(each, str)):
        try:
            return await asyncio.to_thread(load_tokenizer, name)
        except ModelUnusable as error:
            cause = str(error)
    raise CannotContinue(cause)


async def _checked(server: Server, renderer: LocalRenderer) -> Renderer:
    """Ask for one token through each route, and compare the sizes of the two prompts."""
    name = server.string.name
    try:
        prompt = await renderer.render(server, _PROBE)
    except ModelUnusable as error:
        raise CannotContinue(str(error)) from None
    chat = await _one_token(server, "/chat/completions", server.chat_fields(_PROBE))
    if is_from_ollama(chat):
        raise CannotContinue(f"{name}: Ollama applies the chat template to raw text too")
    if not (expected := _prompt_tokens(chat)):
        return renderer
    raw = await _one_token(server, "/completions", {"prompt": prompt, **renderer.fields})
    found, opening = _prompt_tokens(raw) or expected, renderer.tokenizer.bos_token
    if found == expected:
        return renderer
    if found == expected + 1 and opening and prompt.startswith(opening):
        return replace(renderer, added_by_server=opening)
    raise CannotContinue(
        f"{name}: the server's chat template is not the tokenizer's "
        f"(one chat takes {expected} tokens there, and {found} as raw text)"
    )


async def _one_token(server: Server, path: str, fields: Body) -> Body:
    try:
        return await server.post(path, **fields, max_tokens=1)
    except HttpError as error:
        if error.status not in _NO_SUCH_ROUTE:
            raise
        # If the name or the URL is wrong, the chat that is asked for instead will say so.
        cause = server.http.errors.redact(error.message)
        raise CannotContinue(f"{server.string.name}: the server refuses {path} ({cause})") from None


def _prompt_tokens(reply: Body) -> int:
    usage = reply.get("usage")
    count = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0
