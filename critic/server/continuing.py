"""The proxy's generator for resampling: raw completions where they equal the chat."""

import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace

from cachetools import TTLCache
from pydantic import ValidationError

from critic.resampling.resampler import Call
from critic.resampling.whole import UnusableSample
from critic.server.apis import CHAT
from critic.server.apis.protocol import field_of
from critic.server.samples import Samples
from critic.server.settings import ServerSettings
from critic.server.upstream import Upstream
from critic.server.wire import Body, ErrorReply
from dre.llm import CallFailed, Completion, Message, ModelUnusable, Request, Sampling
from dre.llm.calls import CannotContinue
from dre.llm.openai_api import OpenAIModel
from dre.llm.strings import parse_model_string
from dre.text.reasoning import split_chunk

# A raw completion can honour these. With any other field, whole responses are resampled.
_UNDERSTOOD = {"model", "messages", "stream", "stream_options", "max_completion_tokens", "user"}
_UNDERSTOOD |= Sampling.model_fields.keys()
# Values that clients send to mean "as usual". False and 0 mean something else in other fields.
_NEUTRAL: Body = {"n": 1, "logprobs": False, "store": False, "include_reasoning": True}
_NEUTRAL |= {"presence_penalty": 0, "frequency_penalty": 0}
_REASONING_FIELDS = ("reasoning", "reasoning_content")
_PROBE_TOKENS = 16


class Continuation:
    """What is known of the upstream's raw completions. It outlives a request."""

    def __init__(self, upstream: Upstream, settings: ServerSettings) -> None:
        self._upstream, self._splits = upstream, settings.splits_reasoning
        self._fields: TTLCache[str, tuple[str, ...]] = TTLCache(256, ttl=600)
        string = parse_model_string(f"openai:upstream@{upstream.url}")
        options = string.options.model_copy(update={"tokenizer": settings.tokenizer})
        self.model = None
        if not (string.is_hosted or upstream.query):
            timeout = settings.calls.timeout
            self.model = OpenAIModel(replace(string, options=options), timeout=timeout, retries=0)

    async def close(self) -> None:
        if self.model:
            await self.model.close()

    async def delta(self, text: str, before: str, samples: Samples) -> Body:
        """Text that follows `before`, with its reasoning where the upstream's chat would put it."""
        reasoning, content = split_chunk(text, before)
        if content == text or not (fields := await self._reasoning_fields(samples)):
            return {"content": text}
        return dict.fromkeys(fields, reasoning) | {"content": content}

    async def _reasoning_fields(self, samples: Samples) -> tuple[str, ...]:
        """A short chat shows whether the upstream has a reasoning parser, and what it calls it."""
        if self._splits is not None:
            return _REASONING_FIELDS[:1] if self._splits else ()
        name = str(samples.request.get("model"))
        if (fields := self._fields.get(name)) is None:
            probe = {
                "model": name,
                "messages": samples.request["messages"],
                "max_tokens": _PROBE_TOKENS,
            }
            try:
                reply = await self._upstream.fetch(CHAT.path, probe, samples.caller)
            except ErrorReply:
                return _REASONING_FIELDS[
                    :1
                ]  # an application is harmed more by reasoning in its text
            message = field_of((reply.body.get("choices") or [None])[0], "message")
            fields = tuple(each for each in _REASONING_FIELDS if field_of(message, each))
            if not (fields or field_of(message, "content")):  # it holds its reasoning back
                fields = _REASONING_FIELDS[:1]
            self._fields[name] = fields
        return fields


@dataclass
class ProxyGenerator:
    samples: Samples
    continuation: Continuation

    def __post_init__(self) -> None:
        is_chat = self.samples.api is CHAT
        self._request = _raw_request(self.samples.prompt(self.samples.request)) if is_chat else None

    async def chat(self, call: Call) -> Completion:
        reply = await self.samples.get(call.number, call.hint)
        choice = self.samples.choices(reply)[0]
        if choice.calls_tool or choice.response.failure:
            raise UnusableSample
        counts = (field_of(reply.body, "usage", n) for n in ("completion_tokens", "output_tokens"))
        tokens = next((count for count in counts if isinstance(count, int)), 0)
        response = choice.response
        return Completion(response.text, "length" if response.cut_off else "stop", 0, tokens)

    async def stream(self, call: Call) -> AsyncGenerator[Completion, None]:
        if not (self._request and self.continuation.model):
            raise CannotContinue("a raw completion cannot honour this request")
        name, caller = self.samples.request["model"], self.samples.caller.for_sample(call.number)
        model = self.continuation.model.serving(name, caller.key, caller.without_keys)
        try:
            async with aclosing(model.stream(call.applied_to(self._request))) as pieces:
                async for piece in pieces:
                    yield piece
        except (CallFailed, ModelUnusable) as failure:
            # The client's own request then gets an answer, or the true error.
            raise CannotContinue(str(failure)) from None


def _raw_request(body: Body) -> Request | None:
    """The client's request as ours, if nothing in it would be lost."""
    given = {k for k, v in body.items() if v not in (None, [], {}) and v != _NEUTRAL.get(k)}
    is_plain = all(
        isinstance(message, dict)
        and {key for key, value in message.items() if value} <= {"role", "content"}
        and message.get("role") in ("system", "user", "assistant")
        and isinstance(message.get("content"), str)
        for message in body["messages"]
    )
    if not (is_plain and given <= _UNDERSTOOD and isinstance(body.get("model"), str)):
        return None
    values = {key: body.get(key) for key in Sampling.model_fields}
    values["max_tokens"] = body.get("max_completion_tokens") or values["max_tokens"]
    if values["top_k"] == -1:  # vLLM's older way to turn it off
        values["top_k"] = 0
    if values["seed"] in (None, -1):  # two equal requests should not get equal replies
        values["seed"] = secrets.randbits(31)
    try:
        sampling = Sampling.model_validate(values)
    except ValidationError:
        return None
    if sampling.top_k == 1 or sampling.top_p == 0:  # every retry would be the same
        return None
    return Request(tuple(Message(m["role"], m["content"]) for m in body["messages"]), sampling)
