"""Readiness, time-outs, the log, workers and shutdown."""

import re
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from starlette.responses import JSONResponse

from critic.server import guardrail
from tests.fake_upstream import Said, error
from tests.processes import free_port, serving
from tests.proxy_clients import MESSAGES, RIGHT, WRONG, ask, http
from tests.support import CREWS, DRE, dre, dre_json, read_jsonl


def test_readiness_follows_the_upstream_and_the_judge(upstream, proxy, server, monkeypatch):
    monkeypatch.setattr("critic.server.readiness._REUSED_SECONDS", 0)
    url = proxy(judge=f"critic:{server.model}", api_key="k")

    def ready():
        reply = http().get(f"{url}/ready")
        return reply.status_code, reply.json()["upstream"], reply.json()["judge"]

    upstream.lists_models = True
    upstream.says(error(503, "loading"))
    server.script = lambda body: (400, {"error": "no"})
    assert (ready(), http().get(f"{url}/health").status_code) == ((503, False, False), 200)
    server.script = lambda body: "<judgment>clean</judgment>"
    assert ready() == (503, False, True)
    upstream.says(JSONResponse({"data": []}))
    calls = len(server.bodies)
    assert (ready(), len(server.bodies)) == ((200, True, True), calls)


def test_a_hung_judge_is_waited_for_once(upstream, proxy, server):
    release = threading.Event()
    server.script = lambda body: release.wait(60) and "<judgment>clean</judgment>"
    upstream.says(text := "One. Wait, two. Wait, three.")
    answer = ask(proxy(judge=f"critic:{server.model}", judge_timeout=0.3))
    release.set()
    assert (answer.text, answer.dre["status"], len(server.bodies) <= 1) == (text, "unknown", True)
    assert {each["error"] for each in answer.dre["segments"]} == {
        "the judge gave no verdict in 0.3 s"
    }


def test_with_the_judge_down_the_answer_comes_back_unknown(upstream, proxy, server):
    upstream.says(RIGHT)
    server.script = lambda body: (401, {"error": "wrong key"})
    answer = ask(proxy(judge=f"critic:{server.model}", mode="vote"))
    assert (answer.text, answer.dre["status"]) == (RIGHT, "unknown")


def test_the_log_is_private_and_is_read_by_score_and_report(upstream, proxy, tmp_path):
    log = tmp_path / "verdicts.jsonl"
    url = proxy(log=log)
    upstream.says(WRONG, RIGHT, RIGHT, Said(calls_tool=True), RIGHT)
    for way in ("chat", "messages stream", "responses", "chat"):
        ask(url, way)
    ask(url, messages=[{"role": "user", "content": "Hello"}])
    assert [line["question"] for line in read_jsonl(log)] == ["How many wins has Tern?"] * 3
    assert ("client-key" in log.read_text(), stat.S_IMODE(log.stat().st_mode)) == (False, 0o600)
    (group,) = dre_json("score", log)["groups"]
    assert (group["model"], group["dre_rate"]["value"]) == ("m", pytest.approx(1 / 3))
    dre("report", log, "-o", tmp_path / "report.html")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--log", "notes.txt"], "is no log of dre serve"),
        (["--mode", "vote"], "needs --upstream"),
        (["--upstream", "localhost"], "URL"),
        (["--lock", "judge"], "--lock takes"),
        (["--allow-origin", "*"], "needs DRE_SERVE_KEY"),
        (["--judge", "nobody", "--workers", 2], "there is no judge"),
    ],
)
def test_wrong_settings_are_refused_at_start(tmp_path, flags, message):
    (tmp_path / "notes.txt").write_text("mine")
    assert message in dre("serve", "--port", free_port(), *flags, cwd=tmp_path, expect=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_workers_share_metrics_the_log_and_guardrail_calls_and_finish_at_shutdown(
    upstream, tmp_path
):
    port, log = free_port(), tmp_path / "verdicts.jsonl"
    url = f"http://127.0.0.1:{port}"
    flags = ["--port", port, "--workers", 2, "--upstream", upstream.url, "--log", log]
    fresh = httpx2.Client(
        base_url=url, limits=httpx2.Limits(max_keepalive_connections=0), timeout=60
    )

    def guarded(number):
        call = {"litellm_call_id": str(number), "texts": [WRONG]}
        fresh.post(
            guardrail.PATH, json=call | {"input_type": "request", "structured_messages": MESSAGES}
        )
        return fresh.post(guardrail.PATH, json=call | {"input_type": "response"}).headers[
            "x-dre-status"
        ]

    with (
        serving([*DRE, "serve", *flags], f"{url}/health", tmp_path / "log") as process,
        ThreadPoolExecutor(8) as pool,
    ):
        assert set(pool.map(guarded, range(30))) == {"dre"}
        body = {"table": CREWS, "response": WRONG}
        list(pool.map(lambda _: fresh.post("/v1/check", json=body), range(30)))
        counted = re.findall(
            r'dre_verdicts_total\{status="dre"\} (\S+)', fresh.get("/metrics").text
        )
        assert (counted, len(read_jsonl(log))) == (["60.0"], 60)

        upstream.says(Said(RIGHT, delay=1.5))
        slow = pool.submit(ask, url)
        while not upstream.bodies and not slow.done():
            time.sleep(0.01)
        process.terminate()
        assert slow.result().dre["status"] == "clean"
        assert process.wait(30) == 0
    assert "Traceback" not in (tmp_path / "log").read_text()
