"""Read the message formats of the chat APIs and logging tools as one."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dre.importing.credentials import redact, without_credentials
from dre.text.reasoning import content_text, message_parts, with_reasoning

Role = Literal["system", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "gpt", "ai", "model", "bot", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "tool_response"), "tool"),
}
_PART_TYPES = ("text", "input_text", "output_text", "json", "resource", "resource_link")
_MEDIA_TYPES = ("image", "image_url", "input_image", "input_file", "file", "audio", "document")
# Tools that the provider runs. Their results stand in the assistant's own reply.
_HOSTED_ITEMS = ("mcp_call", "code_interpreter_call", "file_search_call", "web_search_call")
_CALL_TYPES = ("tool_use", "function_call", "server_tool_use", "mcp_tool_use")
UNREADABLE = "[not text]"


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: Role
    text: str  # without reasoning
    reasoning: str = ""
    call: Call | None = None  # that a tool's result answers
    calls_tools: bool = False
    is_example: bool = False  # an assistant's turn that the prompt's author wrote

    @property
    def response(self) -> str:
        """The text with its reasoning. Reasoning that ends in a tool call was not cut off."""
        text = with_reasoning(self.reasoning, self.text)
        is_open = self.calls_tools and self.reasoning.strip() and not self.text.strip()
        return f"{text}\n</think>" if is_open else text


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def read_messages(raw: list[Any]) -> list[Message]:
    """Read OpenAI's chats and Responses items, and Anthropic's, Gemini's and ShareGPT's turns."""
    calls: dict[object, Call] = {}  # unanswered, by id
    messages: list[Message] = []
    reasoning = ""
    for item in raw:
        item = {"role": "user", "content": item} if isinstance(item, str) else mapping(item)
        if item.get("type") == "reasoning":  # an item of its own, before the message
            reasoning += message_parts({"content": [item]})[0]
        elif item:
            messages += _read(item, calls, reasoning)
            reasoning = ""
    return messages


def _read(item: dict[str, Any], calls: dict[object, Call], reasoning: str) -> Iterator[Message]:
    kind = str(item.get("type"))
    content = next((item[key] for key in ("content", "value", "parts") if key in item), None)
    role = _ROLES.get(str(item.get("role") or item.get("from") or kind).lower(), "user")
    if kind.endswith("_call_output"):
        yield _result(item.get("output"), item.get("call_id"), calls)
        return
    if kind in _HOSTED_ITEMS:
        yield _hosted_result(item, calls)
        return
    if role == "tool":
        yield _result(content, item.get("tool_call_id"), calls, item.get("name"))
        return
    parts = list(map(mapping, content)) if isinstance(content, list) else []
    if role == "assistant":
        made = list(_calls(item, parts))
        for call_id, call in made:
            calls[call_id if isinstance(call_id, str) else object()] = call
        yield from (_hosted_result(part, calls) for part in parts if _is_hosted_result(part))
        thought, text = message_parts(item | {"content": content})
        is_call = item.get("from") == "function_call"  # ShareGPT writes it as the turn's text
        yield Message(
            role,
            "" if is_call else redact(text),
            redact(thought or reasoning),
            calls_tools=bool(made) or is_call,
            is_example=item.get("source") == "input" or item.get("weight") == 0,
        )
        return
    results = [result for part in parts if (result := _result_part(part, calls))]
    yield from results
    texts = [*filter(None, map(_document_text, parts)), content_text(content)]
    if (text := "\n\n".join(texts)).strip() or not results:
        yield Message(role, redact(text))


def _calls(item: dict[str, Any], parts: list[dict[str, Any]]) -> Iterator[tuple[object, Call]]:
    listed = item.get("tool_calls")
    made = [*(listed if isinstance(listed, list) else []), item.get("function_call")]
    made += [part for part in [item, *parts] if part.get("type") in _CALL_TYPES]
    made += [part.get("functionCall") or part.get("toolUse") for part in parts]
    for call in filter(None, map(mapping, made)):
        fields = mapping(call.get("function")) or call
        arguments = fields.get("arguments") or fields.get("input") or fields.get("args") or {}
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        name = fields.get("name") or fields.get("function") or "tool"
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
        call_id = call.get("call_id") or call.get("id") or call.get("toolUseId")
        yield call_id, Call(str(name), without_credentials(arguments))


def hosted_results(reply: Any) -> list[Any]:
    """As messages, the results in a reply of the tools that its provider ran."""
    reply = mapping(reply)
    listed = reply.get("output") or reply.get("content")
    if isinstance(candidates := reply.get("candidates"), list) and candidates:
        listed = mapping(mapping(candidates[0]).get("content")).get("parts")
    parts = list(map(mapping, listed)) if isinstance(listed, list) else []
    if results := [part for part in parts if part.get("type") in _HOSTED_ITEMS]:
        return results
    own = [part for part in parts if _is_hosted_result(part) or part.get("type") in _CALL_TYPES]
    return [{"role": "assistant", "content": own}] if any(map(_is_hosted_result, own)) else []


def _is_hosted_result(part: dict[str, Any]) -> bool:
    return str(part.get("type")).endswith("_tool_result") or "codeExecutionResult" in part


def _hosted_result(part: dict[str, Any], calls: dict[object, Call]) -> Message:
    """What a program printed or an MCP server sent. A search's result counts as unread."""
    match part:
        case {"type": "mcp_tool_result", "content": content}:
            pass
        case {"content": {"stdout": content}} | {"codeExecutionResult": {"output": content}}:
            pass
        case {"type": "mcp_call", "output": content}:
            pass
        case {"outputs": [*outputs]}:
            content = "\n".join(str(mapping(each).get("logs", UNREADABLE)) for each in outputs)
        case _:
            content = UNREADABLE
    return _result(content, str(part.get("tool_use_id")), calls, part.get("name"))


