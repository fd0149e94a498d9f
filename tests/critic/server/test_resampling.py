import openai
import pytest

from tests.fake_server import Events, completion, text_events
from tests.fake_upstream import Said
from tests.proxy_clients import RIGHT, WAYS, WRONG, ask, chat


@pytest.fixture
def url(server, serve):
    """A proxy to a server that renders its own prompts, as llama-server does."""
    server.routes["/apply-template"] = lambda body: {"prompt": body["messages"][-1]["content"]}
    server.routes["/tokenize"] = lambda body: (
        {"tokens": body["content"].split()} if "content" in body else (404, {})
    )
    return serve(upstream=server.url, mode="resample")


def answering(server, *replies):
    waiting = list(replies)

    def script(body):
        text, finish = waiting.pop(0) if waiting[1:] else waiting[0]
        if isinstance(text, int):
            return text, {"error": {"message": finish}}
        return text_events(text, finish=finish) if "prompt" in body else completion(text, finish)

    server.script = script


def test_text_is_continued_from_the_accepted_segments(server, url):
    def script(body):
        if body["prompt"].endswith("look."):
            return text_events(f" Wait, {RIGHT}")
        return text_events("Let me look. ", f"Wait, {WRONG}")

    server.script = script
    for way in ("chat", "chat stream"):
        answer = ask(url, way, frequency_penalty=0, n=1)
        assert (answer.text, answer.dre["status"]) == (f"Let me look. Wait, {RIGHT}", "clean")
        assert [attempt["status"] for attempt in answer.dre["attempts"]] == [
            "clean",
            "dre",
            "clean",
        ]


@pytest.mark.parametrize(
    "field",
    [
        {"stop": ["END"]},
        {"include_reasoning": False},
        {"add_generation_prompt": False},
        {"top_k": 1},
        {"top_p": 0},
    ],
)
def test_what_raw_text_cannot_honour_goes_through_the_chat(server, url, field):
    answering(server, (WRONG, "stop"), (RIGHT, "stop"))
    assert ask(url, **field).text == RIGHT
    assert all("messages" in body for body in server.bodies)
    assert server.bodies[0].items() >= field.items()


@pytest.mark.parametrize("name", ["reasoning", "reasoning_content", None])
def test_reasoning_goes_where_the_upstreams_chat_puts_it(server, url, name):
    thought = "<think>Let me look. Wait, Tern has 7 wins.</think>"

    def script(body):
        if "prompt" in body:
            return text_events(thought, "Answer: 7")
        return completion("", "length", **{name: "Let me"}) if name else completion("<think>Let me")

    server.script = script
    message = chat(url).choices[0].message
    deltas = [chunk.choices[0].delta for chunk in chat(url, stream=True)]
    assert "".join(delta.content or "" for delta in deltas) == message.content
    assert message.content == ("Answer: 7" if name else f"{thought}Answer: 7")
    if name:
        assert getattr(message, name) == "Let me look. Wait, Tern has 7 wins."
        assert "".join(getattr(delta, name, "") for delta in deltas) == getattr(message, name)
    assert sum("messages" in body for body in server.bodies) == 1  # it is asked once


@pytest.mark.parametrize("whole", [{}, {"stop": ["END"]}])
def test_a_poor_retry_never_replaces_an_answer(server, url, whole):
    answering(server, (WRONG, "stop"), ("", "stop"), ("Let me", "length"), (RIGHT, "stop"))
    assert ask(url, temperature=0, **whole).text == RIGHT
    assert [body["temperature"] for body in server.bodies] == [0, 0.6, 0.6, 0.6]
    for failure in ((400, "no"), ("Tern has", "abort"), ("<think>Tern has", "stop")):
        answering(server, (WRONG, "stop"), failure)
        answer = ask(url, "chat stream", **whole)
        assert (answer.text, answer.dre["status"]) == (WRONG, "dre")
    answering(server, (429, "slow down"))
    with pytest.raises(openai.RateLimitError, match="slow down"):
        ask(url, "chat stream", **whole)


def test_a_retry_that_runs_out_of_tokens_gives_way_to_the_finished_answer(server, url):
    answering(server, (WRONG, "stop"), ("Let me think. Wait, I am not", "length"))
    assert ask(url).text == WRONG


def test_raw_completions_carry_the_clients_key_and_trace(server, url):
    answering(server, (WRONG, "stop"), (RIGHT, "stop"))
    chat(url, extra_headers={"traceparent": "00-ab-cd-01", "x-request-id": "r"})
    sent = [(h["authorization"], h["traceparent"], h["x-request-id"]) for h in server.headers]
    assert sent == [("Bearer client-key", "00-ab-cd-01", name) for name in ("r", "r-1")]
    assert all("prompt" in body for body in server.bodies)


def test_long_reasoning_is_not_cut_off(server, url):
    answering(server, (text := "Wait, fine. " * 250 + RIGHT, "stop"))
    assert ask(url).text == text


def test_a_template_error_falls_back_to_whole_responses(server, url):
    render = server.routes["/apply-template"]
    server.routes["/apply-template"] = lambda body: (
        (500, {}) if "Tern" in str(body) else render(body)
    )
    answering(server, (WRONG, "stop"), (RIGHT, "stop"))
    assert ask(url).text == RIGHT
    assert all("messages" in body for body in server.bodies)


def test_an_upstream_that_was_down_at_first_is_continued_once_it_is_up(server, url):
    routes, down = server.routes, lambda body: (503, {"error": {"message": "loading"}})
    server.script = down
    server.routes = dict.fromkeys([*routes, "/v1/models", "/v1/chat/completions"], down)
    with pytest.raises(openai.InternalServerError, match="loading"):
        ask(url)
    server.routes = routes
    answering(server, (RIGHT, "stop"))
    assert (ask(url).text, "prompt" in server.bodies[-1]) == (RIGHT, True)


def test_whole_responses_through_each_client(upstream, proxy):
    url = proxy(mode="resample")
    for way in WAYS:
        upstream.says(WRONG, Said("Tern has", "abort"), RIGHT)
        answer = ask(url, way)
        assert (answer.text, answer.dre["status"], answer.output_tokens) == (RIGHT, "clean", 15)


@pytest.mark.parametrize("mode", ["check", "resample", "off"])
def test_upstream_work_is_cancelled_when_the_client_leaves(server, url, mode):
    piece = {"choices": [{"text": "Fine. Wait, ", "delta": {"content": "word "}}]}
    server.script = lambda body: Events([piece, 0.02] * 3000)
    with chat(url, stream=True, extra_body={"dre": {"mode": mode}}) as stream:
        next(stream)
    assert server.abandoned.wait(3)
