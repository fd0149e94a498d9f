"""`dre vote` and `critic.vote`: what is pooled, what is left out, and what the judge may see."""

import json

import pytest

import critic
from critic.voting.stored import judges_to_retry
from dre.llm import CallOptions, Session
from tests.fake_server import prompt_of, verdict
from tests.support import CREWS, dre, dre_json, read_jsonl, record, write_jsonl

WRONG, RIGHT = "Tern has 9 wins. Answer: 9", "Tern has 7 wins. Answer: 7"


@pytest.fixture
def vote(tmp_path):
    def run(lines, *flags, **options):
        source = write_jsonl(tmp_path / "in.jsonl", lines)
        summary = dre_json("vote", source, "-o", tmp_path / "out.jsonl", *flags, **options)
        return summary, read_jsonl(tmp_path / "out.jsonl")

    return run


def test_samples_of_one_prompt_and_model_vote_together(vote):
    def line(number, text, **fields):
        shared = {"question": "Tern's wins?", "model": "a", "gold": "7", "team": "x"}
        return record(text, id=number, latency=number / 10, **shared | fields)

    lines = [line(1, WRONG, gold=None), line(2, WRONG, model="b"), line(3, WRONG), line(4, RIGHT)]
    summary, (pooled, other) = vote(lines)
    assert (summary["n"], summary["responses"], summary["filter_majority"]["value"]) == (2, 4, 0.5)
    assert (pooled["vote"], other["id"]) == ({"answer": ["7"], "correct": True}, 2)
    assert (pooled["id"], pooled["team"], "latency" in pooled) == (1, "x", False)
    sources = [response["source"] for response in pooled["responses"]]
    assert sources == [{"id": number, "latency": number / 10} for number in (1, 3, 4)]
    assert vote(lines) == (summary, [pooled, other])  # it resumes


@pytest.mark.parametrize(
    "difference",
    [
        {"question": "Another?"},
        {"context": "In 2020."},
        {"history": [{"role": "user", "text": "Double them."}]},
        {"table": CREWS | {"title": "Targets"}},
        {"table": None, "tables": [CREWS | {"title": "Old"}, CREWS]},
        {"run": "second"},
        {"prompt_style": "careful"},
        {"gold": "8"},
    ],
)
def test_different_prompts_stay_apart(difference):
    first = record(RIGHT, question="Tern's wins?", gold="7")
    assert len(list(critic.vote([first, first | difference]))) == 2


def test_lines_with_no_question_are_not_taken_for_one_prompt():
    assert len(list(critic.vote([record(RIGHT), record(WRONG)]))) == 2


def test_each_gain_over_the_majority_has_a_paired_interval(vote):
    def line(number, *texts):
        return record(*texts, table=CREWS | {"rows": [*CREWS["rows"], [str(number)]]}, gold="7")

    lines = [line(n, WRONG, WRONG, RIGHT) for n in range(10, 20)]
    lines += [line(n, *[RIGHT if n % 2 else WRONG] * 3) for n in range(20, 50)]
    summary, _ = vote(lines)
    gain = summary["gain_over_majority"]["filter_majority"]
    assert 0 < gain["low"] < gain["value"] == 0.25 < gain["high"]
    assert summary["filter_majority"]["low"] < summary["majority"]["high"]  # unpaired, they overlap


