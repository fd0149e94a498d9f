"""Read one line of a chat log, or of OpenAI batch output, as a record."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.importing.chats import case_fields
from dre.llm import CallFailed
from dre.llm.openai_replies import read_chat_completion
from dre.pipeline.generate import to_response
from dre.records import Record, Response
from dre.records.files import Line, read_lines

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}
_CONSUMED = {
    "messages",
    "conversations",
    "system",
    "request",
    "response",
    "choices",
    "body",
    "error",
}
_SECRET = re.compile(r"(?i)headers$|authorization|api.?key|secret|password|cookie|access.token")
# A log's fields that mean to us what they mean there. Others with a record's names are renamed.
_SHARED_NAMES = {"id", "dataset", "model", "question", "gold", "gold_canonical"}


class Importer:
    def __init__(self, requests: Path | None) -> None:
        """`requests` is the batch's input file, or records whose ids are its `custom_id`s."""
        self.without_table: list[int] = []
        self.failed = 0
        self._requests: dict[str, Line] | None = None
        if requests:
            self._requests = {}
            for line in read_lines(requests):
                fields = line.parse()
                self._requests[str(fields.get("custom_id", fields.get("id", line.number)))] = line

    def records(self, path: Path) -> Iterator[Record]:
        imported = 0
        for line in read_lines(path):
            fields = line.parse()
            is_batch = "custom_id" in fields and ("response" in fields or "error" in fields)
            found = self._from_batch(line, fields) if is_batch else _from_chat(line, fields)
            if found is None:
                self.without_table.append(line.number)
            else:
                imported += 1
                self.failed += any(response.failure for response in found["responses"])
                yield line.record(found)
        if not imported:
            raise InputError(f"{path}: no prompt in it holds a Markdown, HTML, CSV or JSON table")

    def _from_batch(self, line: Line, fields: dict[str, Any]) -> dict[str, Any] | None:
        name = str(fields["custom_id"])
        if self._requests is None:
            raise line.error(
                "batch output holds no prompts; give the batch's input with --requests"
            )
        if name not in self._requests:
            raise line.error(f"--requests has no line for the custom_id {name!r}")
        request = self._requests[name].parse()
        asked = _mapping(request.get("body"))
        case = request if "table" in request else case_fields(_messages(asked))
        body = _mapping(_mapping(fields.get("response")).get("body"))
        if error := fields.get("error") or body.get("error"):
            responses = [Response(text="", failure=str(_mapping(error).get("message", error)))]
        else:
            responses = _responses(body)
        model = asked.get("model") or body.get("model")
        return case and case | {"id": name, "model": model, "responses": responses}


def _from_chat(line: Line, fields: dict[str, Any]) -> dict[str, Any] | None:
    request = _mapping(fields.get("request") or fields.get("body")) or fields
    messages = _messages(request)
    if not messages:
        raise line.error("field 'messages': it is missing, so this is no chat log or batch output")
    reply = fields.get("response") or (fields if "choices" in fields else None)
    if reply is None:
        turns = [at for at, m in enumerate(messages) if _mapping(m).get("role") == "assistant"]
        if turns and not fields.get("error"):
            messages, reply = messages[: turns[-1]], messages[turns[-1]]
    failure = "the logged call failed" if fields.get("error") else "the log holds no response"
    responses = _responses(reply) if reply else [Response(text="", failure=failure)]
    kept = {
        f"log_{key}" if key in Record.model_fields.keys() - _SHARED_NAMES else key: value
        for key, value in _without_secrets(fields).items()
        if key not in _CONSUMED
    }
    model = fields.get("model") or request.get("model") or _mapping(reply).get("model")
    case = case_fields([{"role": "system", "content": request.get("system")}, *messages])
    return case and case | kept | {"model": model, "responses": responses}


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_secrets(v) for k, v in value.items() if not _SECRET.search(k)}
    return [_without_secrets(item) for item in value] if isinstance(value, list) else value


def _messages(request: dict[str, Any]) -> list[Any]:
    if isinstance(turns := request.get("conversations"), list):
        return [
            {"role": _SHAREGPT_ROLES.get(role, role), "content": turn.get("value")}
            for turn in map(_mapping, turns)
            if (role := str(turn.get("from")))
        ]
    messages = request.get("messages") or request.get("input") or request.get("prompt")
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    return list(messages) if isinstance(messages, list) else []


def _responses(reply: Any) -> list[Response]:
    if isinstance(reply, list):
        return [response for each in reply for response in _responses(each)]
    if not isinstance(reply, dict):
        return [Response(text=str(reply))]
    if "content" in reply:  # one message, as Anthropic's API returns it too
        finish = "length" if reply.get("stop_reason") == "max_tokens" else "stop"
        reply = {"choices": [{"message": reply, "finish_reason": finish}]}
    if isinstance(output := reply.get("output"), list):  # the Responses API
        said = [item for item in map(_mapping, output) if item.get("type") == "message"]
        finish = "length" if reply.get("status") == "incomplete" else "stop"
        reply = {"choices": [{"message": each, "finish_reason": finish} for each in said[-1:]]}
    responses = []
    for index in range(len(reply.get("choices") or [None])):
        try:
            responses.append(to_response(read_chat_completion(reply, index)))
        except CallFailed as failure:
            responses.append(Response(text="", failure=str(failure)))
    return responses


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
