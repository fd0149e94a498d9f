"""What is done about a verdict, and what a request may ask for."""

import json

import pytest

from tests.fake_upstream import Said
from tests.proxy_clients import API_ERRORS, RIGHT, WAYS, WRONG, ask, chat, post
from tests.support import CREWS

QUESTION = [{"role": "user", "content": "How many wins has Tern?"}]


@pytest.mark.parametrize("mode", ["check", "vote", "resample"])
def test_block_answers_422_and_shows_none_of_the_reply(upstream, proxy, mode):
    url = proxy(mode=mode, samples=2, on_dre="block")
    for way in WAYS:
        upstream.says(WRONG)
        with pytest.raises(API_ERRORS, match="may misread the table") as caught:
            ask(url, way)
        reply = caught.value.response
        assert (reply.status_code, reply.headers["x-dre-status"]) == (422, "dre")
        assert reply.json()["dre"]["findings"][0]["cells"] == [[4, 3]]
        assert WRONG not in reply.text
        upstream.says(RIGHT)
        assert ask(url, way).text == RIGHT


def test_a_slow_stream_is_blocked_by_an_error_event(upstream, proxy):
    upstream.says(Said(WRONG, delay=0.1))
    url = proxy(on_dre="block", keep_alive=0.02)
    for way in WAYS[1::2]:
        with pytest.raises(API_ERRORS, match="may misread the table"):
            ask(url, way)
    assert "Tern has" not in post(url, stream=True).text


@pytest.mark.parametrize("mode", ["check", "vote"])
def test_warn_adds_a_line_to_the_answer(upstream, proxy, mode):
    url = proxy(mode=mode, samples=2, on_dre="warn")
    for way in WAYS:
        upstream.says(WRONG)
        answer = ask(url, way)
        note = answer.dre["findings"][0]["note"]
        assert answer.text == f"{WRONG}\n\nWarning: this answer may misread the table: {note}.", way
        upstream.says(RIGHT)
        assert ask(url, way).text == RIGHT


def test_a_warning_never_breaks_json(upstream, proxy):
    upstream.says(said := json.dumps({"text": "Tern has 9 wins."}))
    answer = ask(proxy(on_dre="warn"))
    assert (answer.text, answer.dre["status"]) == (said, "dre")


def test_below_the_least_score_a_finding_is_only_reported(upstream, proxy):
    upstream.says(WRONG)
    score = max(finding["score"] for finding in ask(proxy()).dre["findings"])
    assert post(proxy(on_dre="block", min_score=score)).status_code == 422
    reply = post(proxy(on_dre="block", min_score=score + 1e-6))
    assert (reply.status_code, reply.headers["x-dre-status"]) == (200, "dre")


def test_unknown_passes_unless_the_operator_says_otherwise(upstream, proxy, server):
    upstream.says(RIGHT)
    server.script = lambda body: "I cannot say."
    judge = f"critic:{server.model}"
    reply = post(proxy(judge=judge, on_dre="block"))
    assert (reply.status_code, reply.headers["x-dre-status"]) == (200, "unknown")
    assert ask(proxy(judge=judge, on_unknown="warn")).text.endswith("checked against the table.")
    assert post(proxy(judge=judge, on_unknown="block")).status_code == 422


def test_a_request_brings_its_own_tables(upstream, proxy):
    upstream.says(WRONG)
    url = proxy()
    for given in ({"table": CREWS}, {"tables": [CREWS]}, {"tables": {"Crews": CREWS}}):
        assert ask(url, messages=QUESTION, dre=given).dre["status"] == "dre"
    assert not any("dre" in body for body in upstream.bodies)


def test_a_request_chooses_its_mode_or_opts_out(upstream, proxy):
    url = proxy()
    upstream.says(WRONG, RIGHT)
    assert (ask(url, dre={"mode": "vote", "n": 2}).text, len(upstream.bodies)) == (RIGHT, 2)
    for off in (False, {"enabled": False}, {"mode": "off"}):
        assert not hasattr(chat(url, extra_body={"dre": off}), "dre")
        assert "dre" not in upstream.bodies[-1]


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        ({}, {"n": 9}, "at most 8"),
        ({"max_samples": 2}, {"n": 3}, "at most 2"),
        ({"locked": frozenset({"mode"})}, {"mode": "vote"}, "does not let a request set 'mode'"),
        ({"locked": frozenset({"tables"})}, {"table": CREWS}, "set 'tables'"),
        ({"on_dre": "block"}, False, "set 'enabled'"),
        ({"on_dre": "block"}, {"mode": "off"}, "set 'enabled'"),
        ({}, {"judge": "cells"}, "field 'judge': there is no such setting"),
        ({}, {"tables": []}, "one or more tables"),
        ({}, {"table": "crews.csv"}, "must hold the table's cells"),
        ({}, "vote", "in 'dre'"),
    ],
)
def test_a_request_stays_within_the_operators_bounds(upstream, proxy, settings, given, message):
    reply = post(proxy(**settings), dre=given)
    assert (reply.status_code, upstream.bodies) == (400, [])
    assert message in reply.json()["error"]["message"]


def test_a_table_past_the_limit_is_unknown_and_does_not_fail_the_request(proxy, monkeypatch):
    monkeypatch.setattr("dre.io.limits.TABLE_CELLS", 10)
    reply = post(proxy())
    assert (reply.status_code, reply.headers["x-dre-status"]) == (200, "unknown")
    assert post(proxy(on_unknown="block")).status_code == 422
