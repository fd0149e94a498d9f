import asyncio
from types import SimpleNamespace

import pytest

import critic
from critic.resampling.bounds import Bounds
from critic.resampling.resampler import Resampler, response_of
from dre import Table
from dre.judges import Case, Verdict
from dre.judges.cells import CellsJudge
from dre.llm import Completion, Message, Request
from dre.llm.calls import OPEN_MODEL_DEFAULTS
from dre.records.segments import SplitRule
from tests.fake_server import completion, prompt_of, text_events, verdict
from tests.support import CREWS, dre, dre_json, read_jsonl, record, write_jsonl

GOOD, BAD = "Heron has 16 wins. ", "Wait, Tern has 9 wins. "
FIXED, END = "Wait, Tern has 7 wins. ", "Hmm, so that is all. Answer: 7"


def run(*texts, judge=None, publish=None, with_hints=False, **bounds):
    """Each text is what one request streams, a character at a time."""
    requests = []

    async def stream(call):
        requests.append(request := call.applied_to(Request((Message("user", "Q"),))))
        for character in texts[min(request.attempt, len(texts) - 1)]:
            await asyncio.sleep(0)
            yield Completion(character, completion_tokens=1)

    resampler, generator = Resampler(Bounds(**bounds), with_hints), SimpleNamespace(stream=stream)
    case, judge = Case(Table(**CREWS)), judge or CellsJudge()
    trace = asyncio.run(resampler.run(generator, judge, case, SplitRule(), publish))
    return trace, requests


def test_a_faulty_segment_is_sampled_again_from_the_accepted_prefix():
    trace, requests = run(GOOD + BAD + END * 50, FIXED + END)
    assert trace.text == GOOD + FIXED + END
    assert [(r.prefix, r.attempt) for r in requests] == [("", 0), (GOOD, 1)]
    assert [judged.verdict.status for _, judged in trace.attempts] == [
        "clean",
        "dre",
        "clean",
        "clean",
    ]
    assert trace.tokens < 200  # the rejected stream was cancelled


def test_after_eight_retries_the_best_attempt_is_kept_and_marked():
    worse = "Wait, Tern has 9 wins. Heron has 2 wins. "
    trace, requests = run(GOOD + worse + END, BAD + END, *[worse + END] * 7, END)
    assert (trace.text, len(requests)) == (GOOD + BAD + END, 10)
    assert [segment.status for segment in response_of(trace).segments] == ["clean", "dre", "clean"]


def test_an_empty_retry_does_not_beat_an_answer():
    assert run(GOOD + BAD, "", FIXED)[0].text == GOOD + FIXED
    assert run(GOOD + BAD, "", retries=2)[0].text == GOOD + BAD


def test_a_list_that_lost_a_row_is_rewound_to_where_it_began():
    heading = "Wait, the Westwater crews are:\n- Heron\n- Osprey\n"
    trace, requests = run(GOOD + heading + END, heading + "- Wigeon\n" + END)
    assert requests[1].prefix == GOOD
    assert response_of(trace).status == "clean"


def test_published_text_is_never_rewound():
    published = []

    async def publish(text):
        published.append(text)

    heading = "The Westwater crews are:\n- Heron\n- Osprey\n"
    trace, requests = run(heading + END, "- Wigeon\n" + END, publish=publish)
    assert requests[1].prefix == heading
    assert "".join(published) == trace.text == heading + "- Wigeon\n" + END


def test_the_model_writes_on_while_the_judge_thinks():
    class Slow:
        async def judge(self, case, before, segment, last):
            await asyncio.sleep(0.05)
            return Verdict("dre" if segment == BAD else "unknown")

    trace, _ = run(BAD + END, END, judge=Slow())
    assert trace.tokens == len(BAD + END + END)
    assert response_of(trace).status == "unknown"  # a judge's failure is no rejection


def test_tokens_and_segments_are_bounded():
    trace, requests = run(BAD + END, tokens=100)
    assert (len(requests), trace.text) == (3, BAD + END)
    response = response_of(run(FIXED * 50, segments=5)[0])
    assert (len(response.segments), response.cut_off) == (5, True)
    assert not response_of(run("Wait, so. " * 210)[0]).cut_off


def test_a_hint_names_the_misread_cell():
    trace, requests = run(BAD + END, END, with_hints=True)
    note = trace.attempts[0][1].verdict.findings[0].note
    assert requests[1].messages[-1].content.endswith(f"misread the table:\n- {note}")


def questions(tmp_path):
    lines = [record(question=f"{name}?", gold=["7"]) for name in ("Hard", "Easy")]
    return write_jsonl(tmp_path / "in.jsonl", lines)


def test_the_command_continues_raw_text_inside_open_reasoning(server, make_tokenizer, tmp_path):
    def script(body):
        if body["prompt"].endswith("wins."):
            return text_events(" " + FIXED, "</think>Answer: 7")
        is_hard = "Hard?" in body["prompt"]
        return text_events(GOOD, BAD if is_hard else "", f"</think>Answer: {9 if is_hard else 7}")

    server.script = script
    model = f"{server.model}?tokenizer={make_tokenizer('{{ messages[-1].content }}<think>')}"
    command = ("resample", questions(tmp_path), "-o", tmp_path / "o.jsonl", "--model", model)
    summary = dre_json(*command)
    assert [summary["all"][key]["value"] for key in ("plain", "resampled")] == [0.5, 1]
    assert [summary["with_dre"][key]["value"] for key in ("plain", "resampled")] == [0, 1]
    assert (summary["with_dre"]["n"], summary["extra_tokens"]) == (1, 7)
    (response,) = read_jsonl(tmp_path / "o.jsonl")[0]["responses"]
    assert response["text"] == f"<think>{GOOD}{FIXED}</think>Answer: 7"
    assert [attempt["kept"] for attempt in response["attempts"]] == [True, False, True]
    assert server.bodies[-1]["prompt"].endswith(f"<think>{GOOD.strip()}")
    assert server.bodies[-1]["seed"] != server.bodies[0]["seed"]
    assert not any("stop" in body for body in server.bodies)
    dre(*command, "--overwrite")
    assert len(server.bodies) == 3


