import asyncio
import math
from itertools import pairwise

import openai
import pytest

import dre as package
from critic.model.prompt import WORDS
from critic.resampling.bounds import Bounds
from critic.resampling.stage import Resample
from critic.server.app import build_app
from critic.server.settings import ServerSettings
from dre.judges import Verdict
from dre.llm import CallOptions, Sampling, Session
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records.segments import SplitRule
from tests.fake_server import completion
from tests.fake_upstream import in_thread
from tests.proxy_clients import WAYS, WITH_A_TOOL_RESULT, ask, openai_client
from tests.support import dre_server, missing

TABLE = {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", "9"]]}
PROMPT = "| Crew | Wins |\n|---|---|\n| Tern | 7 |\n| Heron | 9 |\nWhich crew has the most wins?"
# A small model never says "Wait", so ordinary openers stand in for reflection tokens.
RULE = SplitRule(
    tokens=("The", "This", "It", "We", "So", "There", "To", "In", "I"), paragraph_after=1
)


class Rejecting:
    """Rejects the second segment, the given number of times."""

    name = version = "scripted"

    def __init__(self, times):
        self.times, self.first = times, None

    async def judge(self, case, before, segment, last):
        self.first = self.first or segment
        if before == self.first and self.times:
            self.times -= 1
            return Verdict("dre")
        return Verdict("clean")


def resampled(model, judge, temperature, seed=0):
    """The resampled response, and the same model's ordinary chat reply."""
    record = package.Record(table=TABLE, question="Describe each crew in a paragraph of its own.")

    async def run():
        async with Session(CallOptions(no_cache=True, concurrency=1)) as session:
            sampling = Sampling(temperature=temperature, max_tokens=70, seed=seed)
            generate = Generate(session.model(model), sampling=sampling)
            await Resample(generate, Annotate(judge, RULE))(record)
            return await generate.sample(record, 0)

    chat_reply = asyncio.run(run())
    return record.responses[0], chat_reply


@pytest.fixture(params=["server", "in process"])
def model(request, real_url, local_model):
    return (
        f"openai:m@{real_url}?tokenizer={local_model}"
        if request.param == "server"
        else f"hf:{local_model}"
    )


def test_with_nothing_rejected_greedy_resampling_is_the_plain_response(model):
    response, chat_reply = resampled(model, Rejecting(0), temperature=0)
    assert len(response.segments) > 1
    assert (response.text, response.extra_tokens) == (chat_reply.text, 0)


def test_after_a_rejection_real_text_continues_from_the_accepted_prefix(model):
    tries = (resampled(model, Rejecting(1), 0.7, seed)[0] for seed in range(8))
    response = next(each for each in tries if each.attempts[1:])  # one with a second segment
    accepted, rejected, retry, *_ = response.attempts
    assert (accepted.kept, rejected.kept, retry.kept) == (True, False, True)
    assert rejected.start == retry.start == len(accepted.text)
    assert response.text.startswith(accepted.text + retry.text)
    assert retry.text.strip()
    assert response.text != response.plain.text


def test_verdict_mode_gets_the_same_score_from_a_server_and_in_process(real_url, local_model):
    served, local = (
        package.check(TABLE, "Tern has 9 wins.", judge=f"critic:{string}?mode=verdict").score
        for string in (f"openai:m@{real_url}", f"hf:{local_model}")
    )
    assert 0 < local < 1
    assert served == pytest.approx(local, abs=0.15)  # the server's weights are 8-bit


@pytest.mark.parametrize("mode", ["check", "vote", "resample"])
def test_the_official_client_gets_answers_through_the_proxy(real_url, tmp_path, mode):
    options = ("--upstream", real_url, "--mode", mode, "-n", 2)
    with dre_server(tmp_path, *options, "--max-resamples", 1) as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="none")
        request = {
            "model": "m",
            "messages": [{"role": "user", "content": PROMPT}],
            "max_tokens": 24,
        }
        reply = client.chat.completions.create(**request, temperature=0)
        chunks = list(client.chat.completions.create(**request, temperature=0, stream=True))
    assert "crew" in reply.choices[0].message.content.lower()
    assert reply.dre["text"] == reply.choices[0].message.content
    if len(reply.dre.get("attempts", ())) <= 1:  # nothing was rejected
        direct = openai.OpenAI(base_url=real_url, api_key="none").chat.completions
        assert (
            direct.create(**request, temperature=0).choices[0].message.content == reply.dre["text"]
        )
    assert (reply.dre["mode"], reply.dre["status"] in ("clean", "dre")) == (mode, True)
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == chunks[-1].dre["text"]
    )


