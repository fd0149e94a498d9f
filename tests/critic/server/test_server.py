import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest

from dre.tables import Table, render_table
from tests.fake_server import Events, completion, text_events
from tests.support import CREWS, dre_server

MESSAGES = [{"role": "user", "content": render_table(Table(**CREWS)) + "\nHow many wins has Tern?"}]
WRONG, RIGHT = "Tern has 9 wins. Answer: 9", "Tern has 7 wins. Answer: 7"


def client(url, key="client-key"):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)


def ask(url, **fields):
    return client(url).chat.completions.create(**{"model": "m", "messages": MESSAGES, **fields})


def streamed(url, **fields):
    chunks = list(ask(url, stream=True, **fields))
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    return text, getattr(chunks[-1], "dre", None)


def chat_events(*pieces):
    deltas = [
        p if isinstance(p, float) else {"choices": [{"index": 0, "delta": {"content": p}}]}
        for p in pieces
    ]
    return Events([*deltas, {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}])


def test_check_vote_health_and_metrics(tmp_path):
    with dre_server(tmp_path, "--api-key", "sesame", "--max-request-mb", 0.01) as url:
        http = httpx2.Client(base_url=url, headers={"Authorization": "Bearer sesame"})
        checked = http.post("/v1/check", json={"table": CREWS, "response": WRONG}).json()
        assert checked["segments"][0]["findings"][0]["cells"] == [[4, 3]]
        for is_lazy in (False, True):
            body = {"table": CREWS, "responses": [WRONG, WRONG, RIGHT], "lazy": is_lazy}
            assert http.post("/v1/vote", json=body).json()["vote"]["answer"] == ["7"]

        for content, status, message in [
            (b"{", 400, "not valid JSON"),
            (b'{"response": "x"}', 400, "field 'table'"),
            (b" " * 20_000, 413, "the request is over"),
            (iter([b" " * 9000] * 2), 413, "the request is over"),
        ]:
            refusal = http.post("/v1/check", content=content)
            assert (refusal.status_code, message in refusal.json()["error"]["message"]) == (
                status,
                True,
            )
        assert httpx2.post(f"{url}/v1/check", json={}).status_code == 401
        assert httpx2.get(f"{url}/health").status_code == 200
        assert 'dre_requests_total{route="/v1/vote",status="200"} 2.0' in http.get("/metrics").text


def test_check_mode_adds_findings_and_changes_nothing_else(server, tmp_path):
    server.script = lambda body: chat_events(WRONG[:7], WRONG[7:]) if body.get("stream") else WRONG
    with dre_server(tmp_path, "--upstream", server.url) as url:
        reply = ask(url, temperature=0.2)
        assert (reply.choices[0].message.content, reply.dre["status"]) == (WRONG, "dre")
        assert server.bodies == [{"model": "m", "messages": MESSAGES, "temperature": 0.2}]
        assert server.headers[0]["authorization"] == "Bearer client-key"
        text, report = streamed(url)
        assert (text, report["findings"][0]["note"]) == (WRONG, "Wins for Tern is 7, not 9")

        no_table = [{"role": "user", "content": "Hello"}]
        assert not hasattr(ask(url, messages=no_table), "dre")
        assert streamed(url, messages=no_table) == (WRONG, None)
        server.script = lambda body: (404, {"error": {"message": "no such model"}})
        with pytest.raises(openai.NotFoundError, match="no such model"):
            ask(url)


