"""Read replies in OpenAI's format, from a server or from a log."""

import json
from typing import Any

from dre.llm.calls import CallFailed, Completion, ToolCall, refuse_empty
from dre.llm.candidates import Step, candidates_after
from dre.llm.endings import ending
from dre.text.reasoning import reply_text


def read_chat_completion(
    reply: dict[str, Any], choice_index: int = 0, scored_after: str = "", *, is_logged: bool = False
) -> Completion:
    """Read one choice.

    Args:
        reply: A chat completion, or a text completion.
        choice_index: Which choice.
        scored_after: The text after which the candidate tokens are wanted.
        is_logged: A log may have no finish reason. From a server, null marks an aborted reply.

    Raises:
        CallFailed: The reply is malformed, refused, empty or a fragment.
    """
    try:
        choice, usage = reply["choices"][choice_index], reply.get("usage") or {}
        reason = choice.get("finish_reason", "stop")
        finish = ending(reason or "stop" if is_logged else reason)
        message = (choice["message"] or {}) if "message" in choice else {"content": choice["text"]}
        if message.get("refusal"):
            raise CallFailed(f"the model refused: {message['refusal']}")
        calls = calls_in(message)
        completion = Completion(
            reply_text(message),
            finish,
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
            candidates_after(scored_after, _steps(choice)),
            calls,
            json.dumps(replayed(message)) if calls else "",
        )
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise CallFailed("the reply held no message") from None
    return refuse_empty(completion)


def is_from_ollama(reply: dict[str, Any]) -> bool:
    return reply.get("system_fingerprint") == "fp_ollama"


def _steps(choice: dict[str, Any]) -> list[Step]:
    steps = []
    for step in (choice.get("logprobs") or {}).get("content") or []:
        token, listed = step.get("token", ""), step.get("top_logprobs") or []
        # A sampled token may be outside the top few. Alone, it says nothing of the others.
        if listed and all(each["token"] != token for each in listed):
            listed = [*listed, step]
        known = (each for each in listed if each.get("logprob") is not None)
        steps.append(Step(token, [(each["token"], each["logprob"]) for each in known]))
    return steps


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
