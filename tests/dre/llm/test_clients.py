import asyncio
import socket
import time
from contextlib import suppress

import pytest

from dre import InputError
from dre.llm import CallFailed, CallOptions, Message, ModelUnusable, Request, Sampling, Session
from tests.dre.llm.calling import HELLO, chat, error
from tests.fake_server import CUT, completion


def test_open_models_are_sampled_with_a_new_seed_for_each_sample_and_attempt(server):
    draws = [Request(HELLO.messages, sample=s, attempt=a) for s in (0, 1) for a in (0, 1)]
    chat(server.model, *draws)
    assert len({body.pop("seed") for body in server.bodies}) == 4
    sampling = {"temperature": 0.6, "top_p": 0.95, "top_k": 20}
    assert server.bodies[0] == {"model": "fake", "messages": HELLO.chat(), **sampling}


def test_hosted_models_get_only_what_the_user_set(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    chat("openai:hosted?max_tokens=9")
    assert server.bodies == [
        {"model": "hosted", "messages": HELLO.chat(), "max_completion_tokens": 9}
    ]


def test_concurrency_is_bounded(server):
    server.latency = 0.05
    chat(server.model, *(Request(HELLO.messages, sample=n) for n in range(20)), concurrency=3)
    assert 1 < server.most_busy <= 3


@pytest.mark.parametrize("fault", [(429, error("slow down")), (500, error("oops")), CUT])
def test_a_transient_failure_is_retried(server, fault):
    server.script = lambda body: fault if len(server.bodies) == 1 else "fine"
    assert chat(server.model, retries=1)[0].text == "fine"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda body: (429, error("slow down")), "HTTP 429"),
        (lambda body: (500, error("oops")), "HTTP 500"),
        (lambda body: time.sleep(1), "timed out"),
        (lambda body: CUT, "connection was cut"),
        (lambda body: "", "reply was empty"),
        (lambda body: {"choices": []}, "held no message"),
        (lambda body: b"{torn", "not valid JSON"),
        (lambda body: completion(None, refusal="I cannot"), "refused: I cannot"),
        (lambda body: (400, error("maximum context length is 9 tokens")), "too long for fake"),
    ],
)
def test_a_lasting_failure_fails_one_call_and_is_not_cached(server, script, cause):
    server.script = script
    with pytest.raises(CallFailed, match=cause):
        chat(server.model, timeout=0.5)
    server.script = lambda body: "fine"
    assert chat(server.model)[0].text == "fine"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, error("bad key")), "the key was refused"),
        ((404, error("The model `fake` does not exist")), "no such model"),
        ((429, error("insufficient_quota")), "no credit"),
        ((400, error("max_tokens is too large")), "a parameter was refused"),
    ],
)
def test_a_wrong_setting_stops_the_run(server, reply, cause):
    server.script = lambda body: reply
    with pytest.raises(ModelUnusable, match=cause):
        chat(server.model + "?max_tokens=5")


@pytest.mark.parametrize(("status", "cause"), [(400, "refuses every request"), (503, "stays down")])
def test_a_server_that_fails_every_call_stops_the_run(server, status, cause):
    server.script = lambda body: (status, [error("no chat template")])

    async def run():
        async with Session(CallOptions(retries=0)) as session:
            for _ in range(40):
                with suppress(CallFailed):
                    await session.model(server.model).chat(HELLO)

    with pytest.raises(ModelUnusable, match=f"{cause}.*no chat template"):
        asyncio.run(run())


def test_a_token_limit_past_the_context_and_a_system_turn_are_worked_round(server):
    def script(body):
        if "max_tokens" in body:
            return 400, error("'max_tokens' is too large: the maximum context length is 4096")
        return (400, error("System role not supported")) if body["messages"][1:] else "fine"

    server.script = script
    request = Request((Message("system", "Rules"), *HELLO.messages), Sampling(max_tokens=8192))
    assert chat(server.model, request)[0].text == "fine"
    assert server.bodies[-1]["messages"] == [{"role": "user", "content": "Rules\n\nHello"}]


def test_a_wrong_url_stops_the_run():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelUnusable, match="cannot connect"):
            chat(f"openai:m@http://127.0.0.1:{unheard.getsockname()[1]}")


def test_a_server_without_our_additions_is_asked_again_without_them(server):
    def script(body):
        extra = next((name for name in ("top_k", "response_format") if name in body), None)
        return (400, error(f"unknown field {extra}")) if extra else "fine"

    server.script = script
    assert chat(server.model, Request(HELLO.messages, schema={"type": "object"}))[0].text == "fine"


@pytest.mark.parametrize(
    ("string", "message"),
    [
        ("gpt", "is not a model"),
        ("openai:m@localhost:8000", "is not a URL"),
        ("openai:m@localhost/v1", "is not a URL"),
        ("openai:m@http://me:secret@127.0.0.1/v1", "must not hold a password"),
        ("hf:m?temprature=1", "option 'temprature': there is no such setting"),
        ("openai:m", "set the environment variable OPENAI_API_KEY"),
    ],
)
def test_bad_strings(string, message):
    with pytest.raises(InputError, match=message) as refusal:
        chat(string)
    assert "secret" not in str(refusal.value)


def test_a_server_that_wants_max_completion_tokens_gets_it(server):
    refusal = 400, error("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    server.script = lambda body: refusal if "max_tokens" in body else "7"
    assert chat(f"{server.model}?max_tokens=9")[0].text == "7"
    assert server.bodies[-1]["max_completion_tokens"] == 9
