import json

import anthropic
import pytest

from dre.llm import CallFailed, Message, ModelUnusable, Request, Sampling
from tests.dre.llm.calling import HELLO, chat, error
from tests.fake_server import Events


def block(index, start, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def text(index, *pieces):
    deltas = ({"type": "text_delta", "text": piece} for piece in pieces)
    return block(index, {"type": "text", "text": ""}, *deltas)


def stream(*events, stop="end_turn"):
    usage = {"input_tokens": 2, "cache_read_input_tokens": 30, "output_tokens": 1}
    start = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 4}}
    opening = [{"type": "message_start", "message": start}, {"type": "ping"}]
    return Events([*opening, *events, end, {"type": "message_stop"}])


@pytest.fixture
def claude(server):
    server.script = lambda body: stream(*text(0, "7"))
    return f"anthropic:claude@{server.url}"


def test_it_gets_cache_markers_and_no_sampling_of_ours(server, claude):
    messages = (Message("system", "Rules"), Message("user", "table|rest", 6))
    ours = Sampling(temperature=0, max_tokens=1)
    chat(claude + "?reasoning_effort=low", Request(messages, schema={"a": 1}, defaults=ours))
    (body,) = server.bodies
    assert set(body) == {"model", "max_tokens", "system", "messages", "output_config", "stream"}
    assert (body["max_tokens"], body["stream"]) == (32000, True)
    assert body["output_config"]["effort"] == "low"
    assert body["messages"][0]["content"] == [
        {"type": "text", "text": "table|", "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": "rest"},
    ]


def test_a_stream_adds_up_to_what_the_official_client_makes_of_it(server, claude):
    thought = [{"type": "thinking_delta", "thinking": piece} for piece in ("H", "m.")]
    thought.append({"type": "signature_delta", "signature": "sig"})
    arguments = [{"type": "input_json_delta", "partial_json": each} for each in ('{"a"', ": 1}")]
    server.script = lambda body: stream(
        *block(0, {"type": "thinking", "thinking": "", "signature": ""}, *thought),
        *text(1, "Line\u2028", "two"),
        *block(2, {"type": "tool_use", "id": "c", "name": "look", "input": {}}, *arguments),
        stop="tool_use",
    )
    (reply,) = chat(claude)
    assert reply.text == "<think>\nHm.\n</think>\n\nLine\u2028two"
    assert (reply.calls, reply.prompt_tokens, reply.completion_tokens) == (
        (("c", "look", '{"a": 1}'),),
        32,
        4,
    )
    with (
        anthropic.Anthropic(api_key="k", base_url=server.url) as client,
        client.messages.stream(model="m", max_tokens=9, messages=HELLO.chat()) as official,
    ):
        blocks = official.get_final_message().content
    expected = [each.model_dump(exclude_none=True) for each in blocks]
    assert json.loads(reply.original)["content"] == expected


def test_an_overload_in_mid_stream_is_retried(server, claude):
    overload = {"type": "error", **error("Overloaded", type="overloaded_error")}
    broken = Events([*stream(*text(0, "Fin"))[:4], overload])
    server.script = lambda body: broken if len(server.bodies) % 2 else stream(*text(0, "7"))
    assert chat(claude, retries=1)[0].text == "7"
    with pytest.raises(CallFailed, match=r"HTTP 529.*Overloaded"):
        chat(claude, no_cache=True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (stream(*text(0, "Fin"), stop="refusal"), "refused"),
        (stream(*text(0, "Fin"), stop="pause_turn"), "broke off"),
        (stream(*text(0, "{"), stop="schema_enforcement_failed"), "schema"),
        (Events(stream(*text(0, "Fin"))[:-2]), "broke off"),
        (stream(), "empty"),
        ({"content": [None]}, "held no message"),
    ],
)
def test_unusable_replies_are_named(server, claude, reply, cause):
    server.script = lambda body: reply
    with pytest.raises(CallFailed, match=cause):
        chat(claude)


def test_an_older_model_is_asked_within_its_limits(server, claude):
    def script(body):
        if body["max_tokens"] > 8192:
            return 400, error(f"max_tokens: {body['max_tokens']} > 8192, which is the maximum")
        refusal = 400, error("This model does not support output format")
        return refusal if "output_config" in body else stream(*text(0, "7"))

    server.script = script
    assert chat(claude, Request(HELLO.messages, schema={"a": 1}))[0].text == "7"
    with pytest.raises(ModelUnusable, match="a parameter was refused"):
        chat(claude + "?max_tokens=9000")