def test_vote_mode_returns_the_winning_reply(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DRE_UPSTREAM_KEY", "upstream-key")
    server.script = lambda body: RIGHT if body["seed"] == 1 else WRONG
    with dre_server(tmp_path, "--upstream", server.url, "--mode", "vote", "-n", 3) as url:
        reply = ask(url, seed=1)
        assert (reply.choices[0].message.content, reply.usage.completion_tokens) == (RIGHT, 15)
        assert (reply.dre["status"], reply.dre["answers"]) == ("clean", [["7"], ["9"], ["9"]])
        assert streamed(url, seed=1)[0] == RIGHT
    assert {headers["authorization"] for headers in server.headers} == {"Bearer upstream-key"}


def test_resample_mode_continues_text_or_falls_back_to_whole_responses(
    server, make_tokenizer, tmp_path
):
    def script(body):
        if "messages" in body:
            return RIGHT if body["seed"] != 1 else WRONG
        is_retry = body["prompt"].endswith("look.")
        return (
            text_events(f" Wait, {RIGHT}")
            if is_retry
            else text_events("Let me look. ", f"Wait, {WRONG}")
        )

    server.script = script
    options = ("--upstream", server.url, "--mode", "resample", "--tokenizer", make_tokenizer())
    with dre_server(tmp_path, *options) as url:
        reply = ask(url)
        assert reply.choices[0].message.content == f"Let me look. Wait, {RIGHT}"
        assert [attempt["status"] for attempt in reply.dre["attempts"]] == ["clean", "dre", "clean"]
        text, report = streamed(url)
        assert (text, report["status"]) == (reply.choices[0].message.content, "clean")
        assert ask(url, stop=["END"], seed=1).choices[0].message.content == RIGHT
        assert server.bodies[-1]["stop"] == ["END"]


@pytest.mark.parametrize("whole", [{}, {"stop": ["END"]}])
def test_resampling_survives_poor_retries_and_passes_on_errors(
    server, make_tokenizer, tmp_path, whole
):
    def answering(*replies):
        waiting = list(replies)

        def script(body):
            text, finish = waiting.pop(0) if waiting[1:] else waiting[0]
            if isinstance(text, int):
                return text, {"error": {"message": finish}}
            return (
                text_events(text, finish=finish) if "prompt" in body else completion(text, finish)
            )

        server.script = script

    options = ("--upstream", server.url, "--mode", "resample", "--tokenizer", make_tokenizer())
    with dre_server(tmp_path, *options) as url:
        answering((WRONG, "stop"), ("", "stop"), ("Let me", "length"), (RIGHT, "stop"))
        assert ask(url, temperature=0, **whole).choices[0].message.content == RIGHT
        assert [body["temperature"] for body in server.bodies] == [0, 0.6, 0.6, 0.6]
        answering((WRONG, "stop"), (503, "down"))
        text, report = streamed(url, **whole)
        assert (text, report["status"]) == (WRONG, "dre")
        answering((429, "slow down"))
        with pytest.raises(openai.RateLimitError, match="slow down"):
            streamed(url, **whole)


def test_with_the_judge_down_the_answer_comes_back_unknown(server, tmp_path):
    server.script = lambda body: RIGHT
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        judge = f"critic:openai:c@http://127.0.0.1:{unheard.getsockname()[1]}"
        with dre_server(tmp_path, "--upstream", server.url, "--judge", judge) as url:
            reply = ask(url)
    assert (reply.choices[0].message.content, reply.dre["status"]) == (RIGHT, "unknown")


def test_load_is_shed_with_429(server, tmp_path):
    release = threading.Event()
    server.script = lambda body: release.wait(60) and RIGHT
    with (
        dre_server(tmp_path, "--upstream", server.url, "--max-in-flight", 1) as url,
        ThreadPoolExecutor() as pool,
    ):
        first = pool.submit(ask, url)
        while not server.bodies and not first.done():
            time.sleep(0.01)
        with pytest.raises(openai.RateLimitError):
            ask(url)
        release.set()
        assert first.result().dre["status"] == "clean"


@pytest.mark.parametrize("mode", ["check", "resample"])
def test_upstream_work_is_cancelled_when_the_client_leaves(server, make_tokenizer, tmp_path, mode):
    events = chat_events if mode == "check" else text_events
    server.script = lambda body: events(*["word ", 0.05] * 1000)
    with dre_server(
        tmp_path, "--upstream", server.url, "--mode", mode, "--tokenizer", make_tokenizer()
    ) as url:
        if mode == "check":
            with ask(url, stream=True) as stream:
                next(stream)
        else:
            with pytest.raises(openai.APITimeoutError):
                ask(url, timeout=2)
        assert server.abandoned.wait(20)
