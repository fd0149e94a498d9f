"""What particular servers refuse, and how they say so."""

from contextlib import suppress

import pytest

from dre.llm import CallFailed, ModelUnusable, Request, Sampling
from tests.dre.llm.calling import HELLO, chat, error, in_session
from tests.fake_server import completion

FULL = 500, error("Context size has been exceeded.", code=500, type="server_error")
LOADING = 503, error("Loading model", code=503, type="unavailable_error")
FLAGGED = 403, error("It requires moderation", metadata={"flagged_input": "seed, api key invalid"})


def samples(count):
    return [Request(HELLO.messages, sample=n) for n in range(count)]


def outcomes(server, count):
    async def work(session):
        texts = []
        for request in samples(count):
            texts.append(None)
            with suppress(CallFailed):
                texts[-1] = (await session.model(server.model).chat(request)).text
        return texts

    return in_session(work)


@pytest.mark.parametrize(
    "message",
    [
        "Input length (9000 tokens) exceeds the maximum allowed length (4090 tokens).",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
        "request (9000 tokens) exceeds the available context size (4096 tokens)",
    ],
)
def test_each_servers_words_for_a_long_prompt(server, message):
    server.script = lambda body: (400, [error(message)])
    with pytest.raises(CallFailed, match="too long for fake"):
        chat(server.model)


def test_a_full_context_is_met_with_fewer_calls_at_once(server):
    server.latency, server.script = 0.02, lambda body: FULL if server.busy > 2 else "fine"
    assert [reply.text for reply in chat(server.model, *samples(16))] == ["fine"] * 16
    assert len(server.bodies) < 60


def test_a_context_that_stays_full_fails_the_call_but_is_no_long_table(server):
    server.script = lambda body: FULL
    with pytest.raises(CallFailed, match=r"^the server's context is full"):
        chat(server.model, retries=2)
    assert len(server.bodies) == 4  # once with no limit, then alone


def test_a_loading_server_is_waited_for_until_the_timeout(server):
    server.script = lambda body: LOADING if len(server.bodies) < 6 else "fine"
    assert chat(server.model)[0].text == "fine"
    server.script = lambda body: LOADING
    with pytest.raises(ModelUnusable, match="still loading"):
        chat(server.model, no_cache=True, timeout=1)


def test_moderated_inputs_fail_alone(server):
    server.script = lambda body: FLAGGED if len(server.bodies) <= 6 else "fine"
    assert outcomes(server, 7) == [None] * 6 + ["fine"]
    assert "seed" in server.bodies[-1]


def test_a_403_stops_the_run_only_while_nothing_has_worked(server):
    denied = 403, error("Permission denied")
    server.script = lambda body: denied
    with pytest.raises(ModelUnusable, match="key was refused"):
        chat(server.model)
    server.script = lambda body: denied if len(server.bodies) == 3 else "fine"
    assert outcomes(server, 3) == ["fine", None, "fine"]


def test_log_probabilities_that_are_forbidden_are_done_without(server):
    refusal = 403, error("You are not allowed to request logprobs from this model")
    server.script = lambda body: refusal if "logprobs" in body else "clean"
    assert chat(server.model, Request(HELLO.messages, top_logprobs=5))[0].text == "clean"


@pytest.mark.parametrize(
    "reply",
    [
        error("Rate limited", code=429),
        {"choices": [{"message": {"content": "Fin"}, **error("Provider died", code=502)}]},
    ],
)
def test_an_error_inside_a_200_is_retried(server, reply):
    server.script = lambda body: reply if len(server.bodies) % 2 else "fine"
    assert chat(server.model, retries=1)[0].text == "fine"
    with pytest.raises(CallFailed, match=r"HTTP (429|502)"):
        chat(server.model, no_cache=True)


def test_a_reply_that_speaks_of_errors_is_none(server):
    server.script = lambda body: completion('{"error": "Loading model"}') | {"error": None}
    assert chat(server.model)[0].finish == "stop"


def test_sglang_gets_its_own_way_to_say_no_top_k(server):
    refusal = 400, error("top_k must be -1 (disable) or at least 1, got 0.")
    server.script = lambda body: refusal if body["top_k"] == 0 else "fine"
    assert chat(server.model + "?top_k=0")[0].text == "fine"
    assert server.bodies[-1]["top_k"] == -1


@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        ([], ["chat_template_kwargs", "reasoning_effort"]),
        (["reasoning_effort"], ["chat_template_kwargs"]),
        (["chat_template_kwargs"], ["reasoning_effort"]),
    ],
)
def test_thinking_is_turned_off_in_whichever_way_the_server_takes(server, refused, kept):
    server.script = lambda body: (400, error(f"bad {refused}")) if body.keys() & refused else "7"
    chat(server.model + "?thinking=false")
    fields = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
    assert {name: server.bodies[-1].get(name) for name in fields} == {
        name: value if name in kept else None for name, value in fields.items()
    }


@pytest.mark.parametrize("option", ["thinking=false", "reasoning_effort=high"])
def test_a_reasoning_option_is_never_dropped_in_silence(server, option):
    def script(body):
        found = body.keys() & {"chat_template_kwargs", "reasoning_effort"}
        return (400, error(f"unknown field {min(found)}")) if found else "7"

    server.script = script
    with pytest.raises(ModelUnusable, match="a parameter was refused"):
        chat(f"{server.model}?{option}")


def test_a_top_k_that_ollama_ignores_is_reported_once(server, caplog):
    server.script = lambda body: completion("7") | {"system_fingerprint": "fp_ollama"}
    chat(server.model)
    chat(server.model + "?top_k=5", *samples(3))
    assert caplog.text.count("ignores top_k") == 1


def test_our_own_temperature_is_dropped_if_refused_but_not_the_users(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    refusal = 400, error("Unsupported value: 'temperature' does not support 0")
    server.script = lambda body: refusal if "temperature" in body else "7"
    chat("openai:m", Request(HELLO.messages, defaults=Sampling(temperature=0, max_tokens=1)))
    assert server.bodies[-1].keys() == {"model", "messages"}
    with pytest.raises(ModelUnusable, match="a parameter was refused"):
        chat("openai:m?temperature=0")
