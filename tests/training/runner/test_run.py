"""What `dre train run` does before and around training, with the base install."""

import json
import os
import subprocess
import sys

import pytest

import training
from dre import InputError, read_records
from dre.llm import CallOptions
from dre.records.files import write_records
from tests.support import ROOT, dre, dre_json, write_jsonl
from tests.training_samples import league
from training.data.card import read_card
from training.data.collecting import Collector
from training.data.parquet import read_held_out
from training.export import comparison
from training.export.measuring import Judged
from training.export.model_card import precision_at
from training.runner import comparing, serving
from training.runner.planning import check_run


def program(folder, name, text, monkeypatch):
    (path := folder / name).write_text(text)
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return path


@pytest.fixture
def gpus(tmp_path, monkeypatch):
    """The run was given four of eight."""
    listing = "".join(f"echo '{n}, GPU-{n}, 81920, 0'\n" for n in range(8))
    program(tmp_path, "nvidia-smi", f"#!/bin/sh\n{listing}", monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A recipe whose model is only a folder, so that lengths are estimated."""
    (model := tmp_path / "model").mkdir()
    (model / "config.json").write_text("{}")
    (model / "model.safetensors").touch()
    monkeypatch.setattr("training.data.lengths.find_spec", lambda _: None)
    sizes = {"sft": 4, "grpo": 4, "validation": 0, "test": 4, "synthetic_test": False}
    fields = {"model": str(model), "output": tmp_path / "run", "device": "cpu", "trial": None}
    return training.Recipe.model_validate(
        fields | {"data": sizes, "collect": {"annotator": "cells"}}
    )


def question(number):
    fields = league(number)
    return {"id": number, "table": fields["table"], "question": f"Who leads league {number}?"}


def answering(server, records):
    """A generator that misquotes a cell in every second reply."""

    def reply(body):
        text = body["messages"][-1]["content"]
        rows = next(r["table"]["rows"] for r in records if r["question"] in text)
        return f"{rows[0][0]} has home points of {rows[len(server.bodies) % 2][2]}."

    server.script = reply
    return f"openai:m@{server.url}"


def test_a_dry_run_estimates_the_papers_run_and_says_how(tmp_path):
    def costs(*flags):
        plan = dre_json("train", "run", "critic-4b", "--dry-run", *flags, cwd=tmp_path)
        assert all(each["how"] for each in plan["estimates"])
        return {each["name"]: each["value"] for each in plan["estimates"]}

    whole, by_segment = costs(), costs("--set", "collect.whole_responses=false")
    assert whole["Responses"] == whole["Annotator calls"] == 3856 / 0.8 / 0.2 + 9 * 200 / 0.2
    assert by_segment["Annotator input"] > 3 * whole["Annotator input"]
    assert whole["Disk"] == pytest.approx(265, abs=1)
    assert costs("--set", "grpo.epochs=10")["GPU time"] < 0.6 * whole["GPU time"]


def test_a_smoke_test_with_no_gpu_reports_its_stages_as_not_run(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("DRE_VERL_PYTHON", raising=False)
    monkeypatch.delenv("DRE_VLLM_PYTHON", raising=False)
    flags = "--random-weights", "--set", "grpo.batch=8", "--set", "data.max_prompt_tokens=500"
    steps = dre_json("train", "smoke", "critic-4b", *flags, cwd=tmp_path)["steps"]
    assert [each["outcome"] for each in steps] == ["ok", *["not run"] * 4]
    assert "no GPU" in steps[1]["detail"] and "not installed: verl" in steps[2]["detail"]


def test_ones_own_questions_are_asked_judged_and_split_as_named(own, server, tmp_path):
    records = list(map(question, range(24)))
    own.data.train_files = [str(write_jsonl(tmp_path / "train.jsonl", records[:16]))]
    own.data.test_files = [str(write_jsonl(tmp_path / "test.jsonl", records[16:]))]
    own.collect.generator = answering(server, records)
    training.run(own, start="collect", until="data", calls=CallOptions(concurrency=1))
    tested = {each.case.question for each in read_held_out(own.data_folder, "test")}
    assert len(tested) == 4 and tested <= {each["question"] for each in records[16:]}
    calls = len(server.bodies)
    training.run(own, start="collect", until="data")
    assert len(server.bodies) == calls == 24


def test_responses_with_no_verdict_are_judged_and_not_generated_again(own, tmp_path):
    records = [league(number) for number in range(12)]
    for response in (each for fields in records for each in fields["responses"]):
        del response["label"]
    own.data.train_files = [str(write_jsonl(tmp_path / "mine.jsonl", records))]
    training.run(own, start="collect", until="data")
    (judged,) = (own.output / "responses").glob("own-*")
    assert [r.text for r in next(read_records(judged)).responses] == [
        each["text"] for each in records[0]["responses"]
    ]


def test_the_papers_comparison_tests_each_generator_on_each_benchmark(
    own, server, tmp_path, monkeypatch
):
    records = list(map(question, range(24)))
    for name, part in (
        ("wtq-train", records[:16]),
        ("wtq", records[14:20]),
        ("finqa", records[20:]),
    ):
        (folder := own.output / "questions").mkdir(parents=True, exist_ok=True)
        named = [each | {"dataset": name} for each in part]
        write_records(read_records(write_jsonl(tmp_path / "q", named)), folder / f"{name}.jsonl.gz")
    own.collect.generator = answering(server, records)
    settings = {"generators": [own.collect.generator], "segments": 4}
    own.compare = own.compare.model_validate(
        settings | {"benchmarks": [{"name": "wtq"}, {"name": "finqa"}]}
    )
    calls, asked = CallOptions(concurrency=1), set()
    training.run(own, start="collect", until="data", calls=calls)

    def judged_by(_recipe, critic, examples):
        asked.update(each.case.question for each in examples)
        return [Judged(each.judgment if critic.name == "None" else "clean") for each in examples]

    monkeypatch.setattr(comparing, "export_stage", lambda _, name: (tmp_path / str(name), None))
    monkeypatch.setattr(comparing, "_judged_by", judged_by)
    comparing.run_comparison(own, calls)
    document = comparing.read_comparison(own)
    assert asked <= {each["question"] for each in records[16:]}
    assert list(document["models"]["grpo"]["by_source"]) == [
        "m on finqa, by cells",
        "m on wtq, by cells",
    ]
    assert [each["accuracy"] for each in document["models"].values()] == [0.5, 0.5, 1]
    assert document["models"]["grpo"]["accuracy_gain"]["value"] == 0.5
    assert "not measured here* | *0.695* | – | *0.7816* |" in comparison.to_markdown(document)


def test_precision_is_given_at_a_real_prevalence():
    figures = {
        "recall": {"value": 0.8, "low": 0.7, "high": 0.9},
        "false_alarms": {"value": 0.1, "low": 0.05, "high": 0.2},
    }
    expected = {"value": 24 / 121, "low": 21 / 215, "high": 27 / 75.5}
    assert precision_at(0.03, figures) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "with_other", "expected"),
    [
        ([], False, ["4567", "4567"]),
        ([], True, ["45", "67"]),
        (["serve.other_gpus=[4]"], True, ["567", "4"]),
        (["serve.generator_gpus=[7]"], True, ["7", "456"]),
        (["processes=1"], True, ["4", "4"]),
    ],
)
def test_servers_keep_to_the_gpus_that_the_run_was_given(gpus, changes, with_other, expected):
    shares = serving.share_gpus(training.Recipe.load("critic-4b", changes), with_other=with_other)
    assert ["".join(gpu.name for gpu in each) for each in shares] == expected


def test_a_model_that_the_gpus_cannot_serve_is_refused_before_the_start(gpus):
    def faults(*changes):
        recipe = training.Recipe.load("critic-4b", ["collect.annotator=vllm:big/model", *changes])
        checks = check_run(recipe, ["collect", "compare"])
        return " ".join(each.detail for each in checks if each.outcome == "failed")

    assert "Llama-4-Scout" in faults()
    assert "need a GPU each" in faults("processes=1")
    assert "GPU 0 is not one of this run's" in faults("serve.generator_gpus=[0]")
    assert not faults("compare.generators=[Qwen/Qwen3-8B]")


def test_a_server_gets_its_gpus_and_is_stopped(gpus, tmp_path, monkeypatch):
    stand_in = f"""#!{sys.executable}
import json, os, sys, time
seen = [sys.argv[1:], os.environ["CUDA_VISIBLE_DEVICES"], os.environ["VLLM_NO_USAGE_STATS"]]
print(json.dumps([os.getpid(), *seen]), file=sys.stderr, flush=True)
if "broken/model" not in sys.argv:
    print("critic:openai:a/b@http://127.0.0.1:8000/v1?mode=reason", flush=True)
    time.sleep(60)
"""
    monkeypatch.setenv("DRE_VLLM_PYTHON", str(program(tmp_path, "py", stand_in, monkeypatch)))
    recipe = training.Recipe(output=tmp_path)
    given = serving.share_gpus(recipe, with_other=False)[0]
    with serving.model_served(recipe, "vllm:a/b?tensor_parallel_size=2&top_k=5", given) as model:
        assert model == "openai:a/b@http://127.0.0.1:8000/v1?top_k=5"
    process, arguments, visible, is_quiet = json.loads((tmp_path / "logs/vllm-b.log").read_text())
    assert "--tensor-parallel-size 2 --data-parallel-size 2" in " ".join(arguments)
    assert (visible, is_quiet) == ("4,5,6,7", "1")
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
    with pytest.raises(InputError, match="did not start"):
        serving.model_served(recipe, "broken/model", given).__enter__()


def test_offline_a_model_that_was_not_fetched_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    flags = "--dry-run", "--set", "model=nobody/nothing"
    assert "--until fetch" in dre("train", "run", "tiny", *flags, cwd=tmp_path, expect=2).stderr


def test_a_model_whose_download_broke_off_is_refused(own):
    index = {"weight_map": {"a": "model.safetensors", "b": "model-2.safetensors"}}
    (own.output.parent / "model/model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(InputError, match=r"it lacks model-2\.safetensors"):
        training.run(own, until="fetch")


def test_slurms_script_gives_up_on_a_cluster_that_does_not_start(tmp_path, monkeypatch):
    program(tmp_path, "srun", '#!/bin/sh\necho "rocr=$ROCR_VISIBLE_DEVICES"\n', monkeypatch)
    program(tmp_path, "ray", "#!/bin/sh\nsleep 0.2; exit 1\n", monkeypatch)
    variables = {"SLURM_JOB_NUM_NODES": "2", "RAY_WAIT_SECONDS": "0", "ROCR_VISIBLE_DEVICES": "0"}
    variables["DRE_VERL_PYTHON"] = str(tmp_path / "python")
    command = ["bash", ROOT / "scripts/grpo.slurm"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "rocr=\n")
    assert "did not start in time" in done.stderr


def test_after_the_budget_is_spent_a_run_can_train_on_what_it_has(
    own, server, tmp_path, monkeypatch
):
    records = list(map(question, range(24)))
    own.data.train_files = [str(write_jsonl(tmp_path / "train.jsonl", records))]
    own.data.sft, own.collect.questions_a_round = 100, 12
    own.collect.generator = answering(server, records)
    monkeypatch.setattr(Collector, "is_over_budget", lambda _: len(server.bodies) > 12)
    with pytest.raises(InputError, match="--from data"):
        training.run(own, start="collect", until="data", calls=CallOptions(concurrency=1))
    training.run(own, start="data", until="data")
    assert read_card(own.data_folder, own.mode).responses == 12
    write_jsonl(tmp_path / "train.jsonl", records[::-1])
    with pytest.raises(InputError, match="asked other questions"):
        training.run(own, start="collect", until="collect")
