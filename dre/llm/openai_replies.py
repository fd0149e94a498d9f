"""Read replies in OpenAI's format, from a server or from a log."""

import json
from typing import Any

from dre.llm.calls import CallFailed, Completion, ToolCall, with_reasoning
from dre.llm.candidates import candidates_after


def read_chat_completion(
    reply: dict[str, Any], choice_index: int = 0, scored_after: str = ""
) -> Completion:
    try:
        choice = reply["choices"][choice_index]
        message, usage = (
            choice.get("message") or {"content": choice["text"]},
            reply.get("usage") or {},
        )
        # vLLM renamed `reasoning_content` to `reasoning`.
        reasoning = message.get("reasoning") or message.get("reasoning_content") or ""
        text = with_reasoning(reasoning, message_text(message.get("content")))
        steps = [
            (
                step.get("token", ""),
                {each["token"]: each["logprob"] for each in step.get("top_logprobs", [])[::-1]},
            )
            for step in (choice.get("logprobs") or {}).get("content") or []
        ]
        first_token, calls = candidates_after(scored_after, steps), calls_in(message)
    except (KeyError, IndexError, TypeError, AttributeError):
        raise CallFailed("the reply held no message") from None
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        raise CallFailed(f"the model refused: {message.get('refusal') or 'content filter'}")
    is_cut = choice.get("finish_reason") == "length"
    if not text.strip() and not first_token and not calls:
        raise CallFailed("the reply was empty" + " at the token limit" * is_cut)
    return Completion(
        text,
        "length" if is_cut else "stop",
        usage.get("prompt_tokens") or 0,
        usage.get("completion_tokens") or 0,
        first_token,
        calls,
        json.dumps(replayed(message)) if calls else "",
    )


def calls_in(message: dict[str, Any]) -> tuple[ToolCall, ...]:
    calls = []
    for number, call in enumerate(message.get("tool_calls") or []):
        function = call.get("function") or {}
        arguments = function.get("arguments") or "{}"  # some servers send it parsed
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        calls.append(
            ToolCall(call.get("id") or f"call{number}", function.get("name") or "", written)
        )
    return tuple(calls)


def replayed(message: dict[str, Any]) -> dict[str, Any]:
    """A reply with calls, to be sent back. Some servers leave out what they then require."""
    calls = [
        raw | {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}
        for raw, (id_, name, arguments) in zip(
            message["tool_calls"], calls_in(message), strict=True
        )
    ]
    given = {name: value for name, value in message.items() if value}
    return {"role": "assistant", "content": "", **given, "tool_calls": calls}


def message_text(content: object) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""
