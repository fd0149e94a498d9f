import json
import shutil
from pathlib import Path

import pandas
import pytest

import dre as package
from dre.importing.logs import Importer
from tests.fake_server import completion
from tests.support import CREWS, dre, read_jsonl, record, write_jsonl

LOGS = Path(__file__).with_name("logs")
(SAMPLES,) = LOGS.glob("samples_*")
ROWS = [["Heron", "16", "310"], ["Petrel", "9", "227"], ["Tern", "7", "174"]]


def imported(tmp_path, *arguments):
    dre("import", *arguments, "-o", tmp_path / "o.jsonl")
    return list(package.read_records(tmp_path / "o.jsonl"))


@pytest.mark.parametrize("name", sorted(p.name for p in LOGS.iterdir() if p.suffix != ".md"))
def test_the_real_libraries_logs_import_with_response_and_gold(tmp_path, name):
    tern, heron = package.annotate(imported(tmp_path, LOGS / name))
    assert [table.rows for table in tern.tables + heron.tables] == [ROWS, ROWS]
    assert (tern.question, tern.gold, heron.gold) == ("How many wins has Tern?", ["7"], ["16"])
    assert {(each.status, each.correct) for each in tern.responses} == {("dre", False)}
    assert {(each.status, each.correct) for each in heron.responses} == {("clean", True)}


def test_inspects_epochs_are_samples_and_its_metadata_is_kept(tmp_path):
    tern, _ = imported(tmp_path, LOGS / "inspect.eval")
    assert (tern.id, tern.model, tern.dataset, tern.level) == (
        "a",
        "mockllm/model",
        "crews",
        "easy",
    )
    assert [each.text[:23] for each in tern.responses] == ["<think>\nI read the row."] * 2


def test_inspects_failures_limits_attachments_and_other_targets(tmp_path):
    log = json.loads((LOGS / "inspect.json").read_text())
    first, second = log["samples"]
    first["attachments"] = {"h": first["messages"][0]["content"]}
    first["messages"] = [{"role": "user", "content": "attachment://h"}]
    first["error"] = {"message": "overloaded"}
    cut = json.loads(json.dumps(second)) | {"id": "c"}
    cut["output"]["choices"][0]["stop_reason"] = "max_tokens"
    second["target"] = ["XVI", "16"]
    log["samples"].append(cut)
    failed, right, short = imported(tmp_path, write_jsonl(tmp_path / "log.json", [log]))
    assert (failed.table.rows, failed.responses[0].failure) == (ROWS, "overloaded")
    assert (right.gold, short.responses[0].cut_off) == (["16"], True)


def test_a_damaged_archive_is_refused_by_name(tmp_path):
    whole = (LOGS / "inspect.eval").read_bytes()
    for content in (whole[:-99], whole[:1500] + bytes(400) + whole[1900:]):
        (tmp_path / "bad.eval").write_bytes(content)
        failed = dre("import", tmp_path / "bad.eval", "-o", tmp_path / "o", expect=2)
        assert "bad.eval: not a readable Inspect log" in failed.stderr


def test_the_harness_task_and_model_come_from_its_folder(tmp_path):
    source = Path(shutil.copy(SAMPLES, tmp_path))
    results = source.with_name(source.name.replace("samples_crews", "results")).with_suffix(".json")
    results.write_text('{"model_name": "org/small"}')
    assert {(r.model, r.dataset) for r in imported(tmp_path, source)} == {("org/small", "crews")}


def test_a_likelihood_task_is_refused(tmp_path):
    line = read_jsonl(SAMPLES)[0] | {"resps": [[["-1.2", "False"]]]}
    line["arguments"]["gen_args_0"]["arg_1"] = " 7"
    failed = dre("import", write_jsonl(tmp_path / "l", [line]), "-o", tmp_path / "o", expect=2)
    assert "line 1: this task scores given answers by likelihood" in failed.stderr


