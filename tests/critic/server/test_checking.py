"""`--mode check`, and what every mode does with replies that are no answer."""

import json

import openai
import pytest
from starlette.responses import JSONResponse

from tests.fake_upstream import DIE, Said, chunk, error, events
from tests.proxy_clients import API_ERRORS, MESSAGES, RIGHT, WAYS, WRONG, ask, chat, http, post
from tests.support import CREWS

MODES = ["check", "vote", "resample"]
NO_TABLE = [{"role": "user", "content": "Hello"}]


def test_each_official_client_gets_its_reply_and_the_findings(upstream, proxy):
    url = proxy()
    for way in WAYS:
        upstream.says(Said(WRONG, reasoning="Let me look."))
        answer = ask(url, way)
        assert (answer.text, answer.dre["status"], answer.output_tokens) == (WRONG, "dre", 5), way
        finding = answer.dre["findings"][0]
        assert answer.dre["text"].startswith("<think>\nLet me look.\n</think>")
        assert answer.dre["text"][finding["start"] : finding["end"]] == "9"
        assert finding["cells"] == [[4, 3]]
        assert answer.headers is None or answer.headers["x-dre-status"] == "dre"
        assert ask(url, way, NO_TABLE)[:2] == (WRONG, None)


def test_the_request_goes_upstream_as_it_came(upstream, proxy):
    upstream.says(RIGHT)
    url = proxy()
    reply = post(url, temperature=0.2, dre={"mode": "check"})
    assert upstream.bodies == [{"model": "m", "messages": MESSAGES, "temperature": 0.2}]
    assert (reply.headers["x-dre-status"], reply.json()["dre"]["action"]) == ("clean", "annotate")
    assert int(reply.headers["x-dre-checked"].partition("/")[0]) > 0
    assert post(url, messages=NO_TABLE).headers["x-dre-status"] == "unchecked"


def test_a_reply_that_is_sent_back_loses_our_field(upstream, proxy):
    earlier = {"role": "assistant", "content": RIGHT}
    post(proxy(), messages=[*MESSAGES, earlier | {"dre": {"status": "clean"}}, *NO_TABLE])
    assert upstream.bodies[0]["messages"][1] == earlier


def test_a_finding_names_its_table(upstream, proxy):
    def table(name, wins):
        return f"{name}:\n\n| Crew | Wins |\n|---|---|\n| Tern | {wins} |\n| Heron | 16 |\n\n"

    messages = [
        {"role": "user", "content": table("Actuals", 7) + table("Targets", 12) + "Compare."}
    ]
    url = proxy()
    upstream.says("In the actuals, Tern has 7 wins.", "In the actuals, Tern has 12 wins.")
    assert ask(url, messages=messages).dre["status"] == "clean"
    report = ask(url, messages=messages).dre
    assert report["tables"][report["findings"][0].get("table", 0)]["title"] == "Actuals"


@pytest.mark.parametrize("mode", MODES)
def test_what_is_no_answer_is_never_clean(upstream, proxy, mode):
    url = proxy(mode=mode, samples=2)
    endings = ["content_filter", "abort", "repetition", "error", "insufficient_system_resource"]
    others = [Said(""), Said("", "length"), Said(reasoning="Tern has 7 wins.")]
    for said in [*(Said("Tern has 7", ending) for ending in endings), *others]:
        for way in ("chat", "chat stream", "responses", "messages"):
            if (said.finish, way) in (("content_filter", "chat stream"), ("length", "chat stream")):
                continue  # the SDK's helper raises for these itself
            upstream.says(said)
            answer = ask(url, way)
            assert (answer.text or "", answer.dre["status"]) == (said.text, "unknown"), (said, way)
            assert answer.dre["answer"] is None


@pytest.mark.parametrize("mode", MODES)
def test_a_tool_call_passes_through_in_one_sample_and_is_not_called_clean(upstream, proxy, mode):
    url = proxy(mode=mode, on_dre="block", on_unknown="block")
    for way in WAYS:
        upstream.says(Said("Let me save that.", calls_tool=True))
        report = ask(url, way).dre
        assert (report["status"], report["tool_call"], len(upstream.bodies)) == ("unknown", True, 1)
    (call,) = next(chat(url, stream=True)).choices[0].delta.tool_calls
    assert (call.index, json.loads(call.function.arguments)["wins"]) == (0, 9)


@pytest.mark.parametrize(
    ("result", "status"),
    [('[{"crew": "Skua", "wins": 31}]', "clean"), ("Skua did well, with thirty-one.", "unknown")],
)
def test_a_result_of_the_upstreams_own_tool_is_a_source(upstream, proxy, result, status):
    call = {"type": "mcp_call", "name": "crews", "arguments": "{}", "output": result}
    said = {"type": "message", "content": [{"type": "output_text", "text": "Skua has 31 wins."}]}
    upstream.says(JSONResponse({"output": [call, said]}))
    report = http().post(f"{proxy()}/v1/responses", json={"input": MESSAGES}).json()["dre"]
    assert (report["status"], len(report["tables"])) == (status, 1 + (status == "clean"))


