"""OpenAI, and any server that speaks its API."""

import asyncio
import copy
import json
import re
import threading
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any, Self

import httpx2
import openai

from dre.llm.calls import (
    MAX_TOKENS,
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    NoTools,
    PromptTooLong,
    Request,
)
from dre.llm.chat_templates import count_tokens, load_tokenizer, raw_prompt
from dre.llm.http_errors import ErrorReader, context_named_in, says_no_tools
from dre.llm.openai_replies import read_chat_completion
from dre.llm.strings import ModelString

# The words by which a server's complaint shows which of our own additions it lacks.
_OPTIONAL = {
    "response_format": ("response_format", "json_schema", "structured output", "grammar"),
    **dict.fromkeys(("logprobs", "top_logprobs"), ("logprobs",)),
    **{name: (name,) for name in OPEN_MODEL_DEFAULTS.given()},
}
_WANTS_NEW_NAME = re.compile(r"(?i)use \W*max_completion_tokens")
_LEAST_ROOM = 256  # tokens, when the context's size has to be guessed
_LOADING = threading.Lock()


class OpenAIModel:
    def __init__(self, string: ModelString, *, timeout: float, retries: int) -> None:
        self._string = string
        key = string.key("OPENAI_API_KEY", "api.openai.com")
        account = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._client = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=string.url,
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=retries,
            default_headers=account if string.url else None,  # type: ignore[arg-type]
        )
        self._errors = ErrorReader(string.name, str(self._client.base_url), key)
        self._lacks: set[str] = set()

    def body(self, request: Request) -> dict[str, Any]:
        # Hosted models refuse parameters that open ones need, so they get only the user's.
        body = request.parameters(None if self._string.is_hosted else OPEN_MODEL_DEFAULTS)
        if (self._string.is_hosted or "max_tokens" in self._lacks) and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.tools:
            body["tools"] = [tool.for_openai() for tool in request.tools]
        # A hosted reasoning model refuses them, and a reasoned reply can do without.
        if request.top_logprobs and not (request.scored_after and self._string.is_hosted):
            body |= {"logprobs": True, "top_logprobs": request.top_logprobs}
        if self._string.options.thinking is not None:
            body["chat_template_kwargs"] = {"enable_thinking": self._string.options.thinking}
        chosen = request.sampling.given()
        body = {
            key: value for key, value in body.items() if key in chosen or key not in self._lacks
        }
        messages = request.chat()
        if "system" in self._lacks and messages[0]["role"] == "system":
            rules = messages.pop(0)["content"]
            messages[0]["content"] = f"{rules}\n\n{messages[0]['content']}"
        # Never `n`: some servers ignore it, and each sample is cached and retried alone.
        return {"model": self._string.name, "messages": messages, **body}

    async def chat(self, request: Request) -> Completion:
        reply = await self._post(request)
        if not isinstance(reply, dict):
            raise self._errors.unusable("it does not answer as an OpenAI-compatible server does")
        if reply.get("error"):
            raise CallFailed(self._errors.redact(str(reply["error"])))
        return read_chat_completion(reply, scored_after=request.scored_after)

    async def _post(self, request: Request, *, is_bounded: bool = True) -> object:
        body, chosen = self.body(request), request.sampling.given()
        if not is_bounded:
            del body["max_tokens"]
        try:
            reply = await self._client.post("/chat/completions", cast_to=object, body=body)
        except openai.APIStatusError as error:
            message = error.response.text or error.message
            if request.tools and says_no_tools(error.status_code, message):
                raise NoTools(self._errors.redact(message)) from None
            if "max_tokens" in body and _WANTS_NEW_NAME.search(message):
                self._lacks.add("max_tokens")
                return await self._post(request)
            if error.status_code in (400, 422, 501) and (lacked := _lacked(message, body, chosen)):
                self._lacks |= lacked
                return await self._post(request, is_bounded=is_bounded)
            failure = self._errors.from_status(error.status_code, message, chosen)
            if isinstance(failure, PromptTooLong) and "max_tokens" in body:
                # The prompt may fit, if the reply is allowed only the room that is left.
                return await self._post(request, is_bounded=False)
            raise failure from None
        except openai.APIConnectionError as error:
            raise self._errors.from_connection(error) from None
        except json.JSONDecodeError:
            raise CallFailed("the reply was not valid JSON") from None
        self._errors.note_answer()
        if not reply:
            raise CallFailed("the reply was empty")
        return reply

    def serving(self, name: str, key: str) -> Self:
        """The same connections, for another model on this server and another caller's key."""
        other = copy.copy(self)
        other._string = replace(self._string, name=name)
        other._client = self._client.with_options(api_key=key or "none")
        other._errors = ErrorReader(name, str(self._client.base_url), key)
        return other

    async def stream(self, request: Request) -> AsyncGenerator[Completion, None]:
        name = self._string.options.tokenizer or self._string.name
        tokenizer = await asyncio.to_thread(_load_once, name)
        prompt = raw_prompt(tokenizer, request, self._string)
        body = self.continuation_body(request, prompt.text, count_tokens(tokenizer, request.prefix))
        prompt_tokens, finish = count_tokens(tokenizer, prompt.text), None
        try:
            async with await self._open(body, request, prompt_tokens) as chunks:
                async for chunk in chunks:
                    for choice in chunk.get("choices") or []:
                        text, finish = (
                            choice.get("text") or "",
                            choice.get("finish_reason") or finish,
                        )
                        if text:
                            # Counted here, since a stream that is cancelled reports no usage.
                            tokens = count_tokens(tokenizer, text)
                            text = prompt.reply(text) if prompt_tokens else text
                            yield Completion(text, "stop", prompt_tokens, tokens)
                            prompt_tokens = 0
        except (openai.APIError, httpx2.HTTPError, json.JSONDecodeError) as error:
            raise CallFailed(f"the stream broke off: {self._errors.redact(str(error))}") from None
        if finish is None:
            raise CallFailed("the stream broke off")
        yield Completion("", "length" if finish == "length" else "stop", prompt_tokens)

    def continuation_body(self, request: Request, prompt: str, spent: int) -> dict[str, Any]:
        # No stop strings: they fire inside reasoning, and are cut from the text.
        body = request.parameters(OPEN_MODEL_DEFAULTS)
        body["max_tokens"] = max(body.get("max_tokens", MAX_TOKENS) - spent, 1)
        # The template has already written any opening token.
        fixed = {"prompt": prompt, "stream": True, "add_special_tokens": False}
        return {"model": self._string.name, **body, **fixed}

    async def _open(
        self, body: dict[str, Any], request: Request, prompt_tokens: int
    ) -> openai.AsyncStream[Any]:
        try:
            chunks: openai.AsyncStream[Any] = await self._client.post(
                "/completions",
                cast_to=object,
                body=body,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
        except openai.APIStatusError as error:
            failure = self._errors.from_status(
                error.status_code, error.message, request.sampling.given()
            )
            # The prompt may fit, if the reply is allowed only the room that is left. That must be
            # a number: without one, a raw completion ends after 16 tokens.
            context, asked = context_named_in(error.message), body["max_tokens"]
            room = context - prompt_tokens if context else asked // 2 * (asked > _LEAST_ROOM)
            if isinstance(failure, PromptTooLong) and 0 < room < asked:
                return await self._open(body | {"max_tokens": room}, request, prompt_tokens)
            raise failure from None
        except openai.APIConnectionError as error:
            raise self._errors.from_connection(error) from None
        self._errors.note_answer()
        return chunks

    async def close(self) -> None:
        await self._client.close()


def _load_once(name: str) -> Any:
    with _LOADING:
        return load_tokenizer(name)


def _lacked(complaint: str, body: dict[str, Any], chosen: dict[str, Any]) -> set[str]:
    ours = body.keys() & _OPTIONAL.keys() - chosen.keys()
    lacked = {name for name in ours if any(word in complaint.lower() for word in _OPTIONAL[name])}
    has_system = body["messages"][0]["role"] == "system"
    return lacked | ({"system"} if has_system and "system role" in complaint.lower() else set())