def test_records_in_parquet_are_the_same_records(tmp_path):
    lines = [
        record("Tern has 9 wins.", id="a", gold=["7"], mine=1.5),
        {"id": "b", "tables": [CREWS, CREWS | {"title": "Again"}], "responses": [{"text": "x"}]},
    ]
    pandas.DataFrame(lines).to_parquet(tmp_path / "r.parquet")
    expected = list(package.read_records(write_jsonl(tmp_path / "r.jsonl", lines)))
    assert list(package.read_records(tmp_path / "r.parquet")) == expected
    assert imported(tmp_path, tmp_path / "r.parquet") == expected


def test_any_log_imports_through_a_mapping(tmp_path):
    table = {"columns": CREWS["header"], "data": CREWS["rows"]}
    line = {"grid": json.dumps(table), "ask": "Who?", "out": [{"said": "Tern"}], "answer": "Heron"}
    source = write_jsonl(tmp_path / "l.jsonl", [line | {"qtype": "x", "auth_token": "hush"}])
    assert "--map prompt=FIELD" in dre("import", source, "-o", tmp_path / "o", expect=2).stderr
    pairs = ("table=grid", "question=ask", "response=out[0].said", "gold=answer")
    options = [f"--map={pair}" for pair in pairs]
    (made,) = imported(tmp_path, source, *options, "--model", "m", "--run", "first")
    assert (made.table.rows, made.question, made.gold) == (CREWS["rows"], "Who?", ["Heron"])
    assert (made.responses[0].text, made.model, made.run, made.qtype) == ("Tern", "m", "first", "x")
    assert "hush" not in (tmp_path / "o.jsonl").read_text()
    failed = dre("import", source, "-o", tmp_path / "x", *options, "--map", "id=uid", expect=2)
    assert "line 1: --map id=uid: no such field; the line has grid, ask" in failed.stderr


def test_a_mapped_prompt_is_taken_apart(tmp_path):
    line = {"in": "| Crew | Wins |\n|---|---|\n| Tern | 7 |\n| Skua | 1 |\n\nWho?", "out": "Tern"}
    source = write_jsonl(tmp_path / "l.jsonl", [line])
    (made,) = imported(tmp_path, source, "--map", "prompt=in", "--map", "response=out")
    assert (made.question, made.table.header, made.responses[0].text) == (
        "Who?",
        ["Crew", "Wins"],
        "Tern",
    )


def test_lines_of_several_files_get_ids_of_their_own(tmp_path):
    records = imported(tmp_path, LOGS / "ragas.jsonl", LOGS / "deepeval.json")
    assert [each.id for each in records] == ["1:1", "1:2", "2:1", "2:2"]


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(each, (*path, key))


def sample_lines():
    inspect = json.loads((LOGS / "inspect.json").read_text())
    wanted = ("id", "epoch", "input", "target", "messages", "output", "metadata")
    sample = {name: inspect["samples"][1][name] for name in wanted}
    asking = [{"role": "user", "content": read_jsonl(SAMPLES)[0]["doc"]["md"]}]
    return [
        {"eval": {"task": "t", "model": "m"}, "samples": [sample]},
        {"request": {"messages": asking}, "response": completion("7"), "id": 1, "gold": "7"},
        *(
            read_jsonl(LOGS / name)[0]
            for name in (SAMPLES.name, "ragas-turns.jsonl", "deepeval.jsonl")
        ),
    ]


def test_a_log_with_any_one_value_changed_imports_or_is_refused(tmp_path):
    outcomes = set()
    for line in sample_lines():
        for *path, last in filter(None, places(line)):
            for odd in (None, 7, [None], {"a": []}):
                changed = parent = json.loads(json.dumps(line))
                for key in path:
                    parent = parent[key]
                parent[last] = odd
                try:
                    list(Importer().records([write_jsonl(tmp_path / "l.jsonl", [changed])]))
                    outcomes.add("imported")
                except package.InputError:
                    outcomes.add("refused")
    assert outcomes == {"imported", "refused"}
