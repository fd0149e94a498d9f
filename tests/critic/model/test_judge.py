import json
import math
import os
import signal
import subprocess
import sys
import xml.dom.minidom

import pytest

import dre as package
from critic.measuring.statistics import Outcome, figures
from critic.model import prompt
from critic.model.checkpoint import CriticSettings
from tests.fake_server import completion, prompt_of
from tests.processes import free_port
from tests.support import CREWS, DRE, dre, dre_json, record, write_jsonl


def with_logprobs(**chances):
    reply = completion(max(chances, key=chances.get), "length")
    candidates = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    reply["choices"][0]["logprobs"] = {"content": [{"top_logprobs": candidates}]}
    return reply


@pytest.mark.parametrize("mode", ["reason", "verdict"])
@pytest.mark.parametrize("judgment", prompt.WORDS)
def test_what_training_writes_is_what_serving_reads(mode, judgment):
    reply = prompt.write_reply(judgment, mode, "It says <judgment>clean</judgment>.")
    assert prompt.read_reply(reply, mode).judgment == judgment


@pytest.mark.parametrize(
    "reply",
    [
        "clean",
        "<judgment>clean</judgment><judgment>clean</judgment>",
        "<judgment>clean or incorrect_citation</judgment>",
        "<judgment>clean</judgment> or perhaps not",
        "<think><judgment>clean</judgment>",
    ],
)
def test_a_repeated_hedged_or_unfinished_judgment_is_none(reply):
    assert prompt.read_reply(reply, "reason") is None


def test_the_critic_sees_earlier_text_but_never_gold(server):
    server.script = lambda body: "Tern has 7.\n<judgment>omitted_information</judgment>"
    result = package.check(CREWS, "One. Wait, two.", gold="GOLD", judge=f"critic:{server.model}")
    assert [(f.kind, f.start, f.end, f.note) for f in result.findings] == [
        ("omitted_information", 0, 5, "Tern has 7."),
        ("omitted_information", 5, 15, "Tern has 7."),
    ]
    assert "GOLD" not in json.dumps(server.bodies)
    assert prompt_of(server.bodies[1]).startswith("<table>")
    assert "<earlier_text>\nOne. " in prompt_of(server.bodies[1])


def test_verdict_mode_scores_one_token_against_the_threshold(server):
    server.script = lambda body: with_logprobs(clean=0.3, inc=0.05, om=0.15, The=0.5)
    judge = f"critic:{server.model}?mode=verdict"
    result = package.check(CREWS, "Text", judge=judge)
    assert (result.status, result.score) == ("clean", pytest.approx(0.4))
    assert (
        package.check(CREWS, "Text", judge=f"{judge}&threshold=0.3").findings[0].kind
        == "omitted_information"
    )
    assert [(body["max_tokens"], body["top_logprobs"]) for body in server.bodies] == [(1, 20)]


def test_a_word_that_is_not_among_the_candidates_gets_the_least_listed_chance():
    reading = prompt.read_first_token({"clean": math.log(0.6), "The": math.log(0.15)}, 0.5)
    assert reading.score == pytest.approx(0.2)


def test_verdict_mode_copes_without_log_probabilities(server):
    server.script = lambda body: "incorrect"
    result = package.check(CREWS, "Text", judge=f"critic:{server.model}?mode=verdict")
    assert (result.status, result.score) == ("dre", None)
    server.script = lambda body: with_logprobs(The=0.999, clean=0.001)
    assert (
        package.check(CREWS, "More", judge=f"critic:{server.model}?mode=verdict").status
        == "unknown"
    )


def test_the_cascade_asks_only_about_what_cells_cannot_settle(server):
    server.script = lambda body: "<judgment>clean</judgment>"
    text = "Let me think. Wait, Tern has 9 wins. Hmm, Heron has 16 wins."
    result = package.check(CREWS, text, judge=f"cascade:critic:{server.model}")
    assert [segment.status for segment in result.segments] == ["clean", "dre", "clean"]
    (body,) = server.bodies
    assert "<segment>\nHmm, Heron" in prompt_of(body)


