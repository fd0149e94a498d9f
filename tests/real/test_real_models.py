import asyncio
from dataclasses import replace
from unittest.mock import AsyncMock, patch

import httpx2
import pytest

from dre import Table
from dre.judges import Case
from dre.judges.annotator.prompt import build_request
from dre.llm import (
    CallFailed,
    CallOptions,
    Message,
    ModelUnusable,
    Request,
    Sampling,
    Session,
)
from dre.llm.calls import joined
from dre.llm.continuation import probing
from dre.llm.endpoints import Endpoint
from dre.llm.served import served_weights
from dre.llm.transport import Transport
from dre.llm.weights import fingerprint
from tests.real import llama
from tests.support import dre, dre_json, read_jsonl, record, write_jsonl

TABLE = {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", "9"]]}


def chat(string, requests):
    async def run():
        async with Session(CallOptions(no_cache=True)) as session:
            return await asyncio.gather(*map(session.model(string).chat, requests))

    return asyncio.run(run())


def ask(text, sample=0, **sampling):
    return Request((Message("user", text),), Sampling(**sampling), sample=sample)


def test_eval_through_a_real_server_and_in_process(real_url, local_model, tmp_path):
    lines = [
        record(table=TABLE, question=f"How many wins has {crew}?", gold=[wins])
        for crew, wins in TABLE["rows"]
    ]
    write_jsonl(tmp_path / "mine.jsonl", lines)
    (tmp_path / "c.yaml").write_text(
        f"models: ['openai:smol@{real_url}', {{model: 'hf:{local_model}', name: local}}]\n"
        "benchmarks: {records: mine.jsonl}\nsamples: 2\nsampling: {max_tokens: 40}\n"
    )
    document = dre_json("eval", tmp_path / "c.yaml")
    assert [(g["model"], g["n"], g["failed"]) for g in document["groups"]] == [
        ("smol", 4, 0),
        ("local", 4, 0),
    ]
    for path in (tmp_path / "c-results" / "annotated" / "cells").iterdir():
        responses = [each for line in read_jsonl(path) for each in line["responses"]]
        assert all(0 < each["tokens"]["completion"] <= 40 for each in responses)
        assert any("Tern" in each["text"] or "Heron" in each["text"] for each in responses)
    assert dre("eval", tmp_path / "c.yaml").stderr.count(": 0 calls") == 2


def test_both_give_the_models_own_words(real_url, local_model):
    question = ask("What is the capital of France?", temperature=0, max_tokens=30)
    served, local = (chat(s, [question])[0] for s in (f"openai:m@{real_url}", f"hf:{local_model}"))
    assert "Paris" in served.text
    assert "Paris" in local.text
    assert served.prompt_tokens == local.prompt_tokens


def test_in_process_samples_do_not_depend_on_their_batch(local_model):
    requests = [ask("Tell me a story.", n, max_tokens=12, temperature=1) for n in range(2)]
    requests.append(ask("Name three rivers that flow through Europe, please.", max_tokens=5))
    together = chat(f"hf:{local_model}", requests)
    assert together == chat(f"hf:{local_model}?batch_size=1", requests)
    assert together[0].text != together[1].text
    assert (together[2].finish, together[2].completion_tokens) == ("length", 5)


def test_in_process_a_blank_reply_at_the_token_limit_is_cut_off(local_model, monkeypatch):
    monkeypatch.setattr("dre.llm.local.decoding.Decoder.text", lambda *_, **__: "\n")
    (reply,) = chat(f"hf:{local_model}", [ask("Hi", max_tokens=1)])
    assert (reply.finish, reply.completion_tokens) == ("length", 1)


def test_a_prompt_that_is_too_long_is_refused_not_cut(real_url, local_model):
    for string in (f"openai:m@{real_url}", f"hf:{local_model}"):
        with pytest.raises(CallFailed, match="too long"):
            chat(string, [ask("1 2 3 " * 3000)])


def test_a_real_server_takes_the_annotators_schema(real_url):
    request = build_request(Case(Table(**TABLE)), "", "Tern has 9 wins.", True)
    (reply,) = chat(f"openai:m@{real_url}?max_tokens=12", [request])
    assert "".join(reply.text.split()).startswith('{"analysis":"')


def continued(string, request, prefix):
    async def run():
        async with Session(CallOptions(no_cache=True)) as session:
            stream = session.model(string).stream(replace(request, prefix=prefix))
            return joined([piece async for piece in stream])

    return asyncio.run(run())


@pytest.fixture(scope="module")
def crowded_url(real_url, tmp_path_factory):
    """Four slots that share 512 tokens, and a vocabulary that adds an opening token."""
    flags = ["--kv-unified", "--no-cache-prompt"]
    flags += ["--override-kv", "tokenizer.ggml.add_bos_token=bool:true"]
    with llama.llama_server(tmp_path_factory.getbasetemp(), 4, 128, flags=flags) as url:
        yield url


@pytest.mark.parametrize("renderer", ["the server", "a tokenizer"])
def test_raw_continuation_is_the_servers_own_chat(crowded_url, local_model, monkeypatch, renderer):
    string, request = f"openai:m@{crowded_url}", ask("Name a river.", temperature=0, max_tokens=12)
    if renderer == "a tokenizer":
        monkeypatch.setattr(probing, "_own_renderer", AsyncMock(return_value=None))
        string += f"?tokenizer={local_model}"
    (reply,) = chat(string, [request])
    first, space, rest = reply.text.partition(" ")
    assert continued(string, request, first + space).text == rest

    with patch.object(Transport, "stream", autospec=True, side_effect=Transport.stream) as stream:
        assert continued(string, request, "").text == reply.text
    body = stream.call_args.args[2] | {"stream": False, "max_tokens": 1}
    usage = httpx2.post(f"{crowded_url}/completions", json=body, timeout=60).json()["usage"]
    assert usage["prompt_tokens"] == reply.prompt_tokens  # with one opening token, not two


def test_calls_that_overflow_a_shared_context_together_are_sent_fewer_at_a_time(crowded_url):
    requests = [ask(f"{n}: " + "one two " * 80, temperature=0, max_tokens=16) for n in range(4)]

    async def all_at_once():
        async with httpx2.AsyncClient(timeout=120) as client:
            bodies = ({"messages": each.chat(), "max_tokens": 16} for each in requests)
            url = f"{crowded_url}/chat/completions"
            return await asyncio.gather(*(client.post(url, json=body) for body in bodies))

    assert any("Context size has been exceeded" in each.text for each in asyncio.run(all_at_once()))
    assert all(reply.text for reply in chat(f"openai:m@{crowded_url}", requests))


def test_the_server_says_which_weights_it_serves(real_url, tmp_path_factory):
    weights = tmp_path_factory.getbasetemp() / "model.gguf"
    assert served_weights("any name", Endpoint(real_url)) == fingerprint(weights)


def test_a_folder_that_holds_no_model_stops_the_run(local_model, tmp_path):
    with pytest.raises(ModelUnusable, match="cannot load this model"):
        chat(f"hf:{tmp_path}", [ask("Hi")])


def test_lessons_are_built_and_used_with_a_real_model(real_url, tmp_path):
    tables = [
        {"header": ["Crew", "Wins"], "rows": [["Tern", str(n)], ["Heron", "9"]]} for n in range(4)
    ]
    lines = [
        record(table=t, question="How many wins has Tern?", gold=t["rows"][0][1]) for t in tables
    ]
    source, model = write_jsonl(tmp_path / "q.jsonl", lines), f"openai:smol@{real_url}"
    pack = tmp_path / "pack"
    pack.mkdir()
    front = "name: look\ndescription: Always\ncategory: reading"
    (pack / "look.md").write_text(f"---\n{front}\n---\nFind the row first.")
    options = "--model", f"{model}?max_tokens=30", "--builder", f"{model}?max_tokens=150"
    result = dre_json("lessons", "build", source, "-o", pack, *options, "--proposals", 1)
    (proposal,) = read_jsonl(pack / "build/proposals.jsonl")
    assert proposal["error"] or proposal["accepted"] == (
        proposal["score"] > proposal["score_before"]
    )
    assert result["test"]["score"]["gain"]["value"] in (-1, 0, 1)
