"""What every log format is read into, and the replies of the chat APIs."""

from dataclasses import dataclass, field
from typing import Any

from dre.importing.credentials import redact, without_credentials
from dre.importing.messages import mapping, read_messages
from dre.llm import CallFailed
from dre.llm.openai_replies import read_chat_completion
from dre.records import Response, Tokens
from dre.text.reasoning import open_tag, with_reasoning

_TOKEN_LIMIT = ("length", "max_tokens", "model_length", "MAX_TOKENS")


@dataclass
class Logged:
    """One conversation or call of a log."""

    messages: list[Any]
    # The replies to `messages`. If None, the assistant's turns among them are the responses.
    responses: list[Response] | None
    fields: dict[str, Any]  # `id`, `model`, `gold` and the log's own
    tables: Any = None  # as in a record, to use if the messages hold none
    targets: list[str] = field(default_factory=list)  # any one of them is a right answer
    is_cut_off: bool = False  # the last of the assistant's turns
    prefers_tables: bool = False  # use `tables` even if the messages hold some


def own_tables(fields: dict[str, Any]) -> Any:
    """What a line has in `table` or `tables`, in the shape of `tables`; or None."""
    return fields.get("tables") if fields.get("table") is None else [fields["table"]]


def failure(cause: object) -> list[Response]:
    return [Response(text="", failure=without_credentials(str(cause)))]


def as_messages(prompt: Any) -> list[Any]:
    if isinstance(prompt, str):
        return [{"role": "user", "content": prompt}]
    return list(prompt) if isinstance(prompt, list) else []


def is_token_limit(reason: object) -> bool:
    return reason in _TOKEN_LIMIT


def read_replies(reply: Any, prompt: Any = None) -> list[Response]:
    """The responses in a logged reply. One that only calls tools gives none.

    Reasoning that a raw `prompt` left open is opened again, so that a cut one is seen to be.
    """
    responses = _responses(reply)
    if isinstance(prompt, str) and (tag := open_tag(prompt)):
        for response in responses:
            if not response.failure and not response.text.lstrip().startswith(tag):
                response.text = f"{tag}\n{response.text}"
    return responses


def _responses(reply: Any) -> list[Response]:
    if isinstance(reply, list):
        if any(mapping(part).get("type") and "role" not in part for part in reply):
            return _responses({"content": reply})  # the parts of one message
        return [response for each in reply for response in _responses(each)]
    if not isinstance(reply, dict):
        return [Response(text=redact(str(reply)))]
    if error := reply.get("error"):
        return failure(mapping(error).get("message", error))
    if isinstance(reply.get("choices"), list) and reply["choices"]:
        return [each for at in range(len(reply["choices"])) for each in _choice(reply, at)]
    if isinstance(reply.get("candidates"), list):  # Gemini
        return [
            response
            for each in map(mapping, reply["candidates"])
            for response in _turn([each.get("content")], is_token_limit(each.get("finishReason")))
        ]
    if isinstance(reply.get("output"), list):  # the Responses API
        return _turn(reply["output"], reply.get("status") == "incomplete", reply.get("usage"))
    message = mapping(reply.get("message")) or reply
    if "content" not in message:
        return failure("the reply held no message")
    is_cut_off = is_token_limit(reply.get("stop_reason") or reply.get("done_reason"))
    return _turn([message | {"role": "assistant"}], is_cut_off, reply.get("usage"))


def _choice(reply: dict[str, Any], index: int) -> list[Response]:
    try:
        completion = read_chat_completion(reply, index, is_logged=True)
    except CallFailed as error:
        return failure(error)
    if completion.calls:
        return _turn([reply["choices"][index]["message"] | {"role": "assistant"}], False)
    usage = {
        "input_tokens": completion.prompt_tokens,
        "output_tokens": completion.completion_tokens,
    }
    return [_response(redact(completion.text), completion.finish == "length", usage)]


def _turn(items: list[Any], is_cut_off: bool, usage: Any = None) -> list[Response]:
    """One response from the items of one reply."""
    # Reasoning that was cut off has no message after it to carry it.
    said = read_messages([*items, {"role": "assistant", "content": ""}])
    said = [message for message in said if message.role == "assistant"]
    reasoning = "\n".join(filter(None, (message.reasoning for message in said)))
    text = "\n\n".join(filter(None, (message.text for message in said)))
    if not text.strip() and any(message.calls_tools for message in said):
        return [_response(f"<think>\n{reasoning}\n</think>", False, usage)] if reasoning else []
    return [_response(with_reasoning(reasoning, text), is_cut_off, usage)]


def _response(text: str, is_cut_off: bool, usage: Any) -> Response:
    response = Response(text=text)
    counts = [mapping(usage).get(name) for name in ("input_tokens", "output_tokens")]
    if all(isinstance(count, int) for count in counts) and any(counts):
        response.tokens = Tokens(prompt=counts[0] or 0, completion=counts[1] or 0)
    if is_cut_off:
        response.cut_off = True
    return response
