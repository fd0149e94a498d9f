"""Anthropic's Messages API."""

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
from dre.text.reasoning import reply_text


class MessagesApi:
    path = "/v1/messages"
    interleaves = False

    def conversation(self, request: Body) -> list[Any]:
        system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
        return system + objects(request.get("messages"))

    def can_sample(self, request: Body) -> bool:
        messages = objects(request.get("messages"))
        return (
            not (request.get("mcp_servers") or request.get("container"))
            and all(tool.get("type") in (None, "custom") for tool in objects(request.get("tools")))
            and bool(messages)
            and field_of(request["messages"][-1], "role") == "user"
        )

    def is_structured(self, request: Body) -> bool:
        return bool(field_of(request, "output_config", "format") or request.get("output_format"))

    def with_hint(self, request: Body, hint: str) -> Body:
        return with_last_extended(request, hint)

    def with_instructions(self, request: Body, text: str) -> Body:
        system = request.get("system")
        return request | {"system": extended(system, f"\n\n{text}") if system else text}

    def choices(self, reply: Body) -> list[Choice]:
        finish = reply.get("stop_reason", "end_turn")
        calls_tool = finish == "pause_turn" or any(
            block.get("type") == "tool_use" for block in reply["content"]
        )
        # A sentence with citations comes as several blocks, so nothing goes between them.
        return [Choice.of(reply_text(reply, ""), finish, calls_tool=calls_tool)]

    def warn(self, reply: Body, warnings: Warnings) -> None:
        for text in warnings.values():
            if blocks := [block for block in reply["content"] if block.get("type") == "text"]:
                blocks[-1]["text"] += text
            else:
                reply["content"].append({"type": "text", "text": text.strip()})

    def is_closing(self, event: Event) -> bool:
        return _kind(event) in ("content_block_stop", "message_delta", "message_stop", None)

    def assemble(self, events: list[Event]) -> Body | None:
        message: Body = {}
        blocks: dict[int, Body] = {}
        for data in filter(None, (event.data for event in events)):
            match data.get("type"):
                case "message_start":
                    message = dict(data["message"])
                case "content_block_start":
                    blocks[data["index"]] = dict(data["content_block"])
                case "content_block_delta":
                    for key in data["delta"].keys() & {"text", "thinking"}:
                        block = blocks[data["index"]]
                        block[key] = block.get(key, "") + data["delta"][key]
                case "message_delta":
                    counts = {k: v for k, v in (data.get("usage") or {}).items() if v is not None}
                    message |= data["delta"] | {"usage": (message.get("usage") or {}) | counts}
        return message | {"content": list(blocks.values())} if message.get("stop_reason") else None

    def amend(self, events: list[Event], fields: Body, warnings: Warnings) -> list[Event]:
        for data in filter(None, (event.data for event in events)):
            if data.get("type") == "message_start":
                data["message"]["dre"] = fields["dre"]  # where the SDK's final message keeps it
            elif data.get("type") == "message_delta":
                data |= fields
        stops = [at for at, event in enumerate(events) if _kind(event) == "content_block_stop"]
        if not (warnings and stops):
            return events
        index = field_of(events[stops[-1]].data, "index") + 1
        added = [
            _event("content_block_start", index=index, content_block={"type": "text", "text": ""}),
            _event(
                "content_block_delta",
                index=index,
                delta={"type": "text_delta", "text": warnings[0]},
            ),
            _event("content_block_stop", index=index),
        ]
        return [*events[: stops[-1] + 1], *added, *events[stops[-1] + 1 :]]

    def error_event(self, fields: Body) -> Event:
        return Event(fields | {"type": "error"}, "error")


def _kind(event: Event) -> object:
    return field_of(event.data, "type")


def _event(kind: str, **fields: object) -> Event:
    return Event({"type": kind, **fields}, kind)