def test_a_stream_that_breaks_off_is_a_failure_not_an_answer(server, make_tokenizer, tmp_path):
    server.script = lambda body: type(events := text_events("Answer: 7"))(events[:-1])
    model = f"{server.model}?tokenizer={make_tokenizer()}"
    failed = dre("resample", questions(tmp_path), "-o", tmp_path / "o", "--model", model, expect=3)
    assert "the stream broke off" in failed.stderr


def test_whole_responses_for_an_api_that_cannot_continue(server, tmp_path):
    def script(body):
        said = FIXED + END if "misread" in str(prompt_of(body)) else BAD + "Answer: 9"
        return {"content": [{"type": "text", "text": said}], "usage": {"output_tokens": 5}} | {
            "stop_reason": "end_turn"
        }

    server.script = script
    model = f"anthropic:m@{server.url}"
    summary = dre_json(
        "resample", questions(tmp_path), "-o", tmp_path / "o", "--model", model, "--hint"
    )
    assert (summary["all"]["resampled"]["value"], summary["extra_tokens"]) == (1, 10)
    assert {line["method"] for line in read_jsonl(tmp_path / "o")} == {"resample-whole"}


def test_a_server_that_cannot_continue_is_resampled_whole_from_python(server, tmp_path):
    server.script = lambda body: FIXED + END if "misread" in prompt_of(body) else BAD + "Answer: 9"
    given = [record(question="Hard?", gold=["7"])]
    (result,) = critic.resample(given, server.model, hint=True, temperature=0.3)
    (response,) = result.responses
    assert (result.method, response.correct, response.plain.correct) == (
        "resample-whole",
        True,
        False,
    )
    assert (given[0]["responses"], server.bodies[0]["temperature"]) == ([], 0.3)
    assert critic.summarize_resampling([result])["all"]["gain"]["value"] == 1
    with pytest.raises(ValueError, match="temprature"):
        critic.resample(given, server.model, temprature=0)


def test_a_failed_retry_stays_in_the_accuracy_and_is_retried(server, tmp_path):
    def script(body):
        if "misread" in prompt_of(body):
            return retry
        return BAD + "Answer: 9" if "Hard?" in prompt_of(body) else FIXED + END

    server.script, retry = script, (500, {"error": "oops"})
    command = ("resample", questions(tmp_path), "-o", tmp_path / "o", "--model", server.model)
    command += ("--whole", "--hint", "--retries", 0)
    assert dre_json(*command, expect=3)["all"]["resampled"]["value"] == 0.5
    retry = FIXED + END
    assert dre_json(*command)["all"]["resampled"]["value"] == 1


def test_an_empty_reply_at_the_limit_is_wrong_and_a_failed_one_is_counted(server, tmp_path):
    server.script = lambda body: (
        (500, {}) if "Hard?" in prompt_of(body) else completion("", "length")
    )
    command = ("resample", questions(tmp_path), "-o", tmp_path / "o", "--model", server.model)
    summary = dre_json(*command, "--whole", "--retries", 0, expect=3)
    assert (summary["all"]["n"], summary["all"]["resampled"]["value"]) == (1, 0)
    assert (summary["failed_responses"], summary["plain_tokens"]) == (1, 5)


@pytest.mark.parametrize("oracle", [False, True])
def test_the_judge_sees_gold_only_as_a_named_oracle(server, tmp_path, oracle):
    server.script = lambda body: verdict() if "<segment>" in prompt_of(body) else FIXED + END
    source = write_jsonl(tmp_path / "in", [record(question="Who?", gold=["Zed"])])
    command = ("resample", source, "-o", tmp_path / "o", "--model", server.model, "--whole")
    shown = dre(*command, "--judge", server.model, *["--oracle"] * oracle).stdout
    method = read_jsonl(tmp_path / "o")[0]["method"]
    assert {"Zed" in str(server.bodies), "Oracle" in shown, method.endswith("-oracle")} == {oracle}


def test_eval_runs_voting_and_resampling_as_methods(server, make_tokenizer, tmp_path):
    seeds = [Request((), sample=n).parameters(OPEN_MODEL_DEFAULTS)["seed"] for n in range(2)]

    def script(body):
        text = BAD + "Answer: 9" if body["seed"] in seeds else FIXED + END
        return text_events(text) if "prompt" in body else text

    server.script = script
    (tmp_path / "c.yaml").write_text(
        f"models: '{server.model}?tokenizer={make_tokenizer()}'\nsamples: 3\n"
        f"benchmarks: {{records: {questions(tmp_path).name}}}\nmethods: [majority, vote, resample]"
    )
    document = dre_json("eval", tmp_path / "c.yaml")
    accuracies = {group["method"]: group["accuracy"]["value"] for group in document["groups"]}
    assert accuracies == {None: 1 / 3, "majority": 0, "vote": 1, "resample": 1}
    assert document["methods"][0]["with_dre"]["n"] == 2
    assert len(document["differences"]) == 6
