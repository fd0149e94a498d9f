import asyncio

import openai
import pytest

import dre as package
from critic.resampling.stage import Resample
from dre.judges import Verdict
from dre.llm import CallOptions, Sampling, Session
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records.segments import SplitRule
from tests.support import dre_server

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
def test_the_official_client_gets_answers_through_the_proxy(real_url, local_model, tmp_path, mode):
    options = ("--upstream", real_url, "--mode", mode, "-n", 2, "--tokenizer", local_model)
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
    assert (reply.dre["mode"], reply.dre["status"] in ("clean", "dre")) == (mode, True)
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == chunks[-1].dre["text"]
    )
