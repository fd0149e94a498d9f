"""OpenAI, and any server that speaks its API."""

import json
from typing import Any

import openai

from dre.llm.calls import (
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    Request,
)
from dre.llm.http_errors import ErrorReader
from dre.llm.openai_replies import read_chat_completion
from dre.llm.strings import ModelString

# The words by which a server's complaint shows which of our own additions it lacks.
_OPTIONAL = {
    "response_format": ("response_format", "json_schema", "structured output", "grammar"),
    **{name: (name,) for name in OPEN_MODEL_DEFAULTS.given()},
}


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
        self._is_hosted = string.url is None or "//api.openai.com/" in string.url
        self._lacks: set[str] = set()

    def body(self, request: Request) -> dict[str, Any]:
        # Hosted models refuse parameters that open ones need, so they get only the user's.
        body = request.parameters(None if self._is_hosted else OPEN_MODEL_DEFAULTS)
        if self._is_hosted and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if self._string.options.thinking is not None:
            body["chat_template_kwargs"] = {"enable_thinking": self._string.options.thinking}
        chosen = request.sampling.given()
        body = {
            key: value for key, value in body.items() if key in chosen or key not in self._lacks
        }
        # Never `n`: some servers ignore it, and each sample is cached and retried alone.
        return {"model": self._string.name, "messages": request.chat(), **body}

    async def chat(self, request: Request) -> Completion:
        reply = await self._post(request)
        if not isinstance(reply, dict):
            raise self._errors.unusable("it does not answer as an OpenAI-compatible server does")
        return read_chat_completion(reply)

    async def _post(self, request: Request) -> object:
        body, chosen = self.body(request), request.sampling.given()
        try:
            reply = await self._client.post("/chat/completions", cast_to=object, body=body)
        except openai.APIStatusError as error:
            if error.status_code in (400, 422, 501) and (lacked := _lacked(error, body, chosen)):
                self._lacks |= lacked
                return await self._post(request)
            raise self._errors.from_status(error.status_code, error.message, chosen) from None
        except openai.APIConnectionError as error:
            raise self._errors.from_connection(error) from None
        except json.JSONDecodeError:
            raise CallFailed("the reply was not valid JSON") from None
        self._errors.note_answer()
        if not reply:
            raise CallFailed("the reply was empty")
        return reply

    async def close(self) -> None:
        await self._client.close()


def _lacked(error: openai.APIStatusError, body: dict[str, Any], chosen: dict[str, Any]) -> set[str]:
    message = error.message.lower()
    ours = body.keys() & _OPTIONAL.keys() - chosen.keys()
    return {name for name in ours if any(word in message for word in _OPTIONAL[name])}
