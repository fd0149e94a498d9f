import pytest

from critic.server import guardrail
from tests.proxy_clients import MESSAGES, RIGHT, WRONG, http
from tests.support import CREWS


def call(url, kind, name="1", **fields):
    body = {"input_type": kind, "litellm_call_id": name, "request_data": {}, **fields}
    reply = http().post(url + guardrail.PATH, json=body)
    return reply.json()["action"], reply.headers["x-dre-status"]


@pytest.mark.parametrize(
    ("action", "expected"),
    [("annotate", "NONE"), ("warn", "GUARDRAIL_INTERVENED"), ("block", "BLOCKED")],
)
def test_an_answer_is_judged_against_its_own_request(serve, action, expected):
    url = serve(on_dre=action)
    assert call(url, "request", structured_messages=MESSAGES) == ("NONE", "unchecked")
    call(url, "request", "2", texts=["Hello"])
    assert call(url, "response", texts=[WRONG]) == (expected, "dre")
    assert call(url, "response", texts=[RIGHT]) == ("NONE", "clean")
    assert call(url, "response", "2", texts=[WRONG]) == ("NONE", "unchecked")
    assert call(url, "response", tool_calls=[{"id": "c"}]) == ("NONE", "unknown")


def test_an_answer_whose_request_was_not_seen_is_unknown(serve):
    assert call(serve(), "response", texts=[WRONG]) == ("NONE", "unknown")
    assert call(serve(on_unknown="block"), "response", texts=[WRONG]) == ("BLOCKED", "unknown")


def test_tables_can_come_as_parameters(serve):
    url, extra = serve(), {"additional_provider_specific_params": {"dre": {"table": CREWS}}}
    call(url, "request", texts=["How many wins has Tern?"], **extra)
    assert call(url, "response", texts=[WRONG], **extra) == ("NONE", "dre")


def test_old_requests_are_dropped_to_bound_memory(serve, monkeypatch):
    monkeypatch.setattr(guardrail, "_KEPT_BYTES", 1000)
    url = serve()
    for name in "12345":
        call(url, "request", name, structured_messages=MESSAGES)
    assert [call(url, "response", name, texts=[WRONG])[1] for name in "15"] == ["unknown", "dre"]
