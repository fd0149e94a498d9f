"""Raw continuation equals the server's own chat, or is not used."""

import asyncio
from unittest.mock import Mock

import pytest

from dre.llm import CallFailed, Message, ModelUnusable, Request
from dre.llm.calls import CannotContinue
from dre.llm.continuation import probing
from dre.llm.openai_api import OpenAIModel
from dre.llm.strings import parse_model_string
from tests.dre.llm.calling import HELLO, continued, error, in_session, read
from tests.fake_server import Events, completion, text_events

PLAIN = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"


def as_vllm(server, opening=lambda body: "assistant:"):
    """Its tokens are characters."""

    def tokenize(body):
        chat = "".join(f"{each['content']}|" for each in body.get("messages", []))
        text = body["prompt"] if "prompt" in body else chat + opening(body)
        return {"tokens": [*map(ord, text)], "count": len(text), "max_model_len": 100}

    server.routes["/tokenize"] = tokenize
    server.routes["/detokenize"] = lambda body: {"prompt": "".join(map(chr, body["tokens"]))}
    server.script = lambda body: text_events(" has", " 7")


def counting(server, chat, raw):
    """A server with no renderer, whose two routes count so many tokens in the probe."""
    for path, count in (("/v1/chat/completions", chat), ("/v1/completions", raw)):
        server.routes[path] = lambda _, n=count: completion("Y") | {"usage": {"prompt_tokens": n}}
    server.script = lambda body: text_events("7")


def proxied(server, *names):
    """Each client's text, or why it cannot be continued."""

    async def run():
        model = OpenAIModel(parse_model_string(server.model), timeout=5, retries=0)
        streams = (
            read(model.serving(name, "client-key", {"X-Request-Id": "r1"})) for name in names
        )
        replies = await asyncio.gather(*streams, return_exceptions=True)
        await model.close()
        return replies

    return asyncio.run(run())


def test_vllm_renders_the_prompt_and_needs_no_tokenizer_here(server):
    as_vllm(server, lambda body: f"{body['chat_template_kwargs']['enable_thinking']}:")
    reply = continued(server.model + "?thinking=false", "Tern ")
    (body,) = server.bodies
    assert (body["prompt"], reply.text, reply.prompt_tokens) == ("Hello|False:Tern", "has 7", 16)
    assert (body["max_tokens"], body["skip_special_tokens"]) == (100 - 16, False)


@pytest.mark.parametrize("opened", ["<think>\n", "<think>", "[THINK]"])
def test_a_tag_that_the_template_opens_is_in_the_reply_and_once_in_the_prompt(server, opened):
    as_vllm(server, lambda body: opened)
    assert continued(server.model).text == f"{opened} has 7"
    continued(server.model, f"{opened}So")
    assert server.bodies[-1]["prompt"] == f"Hello|{opened}So"


def test_llama_server_renders_the_prompt_and_sets_its_own_limit(server):
    server.routes["/apply-template"] = lambda body: {"prompt": "Its own:"}
    server.routes["/tokenize"] = lambda body: {"tokens": body.get("content", "").split()}
    server.script = lambda body: text_events("7")
    continued(server.model)
    (body,) = server.bodies
    assert (body["prompt"], body.get("max_tokens")) == ("Its own:", None)
    assert "[THINK]" in body["preserved_tokens"]


def test_a_proxys_clients_get_each_models_template_and_the_servers_sampling(server, monkeypatch):
    monkeypatch.setenv("DRE_API_KEY", "the judge's")
    as_vllm(server, lambda body: body["model"])
    proxied(server, "one", "two")
    assert {body["prompt"] for body in server.bodies} == {"Hello|one", "Hello|two"}
    assert not server.bodies[0].keys() & {"temperature", "top_p", "top_k"}
    assert {headers["authorization"] for headers in server.all_headers} == {"Bearer client-key"}
    assert {headers["x-request-id"] for headers in server.all_headers} == {"r1"}
    assert "x-dre" not in str(server.all_headers)


def test_a_name_from_a_client_is_never_loaded_as_a_tokenizer(server, monkeypatch):
    load = Mock(side_effect=ModelUnusable("no tokenizer"))
    monkeypatch.setattr(probing, "load_tokenizer", load)
    server.routes["/v1/models"] = lambda _: {"data": [{"id": "m", "root": "org/served"}]}
    assert [type(each) for each in proxied(server, "/a/path")] == [CannotContinue]
    load.assert_called_once_with("org/served")


