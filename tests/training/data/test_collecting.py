import json

from dre import read_records
from tests.support import CREWS, dre, write_jsonl


def test_rounds_go_on_until_the_quota_is_met_and_are_not_paid_for_twice(server, tmp_path):
    def reply(body):
        is_faulty = len(server.bodies) % 2
        return f"Try {len(server.bodies)}. Tern has {731 if is_faulty else 874} points."

    server.script = reply
    questions = [{"table": CREWS, "question": f"Question {n}?"} for n in "abcd"]
    recipe = {
        "model": str(tmp_path),
        "collect": {"questions_a_round": 2},
        "data": {"sft": 4, "grpo": 2, "validation_tables": 0, "test_tables": 0},
    }
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    command = ["train", "collect", "recipe.yaml", write_jsonl(tmp_path / "q.jsonl", questions)]
    command += ["--model", f"openai:m@{server.url}", "--annotator", "cells", "--concurrency", 1]
    paths = dre(*command, cwd=tmp_path).stdout.split()
    texts = [each.responses[0].text for path in paths for each in read_records(tmp_path / path)]
    assert (len(paths), len(set(texts))) == (3, 6)
    assert dre(*command, cwd=tmp_path).stdout.split() == paths
    assert len(server.bodies) == 6
    short = dre(*command, "--set", "collect.most_responses=3", "-o", "short", cwd=tmp_path)
    assert "3 responses; 2 faulty segments to go" in short.stderr
