"""A key, and the SDKs' custom headers, go to one server."""

import asyncio

import pytest

from dre.llm import CallFailed, ModelUnusable
from tests.dre.llm.calling import HELLO, chat, error, in_session
from tests.fake_server import FakeServer, completion, verdict
from tests.support import dre, record, write_jsonl

PROVIDERS = ["openai", "anthropic"]
BOTH_SHAPES = completion("7") | {"content": [{"type": "text", "text": "7"}]}


@pytest.fixture
def other():
    with FakeServer() as fake:
        yield fake


def call_all(*strings):
    async def work(session):
        models = [session.model(string) for string in strings]
        await asyncio.gather(*(model.chat(HELLO) for model in models))

    in_session(work)


def saw(server, secret="secret"):
    return secret in str(server.all_headers)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("", "", (False, False)),
        ("?key_env=DRE_API_KEY", "", (True, False)),
        ("", "?key_env=DRE_API_KEY", (False, True)),
        ("", "?key_env=OTHER_KEY", (True, False)),
        ("?key_env=DRE_API_KEY", "?key_env=DRE_API_KEY", (True, True)),
    ],
)
def test_the_server_key_goes_where_it_must_belong(
    server, other, monkeypatch, first, second, expected
):
    monkeypatch.setenv("DRE_API_KEY", "secret")
    monkeypatch.setenv("OTHER_KEY", "another")
    call_all(server.model + first, other.model + second)
    assert (saw(server), saw(other)) == expected


def test_a_bad_base_url_stops_only_the_models_that_use_it(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost:port")
    assert chat(server.model)[0].text
    with pytest.raises(ModelUnusable, match="OPENAI_BASE_URL is not a URL"):
        chat("openai:m")


def test_models_on_one_server_share_its_key(server, monkeypatch):
    monkeypatch.setenv("DRE_API_KEY", "secret")
    server.script = lambda body: BOTH_SHAPES
    call_all(server.model, f"openai:b@{server.url}/v1", f"anthropic:c@{server.url}")
    assert ["secret" in str(headers) for headers in server.headers] == [True] * 3


def test_a_server_that_wants_the_withheld_key_gets_advice(server, other, monkeypatch):
    monkeypatch.setenv("DRE_API_KEY", "secret")
    server.script = lambda body: (401, error("who are you?"))
    with pytest.raises(ModelUnusable, match=r"\?key_env=DRE_API_KEY.*several servers"):
        call_all(server.model, other.model)


@pytest.mark.parametrize("kind", ["", "critic:", "cascade:critic:"])
def test_no_judge_of_a_grid_gets_the_models_key(server, other, tmp_path, kind):
    other.script = lambda body: "<judgment>clean</judgment>" if "critic" in kind else verdict()
    write_jsonl(tmp_path / "q.jsonl", [record(question="Who?")])
    (tmp_path / "g.yaml").write_text(
        f"models: ['{server.model}?key_env=DRE_API_KEY']\njudge: '{kind}{other.model}'\n"
        "benchmarks: [{records: q.jsonl}]\n"
    )
    dre("eval", tmp_path / "g.yaml", env={"DRE_API_KEY": "secret"})
    assert other.all_headers
    assert (saw(server), saw(other)) == (True, False)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_vendors_key_goes_to_another_url_only_when_named(server, monkeypatch, provider):
    variable = f"{provider.upper()}_API_KEY"
    for name in (variable, "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "vendor-secret")
    server.script = lambda body: (401, error(f"bad key {server.headers[-1]}"))
    with pytest.raises(ModelUnusable, match="set DRE_API_KEY"):
        chat(f"{provider}:m@{server.url}")
    assert not saw(server)
    server.script = lambda body: (401, error("bad key vendor-secret"))
    with pytest.raises(ModelUnusable) as refusal:
        chat(f"{provider}:m@{server.url}?key_env={variable}")
    assert saw(server)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_custom_headers_go_only_to_the_sdks_own_server(server, other, monkeypatch, provider):
    lines = "X-Gateway: secret-1\nauthorization: Bearer secret-2\nx-api-key: secret-3"
    for name, value in {"CUSTOM_HEADERS": lines, "BASE_URL": server.url, "API_KEY": "k"}.items():
        monkeypatch.setenv(f"{provider.upper()}_{name}", value)
    monkeypatch.setenv("DRE_API_KEY", "own-key")
    server.script = other.script = lambda body: BOTH_SHAPES
    call_all(f"{provider}:m", f"{provider}:m@{other.url}")
    assert server.headers[0]["x-gateway"] == "secret-1"
    assert (saw(other), saw(other, "own-key")) == (False, True)

    server.script = lambda body: (500, error("got secret-1 and secret-2\x1b[2J"))
    with pytest.raises(CallFailed) as failure:
        chat(f"{provider}:new")
    assert "secret" not in str(failure.value)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_redirect_to_another_server_takes_no_secret_along(server, other, monkeypatch, provider):
    values = {"CUSTOM_HEADERS": "X-Gateway: secret", "BASE_URL": server.url, "API_KEY": "secret"}
    for name, value in values.items():
        monkeypatch.setenv(f"{provider.upper()}_{name}", value)
    server.script, other.script = lambda body: (307, f"{other.url}/v1/x"), lambda body: BOTH_SHAPES
    assert chat(f"{provider}:m")[0].text == "7"
    assert (saw(server), saw(other)) == (True, False)