def _result_part(part: dict[str, Any], calls: dict[object, Call]) -> Message | None:
    if part.get("type") == "tool_result":
        return _result(part.get("content"), part.get("tool_use_id"), calls)
    if result := mapping(part.get("toolResult")):
        return _result(result.get("content"), result.get("toolUseId"), calls)
    if result := mapping(part.get("functionResponse")):
        return _result(result.get("response"), result.get("id"), calls, result.get("name"))
    return None


def _result(content: Any, call_id: object, calls: dict[object, Call], name: Any = None) -> Message:
    """A result with no id answers the oldest unanswered call."""
    key = call_id if isinstance(call_id, str) else next(iter(calls), None)
    call = calls.pop(key, Call(str(name), {}) if name else None)
    return Message("tool", redact(_result_text(content)), call=call)


def _result_text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and content and all(map(_is_part, content)):
        return "\n\n".join(map(_part_text, content))
    return json.dumps(content, ensure_ascii=False)


def _is_part(item: object) -> bool:
    """Whether an item of a result is a content part, and not a row of data."""
    part = mapping(item)
    if part.get("type") in _MEDIA_TYPES:
        return bool(part.keys() & {"source", "data", "image", "image_url", "file_data", "file_id"})
    is_typed = part.get("type") in _PART_TYPES and part.keys() & {"text", "json", "resource", "uri"}
    return bool(is_typed) or list(part) in (["text"], ["json"])


def _part_text(part: dict[str, Any]) -> str:
    if "json" in part:
        return json.dumps(part["json"], ensure_ascii=False)
    text = part.get("text") or mapping(part.get("resource")).get("text") or _document_text(part)
    return text if isinstance(text, str) and (text or "text" in part) else UNREADABLE


def _document_text(part: dict[str, Any]) -> str:
    source = mapping(part.get("source"))
    return str(source.get("data") or "") if source.get("type") == "text" else ""