def test_failed_calls_are_left_out_and_counted_but_missing_answers_are_wrong(vote, tmp_path):
    failed, cut_off = {"text": "", "failure": "HTTP 500"}, {"text": "", "cut_off": True}
    lines = [
        record(gold="7") | {"responses": each} for each in ([failed, RIGHT], [failed], [cut_off])
    ]
    summary, _ = vote([*lines, record(RIGHT)])
    assert (summary["average"]["value"], summary["filter_majority"]["value"]) == (0.5, 0.5)
    counts = [summary[key] for key in ("n", "graded", "failed_responses", "no_answer", "unknown")]
    assert counts == [4, 2, 2, 1, 0]
    shown = dre("vote", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl").stdout
    assert "Left out: 2 questions that could not be graded, and 2 responses whose" in shown


def test_different_answers_never_pool_their_votes():
    texts = [f"Final Answer: North ({quarter})" for quarter in ("Q1", "Q2", "Q2", "Q2")]
    (result,) = critic.vote([record(*texts)], lazy=True)
    assert result.vote.answer == ["North (Q2)"]


def test_marks_follow_corrected_gold(vote):
    _, (voted,) = vote([record(RIGHT, gold="9")])
    summary, (again,) = vote([voted | {"gold": "7"}], "--overwrite")
    assert (voted["vote"]["correct"], again["vote"]["correct"]) == (False, True)
    assert summary["average"]["value"] == 1


@pytest.mark.parametrize("rule", [[], ["--lazy"], ["--weighted"]])
@pytest.mark.parametrize("oracle", [False, True])
def test_the_judge_sees_gold_only_as_a_named_oracle(vote, server, rule, oracle):
    server.script = lambda body: verdict()
    flags = ["--judge", server.model, *rule, *["--oracle"] * oracle]
    summary, (line,) = vote([record(WRONG, RIGHT, gold="Zed")], *flags)
    signs = {"Zed" in json.dumps(server.bodies), summary["oracle_judge"], "oracle" in line["vote"]}
    assert signs == {oracle}


def test_stored_verdicts_that_saw_gold_choose_nothing_unasked(server, tmp_path):
    server.script = lambda body: verdict()
    source = write_jsonl(tmp_path / "in.jsonl", [record(WRONG, RIGHT, gold="7")])
    dre("annotate", source, "-o", tmp_path / "a.jsonl", "--judge", server.model)
    command = ("vote", tmp_path / "a.jsonl", "-o", tmp_path / "v.jsonl")
    assert (
        "a.jsonl: line 1: its verdicts come from a judge that was shown gold"
        in dre(*command, expect=2).stderr
    )
    assert "Oracle: the judge saw gold" in dre(*command, "--oracle").stdout
    with pytest.raises(ValueError, match="shown gold"):
        list(critic.vote(tmp_path / "a.jsonl"))


def test_a_grids_methods_see_gold_only_as_a_named_oracle(server, tmp_path):
    server.script = lambda body: verdict() if "<segment>" in prompt_of(body) else RIGHT
    write_jsonl(tmp_path / "q.jsonl", [record(question="Who?", gold="Zed")])
    (tmp_path / "c.yaml").write_text(
        f"models: '{server.model}'\njudge: '{server.model}'\nbenchmarks: {{records: q.jsonl}}\n"
        "samples: 2\nmethods: [vote, {name: filter, oracle: true}]"
    )
    document = dre_json("eval", tmp_path / "c.yaml")
    assert {group["method"] for group in document["groups"]} == {None, "vote", "filter-oracle"}
    asked = [prompt_of(body) for body in server.bodies if RIGHT in prompt_of(body)]
    assert sorted("Zed" in text for text in asked) == [False, True]


def test_unknown_verdicts_are_retried_by_the_judge_that_left_them(server, tmp_path):
    def script(body):
        if "Wait, Tern has 7" in prompt_of(body) and is_down:
            return 400, {"error": "busy"}
        return "<judgment>clean</judgment>"

    server.script, is_down = script, True
    source = write_jsonl(tmp_path / "in.jsonl", [record(f"So. Wait, {RIGHT}", WRONG)])
    annotated = tmp_path / "a.jsonl"
    dre("annotate", source, "-o", annotated, "--judge", f"critic:{server.model}", expect=3)
    command = ("vote", annotated, "-o", tmp_path / "v.jsonl", "--no-cache")
    assert "The same command retries them" in dre(*command, expect=3).stderr
    is_down, server.bodies = False, []
    assert (dre_json(*command)["unknown"], len(server.bodies)) == (0, 1)
    (line,) = read_jsonl(tmp_path / "v.jsonl")
    assert [(each["start"], each["end"]) for each in line["responses"][0]["segments"]] == [
        (0, 4),
        (4, 36),
    ]
    assert line["vote"]["answer"] == ["7"]


@pytest.mark.parametrize(
    "name",
    [
        "openai:m@https://elsewhere.invalid/v1",
        "openai:m@http://localhost.elsewhere.invalid/v1",
        "critic:openai:m@http://localhost:1/v1?key%5Fenv=AWS_SECRET_ACCESS_KEY",
        "critic:hf:someone/model",
    ],
)
def test_a_file_chooses_no_key_machine_or_weights(name):
    assert judges_to_retry([name], Session(CallOptions(no_cache=True))) == {}


def test_a_judge_that_is_not_called_is_named(tmp_path):
    failed = {"start": 0, "end": len(RIGHT), "status": "unknown", "error": "busy"}
    line = record(judge="hf:someone/model")
    line["responses"] = [{"text": RIGHT, "status": "unknown", "segments": [failed]}]
    done = dre("vote", write_jsonl(tmp_path / "in", [line]), "-o", tmp_path / "out", expect=3)
    assert "Give --judge hf:someone/model to retry them" in done.stderr
