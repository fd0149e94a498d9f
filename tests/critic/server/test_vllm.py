"""`dre critic serve`."""

import os
import re
import signal
import subprocess
import sys

import pytest

import dre as package
from critic.model.checkpoint import CriticSettings
from critic.server.vllm import Launch
from tests.processes import free_port
from tests.support import CREWS, DRE, dre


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


def test_the_served_name_follows_the_weights(tmp_path, monkeypatch):
    def name(folder, weights, *flags):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "model.safetensors").write_text(weights)
        return Launch(str(tmp_path / folder), extra=flags).served_name

    first = name("a", "old")
    assert first == name("copy", "old") == name("a", "old", "--max-num-seqs", "9")
    assert len({first, name("a", "new"), name("a", "old", "--quantization=fp8")}) == 3

    def on_the_hub(commit, *flags):
        found = commit and tmp_path / "snapshots" / commit / "dre_critic.json"
        monkeypatch.setattr("critic.model.checkpoint._find", lambda model: found)
        return Launch("org/critic", extra=flags).served_name

    assert on_the_hub(None) == "org/critic"  # an untrained model
    assert len({on_the_hub("a1"), on_the_hub("b2"), on_the_hub("b2", "--revision", "v2")}) == 3


def test_serve_names_what_works_without_vllm(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    failed = dre("critic", "serve", tmp_path, expect=2)
    assert "vLLM is not installed" in failed.stderr
    assert f"critic:hf:{tmp_path}" in failed.stderr


def test_serve_waits_for_health_and_stops_its_server(tmp_path):
    """A stand-in for vLLM checks the process's life cycle. No GPU is asked for."""
    (tmp_path / "health").touch()
    stand_in = f'echo $$ > pid; sleep 0.2; exec {sys.executable} -m http.server -b "$6" "$8"'
    (tmp_path / "vllm").write_text(f"#!/bin/sh\necho $VLLM_NO_USAGE_STATS > stats\n{stand_in}\n")
    (tmp_path / "vllm").chmod(0o755)
    port, path = free_port(), f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    command = [*DRE, "critic", "serve", tmp_path, "--port", str(port)]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, stdout=subprocess.PIPE, text=True
    ) as process:
        line = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
    assert re.match(rf"critic:openai:critic-\w{{12}}@http://127.0.0.1:{port}/v1\?mode=reason", line)
    assert (process.returncode, (tmp_path / "stats").read_text()) == (0, "1\n")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
