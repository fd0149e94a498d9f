import csv
import json
import shutil

import pytest

from dre import InputError, evaluate
from dre.evaluation.config import EvalConfig
from dre.io.configs import read_config
from tests.fake_server import prompt_of, verdict
from tests.support import CREWS, ROOT, dre, dre_json, read_jsonl, record, write_jsonl


@pytest.fixture
def config(server, tmp_path):
    clubs = [f"{letter}field" for letter in "ABCDEFGHIJKL"]
    rows = [["7", "Auk", club, "1", "602", "0.511", "2 July 1981"] for club in clubs]
    tables = [CREWS | {"rows": [*CREWS["rows"], row]} for row in rows]
    lines = [record(question="How many wins has Tern?", gold=["7"], table=each) for each in tables]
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
    assert "Judged by cells" in (folder / "paper.tex").read_text()
    assert "Paired differences" in (folder / "report.html").read_text()
    assert dre_json("eval", config) == document
    assert len(server.bodies) == 30


def test_a_rerun_fills_in_failures_at_every_stage(server, config):
    healthy = lambda body: verdict() if "response_format" in body else "Answer: 7"  # noqa: E731
    server.script = lambda body: (500, {}) if "Bfield" in prompt_of(body) else healthy(body)
    command = ("eval", config, "--judge", server.model, "--retries", 0)
    assert [group["failed"] for group in dre_json(*command, expect=3)["groups"]] == [1, 1, 1]
    server.script, server.bodies = healthy, []
    assert [group["left_out"] for group in dre_json(*command)["groups"]] == [0, 0, 0]
    assert all("Bfield" in prompt_of(body) for body in server.bodies)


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


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_limited_run_leaves_a_longer_one_alone(config):
    folder = config.parent / "grid-results"
    dre("eval", config, "--limit", 3)
    assert json.loads((folder / "scores.json").read_text())["groups"][0]["n"] == 3
    dre("eval", config)
    before = contents(folder)
    assert "limit-2" in dre("eval", config, "--limit", 2).stderr
    assert json.loads((folder / "limit-2/scores.json").read_text())["groups"][0]["n"] == 2
    config.write_text(config.read_text().replace("limit: 10", "limit: 4"))
    assert "--overwrite" in dre("eval", config, expect=2).stderr
    assert before.items() <= contents(folder).items()
    assert dre_json("eval", config, "--overwrite")["groups"][0]["n"] == 4


@pytest.mark.parametrize("name", ["report.html", "scores.csv", "paper.tex", "questions/mine.jsonl"])
def test_a_persons_file_in_the_folder_stops_the_grid_before_any_call(server, config, name):
    mine = config.parent / "grid-results" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert name in dre("eval", config, expect=2).stderr
    assert (mine.read_text(), server.bodies) == ("mine", [])


def test_a_folder_with_no_manifest_as_the_first_release_left_it_goes_on(config):
    dre("eval", config, "--limit", 3)
    for name in (".dre-files.json", "paper.*"):
        for path in (config.parent / "grid-results").rglob(name):
            path.unlink()
    assert dre_json("eval", config)["groups"][0]["n"] == 10


def test_a_method_sees_gold_only_as_a_named_oracle(server, tmp_path):
    def judge(body):
        sees_a_wrong_answer = "Heron-gold" in prompt_of(body) and "Answer: Tern" in prompt_of(body)
        finding = {"kind": "incorrect_citation", "quote": "Tern", "cells": [], "reason": "r"}
        return verdict(*[finding] * sees_a_wrong_answer)

    server.script = judge
    texts = "Answer: Tern", "So, Answer: Tern", "Answer: Heron"
    stored = record(*texts, question="Who?", gold=["Heron-gold"])
    config = {
        "models": [{"responses": write_jsonl(tmp_path / "stored.jsonl", [stored])}],
        "judge": server.model,
        "methods": ["vote", {"name": "vote", "oracle": True}, "resample"],
    }
    scores = evaluate(config, output=tmp_path / "out")
    assert [group["method"] for group in scores.groups] == [None, "vote", "vote-oracle"]
    chosen = {
        path.parts[-3]: read_jsonl(path)[0]["responses"][0]["answer"]
        for path in (tmp_path / "out/methods").rglob("*.jsonl")
    }
    assert chosen == {"vote": ["Tern"], "vote-oracle": ["Heron"]}
    for name in ("scores.md", "scores.tex", "scores.csv", "paper.md", "report.html"):
        assert "vote-oracle" in (tmp_path / "out" / name).read_text()


def test_stored_responses_take_the_place_of_a_model(server, config):
    questions = read_jsonl(config.parent / "mine.jsonl")
    stored = [
        each | {"gold": None, "responses": ["Tern has 9 wins. Answer: 7"]} for each in questions
    ]
    write_jsonl(config.parent / "prod.jsonl", stored)
    config.write_text(
        f"models: ['{server.model}', {{responses: prod.jsonl}}]\n"
        "benchmarks: {records: mine.jsonl}\nlimit: 6\n"
    )
    scores = evaluate(config)
    assert [(g["model"], g["dataset"], g["n"], g["accuracy"]["value"]) for g in scores.groups] == [
        ("fake", "mine", 6, 1),
        ("prod", "mine", 6, 1),
    ]
    (difference,) = scores["differences"]
    assert (difference["questions"], difference["dre_rate"]["value"]) == (6, 1)
    assert len(server.bodies) == 6


def test_a_grid_never_writes_over_the_stored_responses_that_it_reads(config):
    dre("eval", config)
    own = next(config.parent.glob("grid-results/responses/fake.*"))
    config.write_text(config.read_text().replace("models:", f"models:\n  - responses: {own}"))
    assert "is an input" in dre("eval", config, expect=2).stderr


def test_two_stored_files_of_one_model_are_two_runs(tmp_path):
    write_jsonl(tmp_path / "may.jsonl", [record("Tern has 9 wins.", model="m")])
    shutil.copy(tmp_path / "may.jsonl", tmp_path / "june.jsonl")
    (tmp_path / "g.yaml").write_text("models: [{responses: may.jsonl}, {responses: june.jsonl}]")
    assert [group["run"] for group in evaluate(tmp_path / "g.yaml").groups] == ["may", "june"]


def test_a_grid_corrects_its_rates_with_a_strong_judge(server, config):
    generate = server.script
    server.script = lambda body: verdict() if body["model"] == "strong" else generate(body)
    command = (
        "eval",
        config,
        "--correct-with",
        server.model.replace("fake", "strong"),
        "--sample",
        5,
    )
    assert dre_json(*command, "--dry-run")["calls"] == 30 + 15
    groups = dre_json(*command)["groups"]
    assert [(g["labels"], g["dre_rate_corrected"]["value"]) for g in groups] == [(5, 0)] * 3
    assert groups[2]["dre_rate"]["value"] == 1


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
        ("models: {responses: a.jsonl, formats: csv}", "'formats' is for a model"),
        ("models: {name: a}", "give either `model`, or `responses`"),
        ("models: hf:m\nbenchmarks: wtq\nsample: 8", "write `samples`"),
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
