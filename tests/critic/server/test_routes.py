"""The routes that need no upstream, the gate, and what is forwarded."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from starlette.responses import JSONResponse

from tests.fake_server import verdict
from tests.fake_upstream import Said, error
from tests.proxy_clients import MESSAGES, RIGHT, WRONG, ask, chat, http, openai_client, post
from tests.support import CREWS

CHAT = {"model": "m", "messages": MESSAGES}


def test_check_vote_and_metrics(serve):
    url = serve(api_key="sesame", max_bytes=10_000)

    def send(path, **fields):
        return http().post(url + path, headers={"Authorization": "Bearer sesame"}, **fields)

    checked = send("/v1/check", json={"table": CREWS, "response": WRONG})
    assert checked.json()["segments"][0]["findings"][0]["cells"] == [[4, 3]]
    assert checked.headers["x-dre-status"] == "dre"
    for is_lazy in (False, True):
        body = {"tables": [CREWS, CREWS], "responses": [WRONG, WRONG, RIGHT], "lazy": is_lazy}
        voted = send("/v1/vote", json=body).json()
        assert (voted["vote"]["answer"], voted.keys() & {"table", "tables"}) == (["7"], set())

    for content, status, message in [
        (b"{", 400, "not valid JSON"),
        (b'{"response": "x"}', 400, "field 'table'"),
        (b" " * 20_000, 413, "the request is over"),
        (iter([b" " * 9000] * 2), 413, "the request is over"),
    ]:
        refusal = send("/v1/check", content=content)
        assert refusal.status_code == status
        assert message in refusal.json()["error"]["message"]
    assert "without --upstream" in send("/v1/chat/completions", json=CHAT).text
    assert http().post(f"{url}/v1/check", json={}).status_code == 401
    assert http().get(f"{url}/health").status_code == 200
    metrics = http().get(f"{url}/metrics", headers={"x-api-key": "sesame"}).text
    assert 'dre_requests_total{route="/v1/vote",status="200"} 2.0' in metrics


def test_gold_reaches_the_judge_of_a_check_but_not_of_a_vote(serve, server):
    server.script = lambda body: verdict()
    url, body = (
        serve(judge=server.model),
        {"table": CREWS, "responses": [WRONG, RIGHT], "gold": "Zed"},
    )
    http().post(f"{url}/v1/vote", json=body)
    assert (len(server.bodies), "Zed" in str(server.bodies)) == (2, False)
    http().post(f"{url}/v1/check", json=body)
    assert "Zed" in str(server.bodies)


def test_a_web_page_cannot_spend_the_upstreams_key(upstream, proxy):
    url = proxy(upstream_key="upstream-key")
    for headers in [
        {"origin": "http://page.invalid", "content-type": "text/plain"},
        {"origin": "null"},
        {"origin": "http://localhost:3000"},
        {"host": "page.invalid:8080"},
        {"host": "127.0.0.1.page.invalid"},
    ]:
        for path in ("/v1/chat/completions", "/v1/embeddings", "/v1/check"):
            assert http().post(url + path, json=CHAT, headers=headers).status_code == 403
    assert upstream.requests == []


def test_who_is_let_in(upstream, proxy):
    def send(url, **headers):
        return http().post(f"{url}/v1/chat/completions", json=CHAT, headers=headers)

    url = proxy(allowed_origins=("http://app.invalid",), allowed_hosts=("dre",))
    for host in ("localhost:1", "[::1]:1", "DRE:8080"):
        assert send(url, host=host).status_code == 200
    allowed = send(url, origin="http://app.invalid").headers
    assert allowed["access-control-allow-origin"] == "http://app.invalid"
    assert send(proxy(host="0.0.0.0"), host="service.invalid").status_code == 200
    assert (
        send(proxy(api_key="k"), host="front.invalid", authorization="Bearer k").status_code == 200
    )


@pytest.mark.parametrize("way", ["chat", "messages"])
def test_which_key_goes_upstream(upstream, proxy, way):
    def keys(**settings):
        ask(proxy(**settings), way)
        sent = upstream.requests[-1].headers
        return {sent[name].split()[-1] for name in ("authorization", "x-api-key") if name in sent}

    assert keys() == {"client-key"}
    assert keys(upstream_key="upstream-key") == {"upstream-key"}
    assert keys(api_key="client-key") == set()


def test_a_key_that_the_upstream_echoes_is_removed(upstream, proxy):
    upstream.says(error(401, "wrong key: upstream-key"))
    assert post(proxy(upstream_key="upstream-key")).json()["error"]["message"] == "wrong key: [key]"


@pytest.mark.parametrize("stream", [False, True])
def test_ids_traces_and_rate_limits_are_forwarded_and_cookies_are_not(upstream, proxy, stream):
    returned = {"x-request-id": "req_9", "x-ratelimit-remaining-tokens": "99"}
    sent = {"traceparent": "00-ab-cd-01", "tracestate": "a=b", "x-request-id": "mine"}
    upstream.says(Said(RIGHT, headers=returned | {"set-cookie": "a=b"}))
    url = proxy()
    for messages in (MESSAGES, [{"role": "user", "content": "Hello"}]):
        body = {"model": "m", "messages": messages, "stream": stream}
        reply = http().post(
            f"{url}/v1/chat/completions", json=body, headers=sent | {"cookie": "c=d"}
        )
        assert dict(reply.headers).items() >= returned.items()
        assert dict(upstream.requests[-1].headers).items() >= sent.items()
        assert "set-cookie" not in reply.headers
        assert "cookie" not in upstream.requests[-1].headers


def test_an_azure_address(upstream, proxy):
    address = f"{upstream.url}/openai/deployments/d?api-version=2026-01-01"
    upstream.says(WRONG, RIGHT)
    assert ask(proxy(upstream=address, upstream_key="azure-key", mode="resample")).text == RIGHT
    request = upstream.requests[-1]
    assert str(request.url) == address.replace("?", "/chat/completions?")
    assert request.headers["api-key"] == "azure-key"


def test_inference_routes_pass_through_and_others_do_not(upstream, proxy):
    upstream.says(JSONResponse({"data": [{"id": "m", "embedding": [0.5]}], "text": "Hi"}))
    url = proxy()
    client, upstream.lists_models = openai_client(url), True
    assert client.embeddings.create(model="m", input="a").data[0].embedding == [0.5]
    assert client.models.list().data[0].id == "m"
    assert client.audio.transcriptions.create(model="m", file=b"RIFF").text == "Hi"
    assert b"RIFF" in upstream.bodies[-1]
    http().get(f"{url}/v1/responses/resp_1?stream=false")
    http().post(f"{url}/rerank", json={})
    paths = [str(request.url).removeprefix(upstream.url) for request in upstream.requests[-2:]]
    assert paths == ["/v1/responses/resp_1?stream=false", "/rerank"]

    upstream.says("never")
    for path in ("/v1/load_lora_adapter", "/v1/files", "/sleep", "/v1/models/%2e%2e/files"):
        assert {http().request(way, url + path).status_code for way in ("GET", "POST")} == {404}
    assert upstream.requests == []


def test_load_is_shed_with_429(server, serve):
    release = threading.Event()
    server.script = lambda body: release.wait(60) and RIGHT
    url = serve(upstream=server.url, max_in_flight=1)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(chat, url)
        while not server.bodies and not first.done():
            time.sleep(0.01)
        with pytest.raises(openai.RateLimitError):
            chat(url)
        release.set()
        assert first.result().dre["status"] == "clean"
