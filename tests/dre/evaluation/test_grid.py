import csv
import json

import pytest

from dre import InputError
from dre.evaluation.config import EvalConfig
from dre.io.configs import read_config
from tests.fake_server import prompt_of, verdict
from tests.support import CREWS, ROOT, dre, dre_json, record, write_jsonl


@pytest.fixture
def config(server, tmp_path):
    lines = [
        record(question=f"Q{n}?", gold=["7"], table=CREWS | {"rows": [*CREWS["rows"], [str(n)]]})
        for n in range(12)
    ]
    write_jsonl(tmp_path / "mine.jsonl", lines)
    (tmp_path / "grid.yaml").write_text(
        f"models:\n  - {server.model}\n"
        f"  - {{model: '{server.model.replace('fake', 'weak')}', name: '=weak_1', formats: json}}\n"
        "benchmarks:\n  - {records: mine.jsonl, limit: 10}\nformats: [json, csv]\n"
    )
    server.script = lambda body: (
        "Tern has 9 wins. Answer: 9" if body["model"] == "weak" else "Answer: 7"
    )
    return tmp_path / "grid.yaml"


def test_the_grid_ends_in_scores_differences_and_a_report(server, config):
    assert dre_json("eval", config, "--dry-run")["calls"] == 30
    folder = config.parent / "grid-results"
    assert not folder.exists()

    document = dre_json("eval", config)
    assert [
        (g["model"], g["table_format"], g["n"], g["dre_rate"]["value"]) for g in document["groups"]
    ] == [
        ("fake", "json", 10, 0),
        ("fake", "csv", 10, 0),
        ("=weak_1", "json", 10, 1),
    ]
    formats, models = document["differences"]
    assert (
        formats["accuracy"]["low"] < 0 == formats["accuracy"]["value"] < formats["accuracy"]["high"]
    )
    assert models["differs_in"] == "model"
    assert models["dre_rate"]["value"] == 1 > models["dre_rate"]["low"] > 0

    assert json.loads((folder / "scores.json").read_text()) == document
    rows = list(csv.DictReader((folder / "scores.csv").read_text().splitlines()))
    assert (rows[2]["model"], rows[2]["dre_rate"]) == ("'=weak_1", "1.0")
    assert r"| =weak\_1 · mine · json | 10 | 0.0 [" in (folder / "scores.md").read_text()
    assert r"=weak\_1 $\cdot$ mine" in (folder / "scores.tex").read_text()
    assert "Paired differences" in (folder / "report.html").read_text()
    assert dre_json("eval", config) == document
    assert len(server.bodies) == 30


def test_a_rerun_fills_in_failures_at_every_stage(server, config):
    healthy = lambda body: verdict() if "response_format" in body else "Answer: 7"  # noqa: E731
    server.script = lambda body: (500, {}) if "Q1?" in prompt_of(body) else healthy(body)
    command = ("eval", config, "--judge", server.model, "--retries", 0)
    assert [group["failed"] for group in dre_json(*command, expect=3)["groups"]] == [1, 1, 1]
    server.script, server.bodies = healthy, []
    assert [group["unknown"] for group in dre_json(*command)["groups"]] == [0, 0, 0]
    assert all("Q1?" in prompt_of(body) for body in server.bodies)


def test_a_wrong_later_model_is_found_at_once(server, config):
    server.script = lambda body: (404, {}) if body["model"] == "weak" else "Answer: 7"
    dre("eval", config, expect=2)
    assert len(server.bodies) == 1


def test_the_users_questions_are_never_replaced(config):
    (config.parent / "questions").mkdir()
    mine = (config.parent / "mine.jsonl").rename(config.parent / "questions" / "mine.jsonl")
    config.write_text(config.read_text().replace("mine.jsonl", "questions/mine.jsonl"))
    assert "is an input" in dre("eval", config, "-o", config.parent, expect=2).stderr
    assert len(mine.read_text().splitlines()) == 12


def test_a_files_name_does_not_pick_a_benchmarks_prompt(server, config):
    (config.parent / "mine.jsonl").rename(config.parent / "scitab_notes.jsonl")
    config.write_text(config.read_text().replace("mine.jsonl", "scitab_notes.jsonl"))
    assert dre_json("eval", config)["groups"][0]["accuracy"]["value"] == 1


def test_a_wrong_judge_is_found_before_any_generation(server, config):
    server.script = lambda body: (404, {})
    dre("eval", config, "--judge", server.model.replace("fake", "typo"), expect=2)
    assert [body["model"] for body in server.bodies] == ["typo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("benchmarks: wtq\nmodel: hf:m", "line 2: field 'model': there is no such setting"),
        ("models: hf:m\nbenchmarks:\n  - wtq\n  - wqt", r"line 4: field 'benchmarks\[1\]'"),
        ("models: hf:m\nbenchmarks: wtq\nformats: [xml]", r"line 3: field 'formats\[0\]'"),
        ("models: hf:m\nmodels: hf:n", "line 2: 'models' is set twice"),
        ("models: hf:m", "'benchmarks': it is missing"),
        ("models: [hf:m\n", "line 2: not valid YAML"),
        ("models: [hf:m, vllm:m]\nbenchmarks: wtq", "two different models are called 'm'"),
    ],
)
def test_a_bad_config_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=f"c.yaml: .*{message}"):
        read_config(tmp_path / "c.yaml", EvalConfig)


def test_the_papers_grid_has_nine_models():
    config = read_config(ROOT / "data" / "paper-grid.yaml", EvalConfig)
    assert len({entry.label for entry in config.models}) == 9