@pytest.mark.parametrize("status", [401, 429, 502])
def test_a_server_that_was_down_is_asked_again_and_not_billed(server, monkeypatch, status):
    monkeypatch.setattr(probing, "load_tokenizer", Mock(side_effect=ModelUnusable("no tokenizer")))
    for path in ("/tokenize", "/apply-template", "/v1/models"):
        server.routes[path] = lambda _: (status, error("not yet"))
    billed = server.routes["/v1/chat/completions"] = Mock()

    async def work(session):
        model = session.model(server.model)
        with pytest.raises(CannotContinue):
            await read(model)
        billed.assert_not_called()
        as_vllm(server)
        return await read(model)

    assert in_session(work).text == " has 7"


def test_a_template_error_leaves_the_request_to_the_chat_route(server):
    as_vllm(server)
    tokenize, refusal = server.routes["/tokenize"], (400, error("roles must alternate"))
    server.routes["/tokenize"] = lambda body: refusal if "Twice" in str(body) else tokenize(body)
    with pytest.raises(CannotContinue, match="roles must alternate"):
        continued(server.model, request=Request((Message("user", "Twice"),) * 2))


def test_ollama_is_not_continued_but_still_chats(server, make_tokenizer):
    reply = completion("Y") | {"system_fingerprint": "fp_ollama"}
    server.routes["/v1/chat/completions"] = lambda _: reply

    async def work(session):
        model = session.model(f"{server.model}?tokenizer={make_tokenizer()}")
        with pytest.raises(CannotContinue, match="Ollama"):
            await read(model)
        return await model.chat(HELLO)

    assert in_session(work).text == "Final Answer: 7"


def test_a_local_tokenizer_is_used_only_if_both_routes_count_alike(server, make_tokenizer):
    string = f"{server.model}?tokenizer={make_tokenizer()}"
    counting(server, chat=20, raw=31)
    with pytest.raises(CannotContinue, match="20 tokens there, and 31 as raw text"):
        continued(string)
    server.routes["/v1/completions"] = lambda _: (404, error("no such route"))
    with pytest.raises(CannotContinue, match="refuses /completions"):
        continued(string)
    assert server.bodies == []
    counting(server, chat=20, raw=20)
    assert continued(string).text == "7"


def test_an_opening_token_that_the_server_adds_is_not_sent_too(server, make_tokenizer):
    folder = make_tokenizer("{{ bos_token }}" + PLAIN)
    tokenizer = probing.load_tokenizer(str(folder))
    tokenizer.bos_token = "?"
    counting(server, chat=20, raw=21)
    continued(f"{server.model}?tokenizer={folder}")
    assert server.bodies[0]["prompt"] == "user: Hello\nassistant:"


def test_a_template_with_no_system_role_gets_it_in_the_first_turn(server, make_tokenizer):
    strict = (
        "{% if 'system' in messages|map(attribute='role') %}{{ raise_exception('No') }}{% endif %}"
    )
    string = f"{server.model}?tokenizer={make_tokenizer(strict + PLAIN)}"
    counting(server, chat=20, raw=20)
    rules = Message("system", "Rules")
    continued(string, request=Request((rules, *HELLO.messages)))
    assert server.bodies[0]["prompt"] == "user: Rules\n\nHello\nassistant:"
    with pytest.raises(CannotContinue, match="refuses these messages"):
        continued(string, request=Request((*HELLO.messages, rules)))


def test_a_tokenizer_that_the_user_misnames_stops_the_run(server, make_tokenizer, tmp_path):
    with pytest.raises(ModelUnusable, match="cannot load this tokenizer") as failure:
        continued(f"{server.model}?tokenizer={tmp_path}")
    assert not isinstance(failure.value, CannotContinue)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (text_events("Final Answer: 1", finish="abort"), "abort"),
        (Events(text_events("Final Answer: 1")[:-1]), "broke off"),
        (Events([*text_events("Final")[:-1], error("engine died", code=500)]), "engine died"),
    ],
)
def test_a_fragment_fails_and_is_not_cached(server, events, cause):
    as_vllm(server)
    server.script = lambda body: events
    with pytest.raises(CallFailed, match=cause):
        continued(server.model)
    as_vllm(server)
    assert continued(server.model).text == " has 7"


def test_after_a_full_context_it_goes_on_from_what_it_had_written(server):
    as_vllm(server)
    full = Events([*text_events(" Tern")[:-1], error("Context size has been exceeded.", code=500)])
    server.script = lambda body: text_events(" has 7") if server.bodies[1:] else full
    assert continued(server.model).text == " Tern has 7"
    assert server.bodies[1]["prompt"] == "Hello|assistant: Tern"


def test_the_reply_gets_only_the_room_that_is_left(server, make_tokenizer):
    counting(server, chat=20, raw=20)
    refusal = 400, error("This model's maximum context length is 64 tokens")
    server.script = lambda body: refusal if body["max_tokens"] > 61 else text_events("7")
    assert continued(f"{server.model}?tokenizer={make_tokenizer()}").text == "7"
    assert [body["max_tokens"] for body in server.bodies] == [8192, 61]
