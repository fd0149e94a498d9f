"""OpenAI's chat completions."""

import time
import uuid
from collections import defaultdict
from typing import Any

from critic.server.apis.protocol import (
    Choice,
    Warnings,
    extended,
    field_of,
    objects,
    with_last_extended,
)
from critic.server.wire import Body, Event
from dre.text.reasoning import message_parts, reply_text

# How vLLM, SGLang and llama.cpp constrain an answer, besides `response_format`.
_CONSTRAINTS = (
    *("structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar"),
    *("json_schema", "grammar", "regex", "ebnf"),
)


class ChatApi:
    path = "/v1/chat/completions"
    interleaves = True

    def conversation(self, request: Body) -> list[Any]:
        return objects(request.get("messages"))

    def can_sample(self, request: Body) -> bool:
        tools = objects(request.get("tools"))
        return (
            request.get("n") in (None, 1)
            and all(tool.get("type", "function") in ("function", "custom") for tool in tools)
            and field_of(request["messages"][-1], "role") not in (None, "assistant")
        )

    def is_structured(self, request: Body) -> bool:
        kind = field_of(request, "response_format", "type")
        return kind not in (None, "text") or any(map(request.get, _CONSTRAINTS))

    def with_hint(self, request: Body, hint: str) -> Body:
        return with_last_extended(request, hint)

    def with_instructions(self, request: Body, text: str) -> Body:
        """Many chat templates take only one system message, so the client's is extended."""
        first, *rest = request["messages"]
        if field_of(first, "role") in ("system", "developer"):
            first = first | {"content": extended(first.get("content"), f"\n\n{text}")}
            return request | {"messages": [first, *rest]}
        return request | {"messages": [{"role": "system", "content": text}, first, *rest]}

    def choices(self, reply: Body) -> list[Choice]:
        return [
            Choice.of(
                reply_text(message := choice.get("message") or {}),
                choice.get("finish_reason", "stop"),
                calls_tool=_calls_tool(message),
                is_refusal=bool(message.get("refusal")),
            )
            for choice in reply["choices"]
        ]

    def warn(self, reply: Body, warnings: Warnings) -> None:
        for index, text in warnings.items():
            message = reply["choices"][index]["message"]
            message["content"] = extended(message.get("content"), text)

    def is_closing(self, event: Event) -> bool:
        if event.data is None:
            return True
        choices = event.data.get("choices") or []
        is_usage = not choices and bool(event.data.get("usage"))
        return is_usage or any(choice.get("finish_reason") for choice in choices)

    def assemble(self, events: list[Event]) -> Body | None:
        deltas: dict[int, list[Body]] = defaultdict(list)
        finishes = {}
        for chunk in filter(None, (event.data for event in events)):
            for choice in chunk.get("choices") or []:
                deltas[choice.get("index", 0)].append(choice.get("delta") or {})
                if choice.get("finish_reason"):
                    finishes[choice.get("index", 0)] = choice["finish_reason"]
        is_done = any(event.data is None for event in events)  # some servers never say so
        if not deltas or not (is_done or finishes.keys() == deltas.keys()):
            return None
        choices = [
            {"message": _message(deltas[at]), "finish_reason": finishes.get(at)}
            for at in sorted(deltas)
        ]
        named = (event.data["id"] for event in events if event.data and event.data.get("id"))
        return {"id": next(named, None), "choices": choices}

    def amend(self, events: list[Event], fields: Body, warnings: Warnings) -> list[Event]:
        chunks = [event.data for event in events if event.data is not None]
        endings = [(c, e) for c in chunks for e in c.get("choices") or [] if e.get("finish_reason")]
        if not endings:  # the upstream gave no finish reason, so there is no chunk to ride on
            added = chunk(new_head(""), {})
            events = [*(e for e in events if e.data is not None), Event(added), Event(None)]
            chunks, endings = [*chunks, added], [(added, added["choices"][0])]
        for _, choice in endings:
            delta = choice["delta"] = choice.get("delta") or {}
            if text := warnings.get(choice.get("index", 0)):
                delta["content"] = extended(delta.get("content"), text)
        # The SDK's final completion keeps the first chunk's fields, and every delta's.
        last, choice = endings[0]
        chunks[0]["dre"] = last["dre"] = choice["delta"]["dre"] = fields["dre"]
        for each in chunks:
            if "usage" in fields and each.get("usage"):
                each["usage"] = fields["usage"]
        return events

    def error_event(self, fields: Body) -> Event:
        return Event(fields)

    def events_of(self, reply: Body, request: Body) -> list[Event]:
        """A finished reply of one choice, for a client that asked for a stream."""
        choice = reply["choices"][0]
        delta: Body = {"role": "assistant"} | (choice.get("message") or {})
        if calls := delta.pop("tool_calls", None):
            delta["tool_calls"] = [{"index": at} | call for at, call in enumerate(calls)]
        opening = chunk(_head(reply), delta)
        if choice.get("logprobs"):
            opening["choices"][0]["logprobs"] = choice["logprobs"]
        return [Event(opening), *self.closing_events(reply, request)]

    def closing_events(self, reply: Body, request: Body) -> list[Event]:
        head = _head(reply)
        last = chunk(head, {})
        ending = {k: v for k, v in reply["choices"][0].items() if k not in ("message", "logprobs")}
        last["choices"][0] |= {"finish_reason": "stop"} | ending
        events = [Event(last)]
        if field_of(request, "stream_options", "include_usage"):
            events.append(Event(chunk(head, {}) | {"choices": [], "usage": reply.get("usage")}))
        return [*events, Event(None)]


def new_head(model: str) -> Body:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}


def chunk(head: Body, delta: Body) -> Body:
    choice = {"index": 0, "delta": delta, "finish_reason": None}
    return head | {"object": "chat.completion.chunk", "choices": [choice]}


def without_our_fields(request: Body) -> Body:
    """An agent sends our replies back as messages, and a strict upstream refuses their `dre`."""
    if not any("dre" in message for message in objects(request.get("messages"))):
        return request
    messages = [
        {k: v for k, v in each.items() if k != "dre"} if isinstance(each, dict) else each
        for each in request["messages"]
    ]
    return request | {"messages": messages}


def _head(reply: Body) -> Body:
    return {key: value for key, value in reply.items() if key not in ("choices", "usage")}


def _calls_tool(message: Body) -> bool:
    return bool(message.get("tool_calls") or message.get("function_call"))


def _message(deltas: list[Body]) -> Body:
    parts = [message_parts(delta, "") for delta in deltas]
    return {
        "reasoning": "".join(reasoning for reasoning, _ in parts),
        "content": "".join(content for _, content in parts),
        "tool_calls": any(map(_calls_tool, deltas)),
        "refusal": any(delta.get("refusal") for delta in deltas),
    }