def test_a_stream_is_relayed_before_it_ends(upstream, proxy):
    upstream.says(events(chunk("Tern"), 60.0))
    with chat(proxy(), stream=True) as stream:
        assert next(stream).choices[0].delta.content == "Tern"
        assert stream.response.headers["x-dre-status"] == "pending"


@pytest.mark.parametrize("messages", [MESSAGES, NO_TABLE])
def test_a_stream_that_dies_ends_in_an_error_and_never_in_done(upstream, proxy, messages):
    url = proxy()
    upstream.script = lambda body: events(chunk("Tern has"), 0.05, DIE)
    assert "[DONE]" not in post(url, messages=messages, stream=True).text
    with pytest.raises(openai.APIError, match="the upstream server failed"):
        list(chat(url, messages=messages, stream=True))
    upstream.script = lambda body: events(chunk("Tern has"))  # it closes as if all were well
    assert "[DONE]" not in post(url, messages=messages, stream=True).text


@pytest.mark.parametrize("way", ["responses stream", "messages stream"])
def test_a_broken_stream_raises_in_the_other_clients(upstream, proxy, way):
    opening = {"id": "1", "content": [], "output": [], "usage": {}}
    first = {"type": "message_start", "message": opening}
    if way == "responses stream":
        first = {"type": "response.created", "response": opening}
    upstream.script = lambda body: events(first, 0.05)
    with pytest.raises(API_ERRORS, match="the stream broke off"):
        ask(proxy(), way)


def test_an_error_in_a_stream_comes_as_it_was_sent(upstream, proxy):
    said = {"error": {"message": "engine died", "code": 500}}
    upstream.script = lambda body: events(chunk("Tern"), 0.05, said, b"data: [DONE]\n\n")
    assert post(proxy(), stream=True).text.endswith(f"\n\ndata: {json.dumps(said)}\n\n")


def test_unicode_line_separators_and_crlf_do_not_split_an_event(upstream, proxy):
    text = "Tern\u2028has\u2029 7\x85wins."
    ending = f"data: {json.dumps(chunk(finish='stop'))}\r\n\r\n".encode()
    upstream.script = lambda body: events(b": hello\n\n", chunk(text), ending)
    assert ask(proxy(), "chat stream").text == text


def test_a_stream_with_no_finish_reason_is_whole_but_unknown(upstream, proxy):
    upstream.script = lambda body: events(chunk(RIGHT), b"data: [DONE]\n\n")
    answer = ask(proxy(), "chat stream")
    assert (answer.text, answer.dre["status"]) == (RIGHT, "unknown")


def test_every_choice_is_checked_and_none_is_voted_on(upstream, proxy):
    choices = [{"message": {"content": text}, "finish_reason": "stop"} for text in (RIGHT, WRONG)]
    upstream.script = lambda body: JSONResponse({"choices": choices})
    reply = post(proxy(mode="vote"), n=2)
    report = reply.json()["dre"]
    assert (report["status"], report["other_choices"][0]["status"]) == ("clean", "dre")
    assert (reply.headers["x-dre-status"], report["mode"], len(upstream.bodies)) == (
        "dre",
        "check",
        1,
    )


@pytest.mark.parametrize("mode", MODES)
def test_a_rate_limit_comes_back_after_one_call(upstream, proxy, mode):
    url = proxy(mode=mode)
    for stream in (False, True):
        upstream.says(error(429, "slow down", **{"retry-after": "7", "x-ratelimit-reset": "7s"}))
        reply = post(url, stream=stream)
        assert (reply.status_code, reply.json()) == (429, {"error": {"message": "slow down"}})
        assert (reply.headers["retry-after"], reply.headers["x-ratelimit-reset"]) == ("7", "7s")
        assert (len(upstream.bodies), reply.headers.get("x-dre-status")) == (1, None)


def test_an_error_inside_a_200_gets_its_status(upstream, proxy):
    upstream.says(JSONResponse({"error": {"message": "slow down", "code": 429}}))
    assert (post(proxy(mode="vote")).status_code, len(upstream.bodies)) == (429, 1)


def test_a_malformed_reply_is_a_bad_gateway(upstream, proxy):
    url = proxy()
    for reply in ([], {"choices": 3}, {"choices": [3]}, {}):
        upstream.says(JSONResponse(reply))
        assert post(url).status_code == 502


def test_a_malformed_request_is_the_upstreams_to_refuse(upstream, proxy):
    upstream.says(error(400, "bad request"))
    url, table = proxy(mode="vote"), {"table": CREWS}
    for path in ("chat/completions", "responses", "messages"):
        for value in (None, 3, "text", [3], [*MESSAGES, 3], [{"role": [], "content": {}}]):
            for options in (None, table):
                body = dict.fromkeys(("messages", "input", "tools"), value) | {"dre": options}
                reply = http().post(f"{url}/v1/{path}", json=body)
                assert reply.json()["error"]["message"] == "bad request", body
