"""Anthropic's API."""

import json
from typing import Any

import anthropic

from dre.llm.calls import (
    CallFailed,
    Completion,
    Message,
    Request,
    ToolCall,
    with_reasoning,
)
from dre.llm.http_errors import ErrorReader
from dre.llm.strings import ModelString

_MAX_TOKENS = 32_000  # the API requires a bound, and thinking counts toward it


class AnthropicModel:
    def __init__(self, string: ModelString, *, timeout: float, retries: int) -> None:
        self._name = string.name
        key = string.key("ANTHROPIC_API_KEY", "api.anthropic.com")
        self._client = anthropic.AsyncAnthropic(
            api_key=key or "none",
            base_url=string.url,
            timeout=anthropic.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=retries,
        )
        self._errors = ErrorReader(string.name, str(self._client.base_url), key)
        self._has_structured_output = True

    def body(self, request: Request) -> dict[str, Any]:
        # Newer models refuse some sampling parameters, so only the user's are sent.
        body = {"model": self._name, "max_tokens": _MAX_TOKENS, **request.sampling.given()}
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
        if request.schema and self._has_structured_output:
            body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        return body

    async def chat(self, request: Request) -> Completion:
        body = self.body(request)
        try:
            reply = await self._client.post("/v1/messages", cast_to=object, body=body)
        except anthropic.APIStatusError as error:
            is_about_format = any(
                word in error.message for word in ("output_config", "output format")
            )
            if error.status_code == 400 and is_about_format and "output_config" in body:
                self._has_structured_output = False
                return await self.chat(request)
            chosen = request.sampling.given()
            raise self._errors.from_status(error.status_code, error.message, chosen) from None
        except anthropic.APIConnectionError as error:
            raise self._errors.from_connection(error) from None
        except json.JSONDecodeError:
            raise CallFailed("the reply was not valid JSON") from None
        self._errors.note_answer()
        if not isinstance(reply, dict):
            raise self._errors.unusable("it does not answer as Anthropic's API does")
        return _completion(reply)

    async def close(self) -> None:
        await self._client.close()


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.call_id:  # the API joins the user turns that follow each other
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}]
    if message.original:
        return list(json.loads(message.original)["content"])
    shared, rest = message.content[: message.shared], message.content[message.shared :]
    marked = {"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}}
    return [marked] * bool(shared) + [{"type": "text", "text": rest}] * bool(rest.strip())


def _completion(reply: dict[str, Any]) -> Completion:
    if reply.get("stop_reason") == "refusal":
        raise CallFailed("the model refused")
    if reply.get("stop_reason") == "schema_enforcement_failed":
        raise CallFailed("the reply did not follow the schema")
    blocks, usage = reply.get("content") or [], reply.get("usage") or {}
    reasoning, content = ("".join(b.get(kind, "") for b in blocks) for kind in ("thinking", "text"))
    text = with_reasoning(reasoning, content)
    uses = (block for block in blocks if block.get("type") == "tool_use")
    calls = tuple(ToolCall(use["id"], use["name"], json.dumps(use["input"])) for use in uses)
    is_cut = reply.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
    if not text.strip() and not calls:
        raise CallFailed("the reply was empty" + " at the token limit" * is_cut)
    kept = [block for block in blocks if block.get("type") != "text" or block["text"].strip()]
    original = json.dumps({"content": kept}) if calls else ""
    inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    prompt_tokens = sum(usage.get(name) or 0 for name in inputs)
    output_tokens = usage.get("output_tokens") or 0
    return Completion(
        text,
        "length" if is_cut else "stop",
        prompt_tokens,
        output_tokens,
        calls=calls,
        original=original,
    )
