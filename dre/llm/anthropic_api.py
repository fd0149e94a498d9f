"""Anthropic's API."""

import json
import re
from typing import Any

import anthropic

from dre.llm.calls import CallFailed, Completion, Message, NoImages, Request, ToolCall, refuse_empty
from dre.llm.endings import ending
from dre.llm.endpoints import Endpoint
from dre.llm.http_errors import HttpError, says_no_images
from dre.llm.strings import ModelString
from dre.llm.transport import Body, Transport, events_of, is_event_stream, json_of
from dre.text.reasoning import reply_text

_MAX_TOKENS = 32_000  # the API requires a bound, and thinking counts toward it
_OUTPUT_LIMIT = re.compile(r"max_tokens: \d+ > (\d+)")
_INPUT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicModel:
    def __init__(
        self, string: ModelString, endpoint: Endpoint, *, timeout: float, retries: int
    ) -> None:
        self._string = string
        self._http = Transport(anthropic, string.name, endpoint, timeout=timeout, retries=retries)
        self._max_tokens, self._has_structured_output = _MAX_TOKENS, True

    def body(self, request: Request) -> Body:
        # Newer models refuse some sampling parameters, so only the user's are sent.
        body: Body = {"model": self._string.name, "max_tokens": self._max_tokens}
        # Always streamed: a reply that may take over ten minutes must be.
        body |= request.sampling.given() | {"stream": True}
        body.pop("seed", None)  # the API has none
        body["messages"] = [
            {"role": "user" if message.call_id else message.role, "content": _blocks(message)}
            for message in request.messages
            if message.role != "system"
        ]
        if system := [b for m in request.messages if m.role == "system" for b in _blocks(m)]:
            body["system"] = system
        if request.tools:
            body["tools"] = [
                {"name": name, "description": description, "input_schema": schema}
                for name, description, schema in request.tools
            ]
        output: Body = {}
        if request.schema and self._has_structured_output:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if effort := self._string.options.reasoning_effort:
            output["effort"] = effort
        return body | ({"output_config": output} if output else {})

    async def chat(self, request: Request) -> Completion:
        body, chosen = self.body(request), request.sampling.given()
        try:
            response = await self._http.post("/v1/messages", body)
        except HttpError as error:
            if request.has_images and says_no_images(error.status, error.message):
                raise NoImages(self._string.name, self._http.errors.redact(error.message)) from None
            self._learn_from(error)
            if self.body(request) != body:
                return await self.chat(request)
            raise self._http.errors.classify(error, [*chosen, "effort"]) from None
        try:
            is_streamed = is_event_stream(response)  # a gateway may answer in one piece
            reply = _assembled(events_of(response)) if is_streamed else json_of(response)
            if not isinstance(reply, dict):
                raise self._http.errors.unusable("it does not answer as Anthropic's API does")
            return refuse_empty(_completion(reply))
        except (LookupError, TypeError, AttributeError, json.JSONDecodeError):
            raise CallFailed("the reply held no message") from None

    async def close(self) -> None:
        await self._http.close()

    def _learn_from(self, error: HttpError) -> None:
        """Older models have no structured output, and a lower limit on tokens."""
        if error.status != 400:
            return
        if (
            re.search("output_config|output format", error.message)
            and "effort" not in error.message
        ):
            self._has_structured_output = False
        if limit := _OUTPUT_LIMIT.search(error.message):
            self._max_tokens = min(self._max_tokens, int(limit[1]))


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.call_id:  # the API joins the user turns that follow each other
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}]
    if message.original:
        return list(json.loads(message.original)["content"])
    shared, rest = message.content[: message.shared], message.content[message.shared :]
    marked = {"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}}
    source = {"type": "base64", "media_type": "image/png"}
    images = [{"type": "image", "source": source | {"data": x}} for x in message.encoded_images]
    return [marked] * bool(shared) + [{"type": "text", "text": rest}] * bool(rest.strip()) + images


def _assembled(events: list[Body]) -> Body:
    """The message that a stream's events add up to."""
    message: Body = {"stop_reason": None, "usage": {}}
    blocks: dict[int, Body] = {}
    for event in events:
        kind = event.get("type")
        if kind == "message_start":
            message["usage"] = event["message"].get("usage") or {}
        elif kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block = blocks[event["index"]]
            for name in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                block[name] = (block.get(name) or "") + event["delta"][name]
        elif kind == "message_delta":
            message["stop_reason"] = event["delta"].get("stop_reason")
            counts = event.get("usage") or {}
            message["usage"] |= {name: count for name, count in counts.items() if count}
    for block in blocks.values():
        if (arguments := block.pop("partial_json", "")) and message["stop_reason"] == "tool_use":
            block["input"] = json.loads(arguments)
    return message | {"content": list(blocks.values())}


def _completion(reply: Body) -> Completion:
    finish = ending(reply.get("stop_reason", "end_turn"))
    blocks, usage = reply.get("content") or [], reply.get("usage") or {}
    uses = (block for block in blocks if block.get("type") == "tool_use" and finish == "stop")
    calls = tuple(ToolCall(use["id"], use["name"], json.dumps(use["input"])) for use in uses)
    kept = [block for block in blocks if block.get("type") != "text" or block["text"].strip()]
    return Completion(
        reply_text(reply, separator=""),
        finish,
        sum(usage.get(name) or 0 for name in _INPUT_TOKENS),
        usage.get("output_tokens") or 0,
        calls=calls,
        original=json.dumps({"content": kept}) if calls else "",
    )
