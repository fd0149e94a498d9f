"""OpenAI's Responses API."""

from typing import Any

from critic.server.apis.protocol import Choice, Warnings, field_of, objects
from critic.server.wire import Body, Event
from dre.text.reasoning import content_text, message_parts, with_reasoning

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_TEXT_DONE = "response.output_text.done"
# Those that repeat the finished text, to which a warning may have to be added.
_CLOSING = (_TEXT_DONE, "response.content_part.done", "response.output_item.done", *_ENDINGS)
# The other kinds of call are run by the server, within the response.
_CLIENTS_CALLS = (
    *("function_call", "custom_tool_call", "computer_call", "local_shell_call", "shell_call"),
    *("apply_patch_call", "mcp_approval_request"),
)


class ResponsesApi:
    path = "/v1/responses"
    interleaves = False

    def conversation(self, request: Body) -> list[Any]:
        if request.get("background"):  # its answer is fetched later
            return []
        instructions = request.get("instructions")
        system = [{"role": "system", "content": instructions}] if instructions else []
        return system + objects(_items(request))

    def can_sample(self, request: Body) -> bool:
        tools = objects(request.get("tools"))
        has_own_tools = all(tool.get("type") in ("function", "custom") for tool in tools)
        # Each sample would be added to a stored conversation; a stored prompt may bring tools.
        return has_own_tools and not (request.get("conversation") or request.get("prompt"))

    def is_structured(self, request: Body) -> bool:
        return field_of(request, "text", "format", "type") not in (None, "text")

    def with_hint(self, request: Body, hint: str) -> Body:
        return request | {"input": [*_items(request), {"role": "user", "content": hint.strip()}]}

    def with_instructions(self, request: Body, text: str) -> Body:
        return request | {"instructions": f"{request.get('instructions') or ''}\n\n{text}".strip()}

    def choices(self, reply: Body) -> list[Choice]:
        items = reply["output"]
        parts = [part for item in _messages(reply) for part in item["content"]]
        reasoning, _ = message_parts({"content": items})
        status, why = (
            reply.get("status", "completed"),
            field_of(reply, "incomplete_details", "reason"),
        )
        is_at_limit = status == "incomplete" and why in (None, "max_output_tokens")
        choice = Choice.of(
            with_reasoning(reasoning, content_text(parts)),
            "stop" if status == "completed" else "length" if is_at_limit else why or status,
            calls_tool=any(item.get("type") in _CLIENTS_CALLS for item in items),
            is_refusal=any(part.get("type") == "refusal" for part in parts),
        )
        return [choice]

    def warn(self, reply: Body, warnings: Warnings) -> None:
        for item in _messages(reply)[-1:] if warnings else ():
            _add_text(item, warnings[0])

    def is_closing(self, event: Event) -> bool:
        return field_of(event.data, "type") in (*_CLOSING, None)

    def assemble(self, events: list[Event]) -> Body | None:
        endings = (e.data for e in events if e.data and e.data.get("type") in _ENDINGS)
        return next((ending["response"] for ending in endings), None)

    def amend(self, events: list[Event], fields: Body, warnings: Warnings) -> list[Event]:
        kinds = [field_of(event.data, "type") for event in events]
        for event, kind in zip(events, kinds, strict=True):
            if event.data and kind in _ENDINGS:
                event.data["response"] |= fields
                self.warn(event.data["response"], warnings)
        if not warnings or _TEXT_DONE not in kinds:
            return events
        at = max(at for at, kind in enumerate(kinds) if kind == _TEXT_DONE)
        done, kind = dict(events[at].data or {}), "response.output_text.delta"
        del done["text"]
        added = Event(done | {"type": kind, "delta": warnings[0], "logprobs": []}, kind)
        for data in filter(None, (event.data for event in events[at:])):
            if "sequence_number" in data:
                data["sequence_number"] += 1
            if data.get("type") in (_TEXT_DONE, "response.content_part.done"):
                data.get("part", data)["text"] += warnings[0]
            elif field_of(data, "item", "type") == "message":
                _add_text(data["item"], warnings[0])
        return [*events[:at], added, *events[at:]]

    def error_event(self, fields: Body) -> Event:
        """The API's own shape has no `error`, but the SDK raises only on an event that has one."""
        error = fields["error"]
        flat = {"type": "error", "message": error.get("message"), "code": error.get("code")}
        return Event(fields | flat, "error")


def _items(request: Body) -> list[Any]:
    given = request.get("input")
    return given if isinstance(given, list) else [{"role": "user", "content": given}]


def _messages(reply: Body) -> list[Body]:
    return [item for item in reply["output"] if item.get("type") == "message"]


def _add_text(item: Body, text: str) -> None:
    for part in [part for part in item["content"] if "text" in part][-1:]:
        part["text"] += text