def test_a_checkpoints_settings_reach_the_judge_string_and_a_mismatch_is_refused(tmp_path):
    CriticSettings(mode="verdict", threshold=0.7).save(tmp_path)
    done = dre(
        "critic", "serve", tmp_path, "--dry-run", "--data-parallel-size", 2, "--", "--dtype", "half"
    )
    assert done.stdout.startswith(f"vllm serve {tmp_path} ")
    assert done.stdout.endswith("--data-parallel-size 2 --max-model-len auto --dtype half\n")
    assert "?mode=verdict&threshold=0.7&prompt_version=critic-2" in done.stderr
    with pytest.raises(package.InputError, match="trained with the mode 'verdict', not 'reason'"):
        package.check(CREWS, "Text", judge=f"critic:hf:{tmp_path}?mode=reason")
    CriticSettings(prompt_version="critic-0").save(tmp_path)
    assert (
        "expects the prompt 'critic-0'"
        in dre("critic", "serve", tmp_path, "--dry-run", expect=2).stderr
    )


def test_serve_refuses_flags_that_would_falsify_the_judge_string(tmp_path):
    dre("critic", "serve", tmp_path, "--dry-run", "--", "--port=9000", expect=2)
    dre("critic", "serve", tmp_path / "absent", "--dry-run", expect=2)


def test_serve_names_what_works_without_a_gpu(tmp_path):
    failed = dre("critic", "serve", tmp_path, expect=2, env=os.environ | {"PATH": str(tmp_path)})
    assert "no GPU was found" in failed.stderr
    assert f"critic:hf:{tmp_path}" in failed.stderr


def test_serve_waits_for_health_and_stops_its_server(tmp_path):
    """A stand-in for vLLM, which cannot start without a GPU, checks the process's life cycle."""
    (tmp_path / "health").touch()
    stand_in = f'echo $$ > pid; sleep 1; exec {sys.executable} -m http.server -b "$6" "$8"'
    for name, script in {"nvidia-smi": "true", "vllm": stand_in}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    port, path = free_port(), f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    command = [*DRE, "critic", "serve", tmp_path, "--port", str(port)]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, stdout=subprocess.PIPE, text=True
    ) as process:
        line = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
    assert line.startswith(f"critic:openai:critic@http://127.0.0.1:{port}/v1?mode=reason")
    assert process.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_figures():
    cases = [(True, True, 0.9, True), (True, True, 0.6, False), (True, False, 0.2, None)]
    cases += [(False, True, 0.6, None), (False, False, 0.1, None), (True, None, 0, None)]
    result = figures([Outcome(str(n), *case) for n, case in enumerate(cases)])
    values = {name: each["value"] for name, each in result.items() if isinstance(each, dict)}
    assert values == pytest.approx(
        {"precision": 2 / 3, "recall": 2 / 3, "false_alarms": 0.5, "f1": 2 / 3}
        | {"balanced_f1": 8 / 13, "auroc": 4.5 / 6, "kind_accuracy": 0.5}
    )
    assert (result["n"], result["unknown"]) == (6, 1)


def test_critic_eval_on_labels_and_on_an_annotators_output(server, tmp_path):
    span = {"start": 9, "end": 10, "kind": "incorrect_citation"}
    faulty = {"text": "Tern has 9 wins. Wait, fine.", "label": {"dre": True, "spans": [span]}}
    clean = {"text": "Tern has 7 wins. Wait, fine.", "label": {"dre": False}}
    lines = [record(model=model) | {"responses": [faulty, clean]} for model in "ab"]
    server.script = lambda body: "<judgment>clean</judgment>"
    command = ("critic", "eval", write_jsonl(tmp_path / "l.jsonl", lines), "--judge", "cells")
    command += ("--judge", f"critic:{server.model}", "--chart", tmp_path / "c.svg")
    always, cells, model = dre_json(*command)["judges"]
    assert always["response"]["f1"]["value"] == pytest.approx(2 / 3)
    assert (cells["response"]["f1"]["value"], cells["response"]["kind_accuracy"]["value"]) == (1, 1)
    assert cells["segment"]["n"] == 6  # a faulty response's unmarked segment is unlabelled
    assert [group["model"] for group in cells["groups"]] == ["a", "b"]
    assert (model["calls"], model["prompt_tokens"], model["response"]["recall"]["value"]) == (
        4,
        44,
        0,
    )
    assert xml.dom.minidom.parse(str(tmp_path / "c.svg")).getElementsByTagName("circle")
    assert 'always "DRE"' in dre(*command).stdout

    source = write_jsonl(tmp_path / "in.jsonl", [record(faulty["text"], clean["text"])])
    dre("annotate", source, "-o", tmp_path / "a.jsonl")
    segments = dre_json("critic", "eval", tmp_path / "a.jsonl")["judges"][1]["segment"]
    assert (segments["n"], segments["f1"]["value"]) == (4, 1)
