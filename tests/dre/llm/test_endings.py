import pytest

from dre.llm import CallFailed, Completion
from dre.llm.openai_replies import read_chat_completion
from tests.dre.llm.calling import chat
from tests.fake_server import completion
from tests.support import dre, read_jsonl, record, write_jsonl

BAD_ENDINGS = [
    *("abort", "repetition", "error", "insufficient_system_resource"),
    *("content_filter", "content_filter: RECITATION", "MALFORMED_FUNCTION_CALL", "new", None),
]


@pytest.mark.parametrize("reason", BAD_ENDINGS)
def test_a_fragment_fails_the_call_and_is_not_cached(server, reason):
    server.script = lambda body: completion("Final Answer: 1", reason)
    with pytest.raises(CallFailed, match=str(reason or "none")):
        chat(server.model)
    server.script = lambda body: "Final Answer: 12"
    assert chat(server.model)[0].text == "Final Answer: 12"


@pytest.mark.parametrize(
    ("reason", "finish"),
    [("STOP", "stop"), ("eos", "stop"), ("eos_token", "stop"), ("model_length", "length")],
)
def test_other_servers_words_for_good_endings(reason, finish):
    assert read_chat_completion(completion("7", reason)).finish == finish


def test_a_log_may_lack_the_reason_but_not_hide_a_fragment():
    assert read_chat_completion(completion("7", None), is_logged=True).finish == "stop"
    with pytest.raises(CallFailed, match="broke off"):
        read_chat_completion(completion("7", "abort"), is_logged=True)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", completion("", "length")),
        ("openai", completion(None, "length")),
        (
            "anthropic",
            {
                "content": [{"type": "thinking", "thinking": "", "signature": "s"}],
                "stop_reason": "max_tokens",
                "usage": {"input_tokens": 11, "output_tokens": 5},
            },
        ),
    ],
)
def test_an_empty_reply_at_the_token_limit_is_cut_off_cached_and_counted(
    server, tmp_path, provider, reply
):
    server.script, model = lambda body: reply, f"{provider}:m@{server.url}"
    source = write_jsonl(tmp_path / "q.jsonl", [record(question="Who?")])
    done = dre("generate", source, "-o", tmp_path / "r.jsonl", "--model", model)
    (response,) = read_jsonl(tmp_path / "r.jsonl")[0]["responses"]
    assert (response["cut_off"], response.get("failure")) == (True, None)
    assert "11 tokens in, 5 out" in done.stderr
    assert chat(model) == chat(model) == [Completion("", "length", 11, 5)]
    assert len(server.bodies) == 2


@pytest.mark.parametrize(
    "message",
    [
        {"content": "7", "reasoning": "Hm."},
        {"content": "7", "reasoning_content": "Hm."},
        {"content": "7", "reasoning_details": [{"type": "reasoning.text", "text": "Hm."}]},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
                {"type": "text", "text": "7"},
            ]
        },
    ],
)
def test_reasoning_is_kept_in_the_text(server, message):
    server.script = lambda body: completion(**message)
    assert chat(server.model)[0].text == "<think>\nHm.\n</think>\n\n7"


def test_reasoning_that_was_cut_off_stays_unclosed(server):
    server.script = lambda body: completion(None, "length", reasoning="Let me")
    (reply,) = chat(server.model)
    assert (reply.text, reply.finish) == ("<think>\nLet me", "length")
