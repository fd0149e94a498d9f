"""Ask the proxy one thing through each official client, and get the answer in one shape."""

import json
from functools import cache
from typing import NamedTuple

import anthropic
import httpx2
import openai

from dre.tables import Table, render_table
from tests.support import CREWS

PROMPT = render_table(Table(**CREWS)) + "\nHow many wins has Tern?"
MESSAGES = [{"role": "user", "content": PROMPT}]
WRONG, RIGHT = "Tern has 9 wins. Answer: 9", "Tern has 7 wins. Answer: 7"
WAYS = [f"{api}{how}" for api in ("chat", "responses", "messages") for how in ("", " stream")]
API_ERRORS = (openai.APIError, anthropic.APIError)
ROWS = json.dumps([{"crew": "Tern", "wins": 7}, {"crew": "Heron", "wins": 16}])
QUESTION = {"role": "user", "content": "How many wins has Tern?"}
CALL = {"name": "crews", "arguments": "{}"}
WITH_A_TOOL_RESULT = {
    "chat": [
        QUESTION,
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": CALL}]},
        {"role": "tool", "tool_call_id": "c", "content": ROWS},
    ],
    "responses": [
        QUESTION,
        {"type": "function_call", "call_id": "c", **CALL},
        {"type": "function_call_output", "call_id": "c", "output": ROWS},
    ],
    "messages": [
        QUESTION,
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "crews", "input": {}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": ROWS}]},
    ],
}

http = cache(lambda: httpx2.Client(timeout=60))  # making one takes longer than most tests


class Answer(NamedTuple):
    text: str
    dre: dict | None
    output_tokens: int | None
    headers: httpx2.Headers | None = None


def openai_client(url, key="client-key"):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=http())


def anthropic_client(url, key="client-key"):
    return anthropic.Anthropic(base_url=url, api_key=key, max_retries=0, http_client=http())


def chat(url, **fields):
    request = {"model": "m", "messages": MESSAGES, **fields}
    return openai_client(url).chat.completions.create(**request)


def post(url, **fields):
    request = {"model": "m", "messages": MESSAGES, **fields}
    return http().post(f"{url}/v1/chat/completions", json=request)


def ask(url, way="chat", messages=MESSAGES, **extra):
    """A stream is read by the SDK's own helper, and its deltas must add up to its final text."""
    api, _, is_streamed = way.partition(" ")
    request = {"model": "m", "extra_body": extra}
    return {"chat": _chat, "responses": _responses, "messages": _messages}[api](
        url, request, messages, is_streamed
    )


def _chat(url, request, messages, is_streamed):
    completions = openai_client(url).chat.completions
    if is_streamed:
        options = {"include_usage": True}
        with completions.stream(**request, messages=messages, stream_options=options) as stream:
            reply = stream.get_final_completion()
        report, headers = getattr(reply.choices[0].message, "dre", None), None
    else:
        raw = completions.with_raw_response.create(**request, messages=messages)
        reply, headers = raw.parse(), raw.headers
        report = getattr(reply, "dre", None)
    tokens = reply.usage and reply.usage.completion_tokens
    return Answer(reply.choices[0].message.content, report, tokens, headers)


def _responses(url, request, messages, is_streamed):
    responses, headers = openai_client(url).responses, None
    if is_streamed:
        with responses.stream(**request, input=messages) as stream:
            events = list(stream)
            reply = events[-1].response
            if reply.status == "completed":
                reply = stream.get_final_response()
        assert (
            "".join(e.delta for e in events if e.type.endswith("text.delta")) == reply.output_text
        )
        assert [event.sequence_number for event in events] == list(range(len(events)))
    else:
        raw = responses.with_raw_response.create(**request, input=messages)
        reply, headers = raw.parse(), raw.headers
    return Answer(
        reply.output_text, getattr(reply, "dre", None), reply.usage.output_tokens, headers
    )


def _messages(url, request, messages, is_streamed):
    client, request = anthropic_client(url), request | {"max_tokens": 99, "messages": messages}
    if is_streamed:
        with client.messages.stream(**request) as stream:
            ending = next(event for event in list(stream) if event.type == "message_delta")
            reply = stream.get_final_message()
        report, headers = getattr(ending, "dre", None), None
    else:
        raw = client.messages.with_raw_response.create(**request)
        reply, headers = raw.parse(), raw.headers
        report = getattr(reply, "dre", None)
    text = "".join(block.text for block in reply.content if block.type == "text")
    return Answer(text, report, reply.usage.output_tokens, headers)
