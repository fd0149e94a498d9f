"""Read chats, logged calls and OpenAI's batch output."""

from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.importing.logged import Logged, as_messages, failure, read_replies
from dre.importing.messages import hosted_results, mapping
from dre.records.files import read_lines

_PROMPT_NAMES = ("conversations", "messages", "contents", "input", "prompt")
_SYSTEM_NAMES = ("system", "instructions", "systemInstruction", "system_instruction")
_CONSUMED = {"request", "response", "choices", "body", "error"}


def read_call(fields: dict[str, Any]) -> Logged | None:
    """A chat or a logged call; None if the line has no prompt."""
    request = mapping(fields.get("request") or fields.get("body")) or fields
    messages = _messages(request)
    if not messages:
        return None
    reply = fields if "choices" in fields else fields.get("response")
    responses = None if reply is None else read_replies(reply, request.get("prompt"))
    messages = [*messages, *hosted_results(reply)]
    if fields.get("error") and not reply:
        responses = failure("the logged call failed")
    used = {_first(request, _PROMPT_NAMES), _first(request, _SYSTEM_NAMES)}
    consumed = _CONSUMED | (used if request is fields else set())
    kept = {name: value for name, value in fields.items() if name not in consumed}
    model = fields.get("model") or request.get("model") or mapping(reply).get("model")
    return Logged(messages, responses, kept | {"model": model})


class BatchRequests:
    """The input of a batch, or records whose ids are its `custom_id`s."""

    def __init__(self, path: Path | None) -> None:
        self._lines = {
            str(fields.get("custom_id", fields.get("id", line.number))): line
            for line in (read_lines(path) if path else [])
            for fields in [line.parse()]
        }

    def read_result(self, fields: dict[str, Any]) -> Logged:
        name = str(fields["custom_id"])
        if not self._lines:
            raise InputError(
                "batch output holds no prompts; give the batch's input with --requests"
            )
        if name not in self._lines:
            raise InputError(f"--requests has no line for the custom_id {name!r}")
        request, body = self._lines[name].parse(), mapping(fields.get("response")).get("body")
        asked = mapping(request.get("body"))
        error = fields.get("error")
        responses = read_replies({"error": error} if error else mapping(body), asked.get("prompt"))
        known = {"id": name, "model": asked.get("model") or mapping(body).get("model")}
        if "table" in request or "tables" in request:
            return Logged([], responses, request | known)
        return Logged([*_messages(asked), *hosted_results(body)], responses, known)


def _first(request: dict[str, Any], names: tuple[str, ...]) -> str:
    return next((name for name in names if request.get(name)), names[0])


def _messages(request: dict[str, Any]) -> list[Any]:
    messages = as_messages(request.get(_first(request, _PROMPT_NAMES)))
    system = request.get(_first(request, _SYSTEM_NAMES))
    content = mapping(system).get("parts") or system
    return [{"role": "system", "content": content}, *messages] if messages else []
