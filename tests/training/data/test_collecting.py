import json

import pytest

from dre import read_records
from tests.support import CREWS, dre, write_jsonl


@pytest.fixture
def collect(server, tmp_path, monkeypatch):
    monkeypatch.setattr("training.data.lengths.find_spec", lambda _: None)  # estimates will do
    questions = [{"table": CREWS, "question": f"Question {n}?"} for n in "abcd"]
    recipe = {
        "collect": {"questions_a_round": 2},
        "data": {"sft": 4, "grpo": 2, "validation_tables": 0, "test_tables": 0},
    }
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    command = ["train", "collect", "recipe.yaml", write_jsonl(tmp_path / "q.jsonl", questions)]
    command += ["--model", f"openai:m@{server.url}", "--concurrency", 1]
    return lambda *more, **options: dre(*command, *more, cwd=tmp_path, **options)


def response(number):
    return f"Attempt {'abcdefghijklmnop'[number]}. Tern has {9 if number % 2 else 7} wins."


def test_rounds_go_on_until_the_quota_is_met_and_are_not_paid_for_twice(server, tmp_path, collect):
    server.script = lambda body: response(len(server.bodies))
    paths = collect("--annotator", "cells").stdout.split()
    texts = [each.responses[0].text for path in paths for each in read_records(tmp_path / path)]
    assert (len(paths), len(set(texts))) == (3, 6)
    assert collect("--annotator", "cells").stdout.split() == paths
    assert len(server.bodies) == 6
    short = collect("--annotator", "cells", "--set", "collect.most_responses=3", "-o", "short")
    assert "3 responses; 2 faulty segments to go" in short.stderr


def test_a_budget_stops_collecting_and_a_larger_one_repeats_no_call(server, tmp_path, collect):
    def reply(body):
        if body["model"] == "m":
            return response(len(server.bodies))
        return json.dumps({"analysis": "It agrees.", "findings": []})

    def calls(model):
        return [json.dumps(body) for body in server.bodies if body["model"] == model]

    server.script = reply
    flags = "--annotator", f"openai:judge@{server.url}", "--set", "collect.most_responses=4"
    flags += "--set", "collect.whole_responses=false"
    for _ in range(2):  # the budget covers all runs
        stopped = collect(*flags, "--set", "collect.token_budget=1", expect=2)
        assert "token_budget was spent" in stopped.stderr
        assert (len(calls("m")), len(calls("judge"))) == (2, 1)
    kept = read_records(tmp_path / "runs/recipe/responses/judged-001.jsonl.gz")
    assert sorted((r.status, r.text[:7]) for each in kept for r in each.responses) == [
        ("clean", "Attempt"),
        ("unknown", "Attempt"),
    ]
    collect(*flags, "--set", "collect.token_budget=1000000")
    assert len(set(calls("m"))) == len(calls("m")) == len(calls("judge")) == 4


def test_a_model_annotates_whole_responses_by_default(server, tmp_path, collect):
    server.script = lambda body: "Nothing."
    collect("--annotator", f"openai:judge@{server.url}", "--retries", 0, expect=2)
    (first, _) = read_records(tmp_path / "runs/recipe/responses/judged-001.jsonl.gz")
    assert first.judge.startswith("whole:openai:judge")
