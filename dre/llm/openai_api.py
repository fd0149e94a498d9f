"""OpenAI, and any server that speaks its API."""

import copy
import logging
import re
from collections.abc import AsyncGenerator, Mapping
from dataclasses import replace
from typing import Self

import openai

from dre.llm.calls import (
    OPEN_MODEL_DEFAULTS,
    CallFailed,
    Completion,
    NoImages,
    NoTools,
    PromptTooLong,
    Request,
    Sampling,
    system_as_user,
)
from dre.llm.continuation.continuer import Continuer
from dre.llm.endpoints import Endpoint
from dre.llm.http_errors import HttpError, may_refuse_a_field, says_no_images, says_no_tools
from dre.llm.openai_replies import is_from_ollama, read_chat_completion
from dre.llm.strings import ModelString
from dre.llm.transport import Body, Transport, json_of

log = logging.getLogger(__name__)

# The words by which a server's error shows which of our own additions it lacks.
_OPTIONAL = {
    "response_format": r"response_format|json_schema|structured output|grammar",
    **dict.fromkeys(("logprobs", "top_logprobs"), "logprobs"),
    **{name: name for name in OPEN_MODEL_DEFAULTS.given()},
}
# Two ways to say `thinking=false`. Either may be dropped, but not both.
_THINKING_OFF = {
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": r"reasoning|effort|think value",
}
_WANTS_NEW_NAME = re.compile(r"(?i)use \W*max_completion_tokens")


class OpenAIModel:
    """It learns from a server's errors what the server lacks, and asks again without it."""

    def __init__(
        self, string: ModelString, endpoint: Endpoint | None = None, *, timeout: float, retries: int
    ) -> None:
        """Without an `endpoint`, it calls the string's URL, with no key but that of `serving`."""
        self._string = string
        endpoint = endpoint or Endpoint(str(string.url))
        self._http = Transport(openai, string.name, endpoint, timeout=timeout, retries=retries)
        self._continuer = Continuer(string, self._http)
        self._lacks: set[str] = set()

    def serving(self, name: str, key: str, headers: Mapping[str, str] | None = None) -> Self:
        """The same connections, for a proxy's client: its model, key and trace headers."""
        other = copy.copy(self)
        other._string = replace(self._string, name=name)
        other._http = self._http.on_behalf(name, key, headers or {})
        other._continuer = self._continuer.on_behalf(other._string, other._http)
        other._lacks = set()
        return other

    def body(self, request: Request) -> Body:
        is_hosted = self._string.is_hosted
        if is_hosted:  # they refuse what open models need, and reason past any limit of ours
            request = replace(request, defaults=Sampling(temperature=request.defaults.temperature))
        body = request.parameters(None if is_hosted else OPEN_MODEL_DEFAULTS)
        if (is_hosted or "max_tokens" in self._lacks) and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if "top_k=0" in self._lacks and body.get("top_k") == 0:
            body["top_k"] = -1
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.tools:
            body["tools"] = [tool.for_openai() for tool in request.tools]
        # A hosted reasoning model refuses them, and a reasoned reply can do without.
        if request.top_logprobs and not (request.scored_after and is_hosted):
            body |= {"logprobs": True, "top_logprobs": request.top_logprobs}
        body |= self._string.reasoning_fields()
        if self._string.options.thinking is False:
            body.setdefault("reasoning_effort", "none")  # Ollama reads only this
        chosen = self._chosen(request)
        body = {key: body[key] for key in body if key in chosen or key not in self._lacks}
        messages = system_as_user(request.chat()) if "system" in self._lacks else request.chat()
        # Never `n`: some servers ignore it, and each sample is cached and retried alone.
        return {"model": self._string.name, "messages": messages, **body}

    async def chat(self, request: Request) -> Completion:
        reply = await self._post(request)
        if not reply:
            raise CallFailed("the reply was empty")
        if not isinstance(reply, dict):
            raise self._http.errors.unusable("it does not answer as an OpenAI-compatible server")
        if is_from_ollama(reply) and request.sampling.top_k and "top_k" not in self._lacks:
            self._lacks.add("top_k")
            log.warning("Ollama's OpenAI API ignores top_k; set it in the model's Modelfile.")
        return read_chat_completion(reply, scored_after=request.scored_after)

    def stream(self, request: Request) -> AsyncGenerator[Completion, None]:
        return self._continuer.stream(request)

    async def close(self) -> None:
        await self._http.close()

    async def _post(self, request: Request) -> object:
        is_bounded = True
        while True:
            body = self.body(request)
            if not is_bounded:
                body.pop("max_tokens", None)
            try:
                response = await self._http.post("/chat/completions", body)
            except HttpError as error:
                if request.has_images and says_no_images(error.status, error.message):
                    detail = self._http.errors.redact(error.message)
                    raise NoImages(self._string.name, detail) from None
                if request.tools and says_no_tools(error.status, error.message):
                    raise NoTools(self._http.errors.redact(error.message)) from None
                if lacked := self._lacked(error, body, self._chosen(request)):
                    self._lacks |= lacked
                    continue
                named = self._chosen(request) | (body.keys() & _THINKING_OFF.keys())
                failure = self._http.errors.classify(error, named)
                if not (isinstance(failure, PromptTooLong) and "max_tokens" in body):
                    raise failure from None
                is_bounded = False  # the prompt may fit, if the reply gets only the room left
                continue
            return json_of(response)

    def _chosen(self, request: Request) -> set[str]:
        """The fields that the user set, which are never dropped."""
        options = self._string.options
        effort = {"reasoning_effort"} if options.reasoning_effort else set()
        return request.sampling.given().keys() | effort

    def _lacked(self, error: HttpError, body: Body, chosen: set[str]) -> set[str]:
        """What to do without, if the error names something of ours that `body` still has."""
        message = error.message.lower()
        if "max_tokens" in body and _WANTS_NEW_NAME.search(message):
            return {"max_tokens"}
        if not may_refuse_a_field(error):
            return set()
        if body.get("top_k") == 0 and "top_k" in message:
            return {"top_k=0"}  # SGLang writes "no limit" as -1
        if body["messages"][0]["role"] == "system" and "system role" in message:
            return {"system"} if len(body["messages"]) > 1 else set()
        if _THINKING_OFF.keys() <= body.keys() and self._string.options.thinking is False:
            for name, words in _THINKING_OFF.items():
                if name not in chosen and re.search(words, message):
                    return {name}
        ours = body.keys() & _OPTIONAL.keys() - chosen
        return {name for name in ours if re.search(_OPTIONAL[name], message)}