def test_each_api_of_a_real_server_is_checked(real_url):
    messages = [{"role": "user", "content": f"{PROMPT} Answer in a few words."}]
    limits = {"temperature": 0, "stop": ["."], "max_tokens": 40}
    with in_thread(build_app(ServerSettings(upstream=real_url))) as url:
        ways = [way for way in WAYS if way != "responses stream"]
        answers = [ask(url, way, messages, **limits)[:2] for way in ways]
        # llama-server's events have no `content_index`, which the SDK's stream helper needs.
        *events, last = openai_client(url).responses.create(
            model="m", input=messages, stream=True, extra_body=limits
        )
    deltas = (event.delta for event in events if event.type == "response.output_text.delta")
    for text, report in [*answers, ("".join(deltas), last.response.dre)]:
        assert text.strip()
        assert (report["text"], report["status"] != "unknown") == (text, True)


@pytest.mark.parametrize("mode", ["vote", "resample"])
def test_a_real_misreading_of_a_tool_result_is_filtered(real_url, mode):
    """The model must write "Tern has N wins", and is hot enough to get N wrong at times."""
    request = {
        "messages": WITH_A_TOOL_RESULT["chat"],
        "grammar": 'root ::= "Tern has " ("7" | "16") " wins."',
        "temperature": 5,
        "max_tokens": 12,
    }
    settings = ServerSettings(upstream=real_url, mode=mode, bounds=Bounds(retries=12))
    with in_thread(build_app(settings)) as url:
        own = ((seed, ask(url, seed=seed, dre=False, **request).text) for seed in range(20))
        seed = next(seed for seed, text in own if text == "Tern has 16 wins.")
        answer = ask(url, seed=seed, **request)
    assert (answer.text, answer.dre["status"], answer.dre["mode"]) == (
        "Tern has 7 wins.",
        "clean",
        mode,
    )


@pytest.fixture(
    scope="module",
    params=[
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "openai-community/gpt2",
        "FacebookAI/xlm-roberta-base",
    ],
)
def pieces(request):
    """Splits a text as a real vocabulary does. Each splits the judgments in other places."""
    try:
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        vocabulary = Tokenizer.from_file(hf_hub_download(request.param, "tokenizer.json"))
    except (ImportError, OSError) as error:
        missing(f"the vocabulary of {request.param} ({error})")

    def split(text):
        ends = sorted({end for _, end in vocabulary.encode(text, add_special_tokens=False).offsets})
        return [text[start:end] for start, end in pairwise([0, *ends]) if start < end]

    return split


@pytest.mark.parametrize("mode", ["reason", "verdict"])
def test_every_spelling_of_a_judgment_is_read_with_real_vocabularies(server, pieces, mode):
    """The server gives the written token 0.9, and the start of the opposite judgment 0.1."""

    def script(body):
        def reply(word):
            return pieces(f"Seen. <judgment>{word}</judgment>" if mode == "reason" else word)

        tokens, rival = reply(written)[: body.get("max_tokens")], reply(opposite)
        fork = next(at for at, token in enumerate(tokens) if token != rival[at])
        steps = [[{"token": token, "logprob": 0.0}] for token in tokens]
        steps[fork] = [
            {"token": each[fork], "logprob": math.log(p)}
            for each, p in ((tokens, 0.9), (rival, 0.1))
        ]
        answer = completion("".join(tokens))
        answer["choices"][0]["logprobs"] = {"content": [s[0] | {"top_logprobs": s} for s in steps]}
        return answer

    server.script = script
    judge = package.load_judge(f"critic:{server.model}?mode={mode}", no_cache=True)
    for judgment, word in WORDS.items():
        for spell in (str.lower, str.capitalize, str.upper):
            written = spell(judgment if mode == "reason" else word)
            opposite = "incorrect" if judgment == "clean" else "clean"
            result = package.check(TABLE, "Text", judge=judge)
            assert [f.kind for f in result.findings] == [judgment] * (judgment != "clean"), written
            assert result.score == pytest.approx(0.1 if judgment == "clean" else 0.9), written
