"""The small model is too weak for tools. That must show as a plain failure, never as a crash."""

import pytest

from tests.support import dre, read_jsonl, record, write_jsonl

TABLE = {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", "9"]]}


@pytest.fixture
def generate(real_url, tmp_path):
    source = write_jsonl(tmp_path / "q.jsonl", [record(table=TABLE, question="Who won most?")])
    command = "generate", source, "-o", tmp_path / "r.jsonl", "--model", f"openai:small@{real_url}"
    return lambda *flags, **expected: dre(*command, *flags, **expected)


def test_a_response_keeps_to_its_budget(generate, tmp_path):
    generate("--evidence", "text", "--max-tokens", 48)
    (response,) = read_jsonl(tmp_path / "r.jsonl")[0]["responses"]
    assert 0 < response["tokens"]["completion"] <= 48
    assert all(("error" in step) != ("result" in step) for step in response["agent_steps"])


def test_the_real_server_refuses_images(generate):
    assert "small takes no images" in generate("--evidence", "chart", expect=2).stderr
