"""Why a reply ended. Only a known good ending is one: any other leaves a fragment."""

from typing import Literal

from dre.llm.calls import CallFailed

_FINISHED = {"stop", "stop_sequence", "end_turn", "eos", "eos_token"}
_CALLED_A_TOOL = {"tool_calls", "tool_call", "tool_use", "function_call"}
_AT_THE_LIMIT = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_REFUSALS = ("content_filter", "refusal", "safety", "recitation")


def ending(reason: object) -> Literal["stop", "length"]:
    """Read a `finish_reason` or a `stop_reason`.

    Raises:
        CallFailed: The server gave up, filtered the reply, or gave a reason that we do not know.
    """
    word = str(reason).lower()
    if word in _FINISHED | _CALLED_A_TOOL:
        return "stop"
    if word in _AT_THE_LIMIT:
        return "length"
    cause = "the model refused" if word.startswith(_REFUSALS) else "the reply broke off"
    raise CallFailed(f"{cause} (finish reason: {str(reason or 'none')[:60]!r})")
