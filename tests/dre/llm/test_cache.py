"""Cached calls belong to the weights that made them, and to their owner."""

import asyncio
import os
import sqlite3
import stat
from contextlib import closing
from unittest.mock import AsyncMock

import pytest

from dre import InputError
from dre.llm import CallOptions, Completion, Model, Request, Sampling, Session, weights
from dre.llm.cache import Cache
from dre.llm.strings import parse_model_string
from dre.llm.weights import fingerprint
from tests.dre.llm.calling import HELLO, chat
from tests.fake_server import FakeServer


def identity(string):
    return Session(CallOptions(no_cache=True)).model(string).identity


def checkpoint(folder, content="aaaa"):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_text(content)
    return folder


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_key_holds_the_model_sample_and_every_parameter(server):
    warmer = Request(HELLO.messages, Sampling(temperature=1))
    chat(server.model, HELLO, HELLO, warmer, Request(HELLO.messages, sample=1))
    assert len(server.bodies) == 3
    chat(server.model, HELLO, warmer, Request(HELLO.messages, defaults=Sampling(temperature=1)))
    assert len(server.bodies) == 3
    chat(server.model.replace("fake", "other"))
    chat(server.model + "?top_k=5")
    chat(server.model + "?reasoning_effort=low")
    chat(server.model, no_cache=True)
    assert len(server.bodies) == 7


@pytest.mark.parametrize(
    ("string", "expected"),
    [
        ("hf:org/model", ["hf", "org/model", None, None, {}]),
        ("anthropic:m?top_k=3", ["anthropic", "m", None, None, {"top_k": 3}]),
        ("openai:m", ["openai", "m", None, None, {}]),
        ("openai:m@http://127.0.0.1:1", ["openai", "m", "http://127.0.0.1:1/v1", None, {}]),
    ],
)
def test_other_models_keep_the_identity_that_stored_keys_hold(monkeypatch, string, expected):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://api.openai.com/v1/")
    assert identity(string) == expected


@pytest.mark.parametrize("provider", ["hf", "vllm"])
@pytest.mark.parametrize("large", [1, 2**20])
def test_new_weights_of_the_same_size_and_time_are_a_new_model(
    tmp_path, monkeypatch, provider, large
):
    monkeypatch.setattr(weights, "_LARGE", large)
    file, string = checkpoint(tmp_path) / "model.safetensors", f"{provider}:{tmp_path}"
    before, times = identity(string), file.stat()
    while file.stat().st_ctime_ns == times.st_ctime_ns:  # until the file system's clock ticks
        file.write_text("aaab")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert identity(string) != before
    file.write_text("aaaa")
    assert identity(string) == before


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        *(
            (name, True)
            for name in ("chat_template.jinja", "tokenizer.json", "generation_config.json")
        ),
        *(
            (name, False)
            for name in ("README.md", "optimizer.pt", "training_args.bin", "dre_critic.json")
        ),
    ],
)
def test_only_files_that_decide_replies_count(tmp_path, name, matters):
    before = fingerprint(checkpoint(tmp_path))
    (tmp_path / name).write_text("new")
    assert (fingerprint(tmp_path) != before) == matters


def test_an_adapter_changes_with_its_base(tmp_path):
    base, adapter = checkpoint(tmp_path / "base"), checkpoint(tmp_path / "adapter")
    (adapter / "adapter_config.json").write_text(f'{{"base_model_name_or_path": "{base}"}}')
    before = fingerprint(adapter)
    checkpoint(base, "bbbb")
    assert fingerprint(adapter) != before
    assert [fingerprint(each) for each in (tmp_path, "org/model")] == [None] * 2


def test_a_session_notices_that_its_model_was_retrained(tmp_path):
    session = Session(CallOptions(no_cache=True))
    assert session.model(f"hf:{checkpoint(tmp_path)}").origin == [fingerprint(tmp_path)]
    assert not session.has_changed()
    checkpoint(tmp_path, "bbbb")
    assert session.has_changed()


def test_a_large_file_is_read_once(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "_LARGE", 1)
    first = fingerprint(checkpoint(tmp_path))
    monkeypatch.delattr(weights, "_read_digest")
    assert fingerprint(tmp_path) == first


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_each_base_url_has_its_own_entries(monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "k")
    for text in ("first", "second"):
        reply = {"choices": [{"text": text}], "content": [{"type": "text", "text": text}]}
        with FakeServer(lambda body, reply=reply: reply) as server:
            monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
            assert chat(f"{provider}:m")[0].text == text


@pytest.mark.parametrize(
    "entry",
    [
        lambda version, folder: {"id": "fake", "root": f"/elsewhere/step-{version}"},
        lambda version, folder: {"id": "fake", "root": str(checkpoint(folder, version))},
        lambda version, folder: {"id": "fake:latest", "owned_by": "library", "created": version},
    ],
    ids=["another path", "the same folder", "ollama"],
)
def test_new_weights_served_under_an_old_name_are_asked_again(server, tmp_path, entry):
    def serve(version, *, says_so=True):
        listing = {"data": [{"id": "other", "root": "other"}, entry(version, tmp_path)]}
        server.routes = {"/v1/models": lambda _: listing} if says_so else {}
        server.script = lambda body: f"from {version}"
        return chat(server.model)[0].text, len(server.bodies)

    assert serve("1", says_so=False) == serve("1") == ("from 1", 1)  # a stored entry still hits
    assert serve("2") == serve("2") == serve("2", says_so=False) == ("from 2", 2)
    assert serve("1") == ("from 1", 2)


@pytest.mark.parametrize(
    ("limit", "context", "calls"), [(500, 100, 1), (500, 200, 2), (60, 200, 1)]
)
def test_a_reply_that_a_smaller_context_cut_off_is_asked_again(tmp_path, limit, context, calls):
    engine = AsyncMock(**{"chat.return_value": Completion("So", "length", 40, 60)})
    with closing(Cache(tmp_path / "c.db")) as cache:
        for size in (100, context):
            string = parse_model_string(f"hf:m?context={size}&max_tokens={limit}")
            asyncio.run(Model(string, lambda: engine, cache, 1).chat(HELLO))
    assert engine.chat.call_count == calls


def test_a_new_cache_is_private(tmp_path):
    with closing(Cache(tmp_path / "c.db")):
        assert {mode(path) for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o664, 0o660)])
def test_an_old_cache_is_made_private_unless_a_group_shares_it(tmp_path, before, after):
    Cache(tmp_path / "c.db").close()
    (tmp_path / "c.db").chmod(before)
    with closing(Cache(tmp_path / "c.db")):
        assert {mode(path) for path in tmp_path.iterdir()} == {after}


def test_another_database_or_a_newer_cache_is_refused_and_left_alone(server, tmp_path):
    sqlite3.connect(tmp_path / "mine.db").execute("CREATE TABLE mine (x)").connection.close()
    (tmp_path / "mine.db").chmod(0o644)
    with pytest.raises(InputError, match="not a dre cache"):
        chat(server.model, cache=tmp_path / "mine.db")
    assert mode(tmp_path / "mine.db") == 0o644
    chat(server.model, cache=tmp_path / "c.db")
    sqlite3.connect(tmp_path / "c.db").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(InputError, match="has version 2"):
        chat(server.model, cache=tmp_path / "c.db")
