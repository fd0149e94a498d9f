"""Recipes and dry runs, which need no more than the base install."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from dre import InputError
from tests.support import dre, dre_json
from training.recipes.recipe import Recipe, shipped_names
from training.stages.preflight.hardware import visible_gpus
from training.stages.preflight.memory import Shape, peak_bytes

QWEN3_4B = Shape(36, 2560, 9728, 4096, 1024, 151_936, True, 262_144)
GIB = 2**30
WITHOUT_EXTRAS = """
import sys
extras = ["torch", "transformers", "trl", "peft", "datasets", "verl", "huggingface_hub"]
sys.modules.update(dict.fromkeys(extras))
from training.cli import app
from training.recipes.recipe import shipped_names
for name in shipped_names():
    for command in ("sft", "grpo", "export", "run"):
        app([command, name, "--dry-run"], standalone_mode=False)
"""


def test_the_4b_recipe_is_the_papers():
    recipe = Recipe.load("critic-4b")
    sft, grpo = recipe.sft, recipe.grpo
    assert (recipe.data.sft, sft.batch, sft.learning_rate, sft.epochs) == (2000, 8, 1e-5, 2)
    assert (recipe.data.grpo, grpo.batch, grpo.learning_rate, grpo.epochs) == (5712, 256, 1e-6, 20)
    assert (grpo.backend, grpo.rollouts, grpo.temperature) == ("verl", 8, 1)


def test_a_dry_run_needs_no_extra_and_writes_nothing(tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("# Checks") == 4 * len(shipped_names())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sft", "critic-4b", "--processes", 3, "--dry-run"], "8 examples a step do not divide"),
        (["grpo", "critic-4b", "--nodes", 3, "--dry-run"], "24 devices"),
        (["grpo", "tiny", "--backend", "verl", "--dry-run"], "verl needs GPUs"),
        (["sft", "tiny"], "dre train data"),
        (["export", "tiny"], "not finished"),
        (["collect", "critic-4b", "q.jsonl", "--model", "hf:m"], "needs an annotator"),
        (["run", "critic-4b"], "name an annotator"),
        (["sft", "tiny", "--dry-run", "--set", "model=./mine"], "./mine: no such folder"),
        (["run", "tiny", "--dry-run", "--set", "model=/mnt/mine"], "/mnt/mine: no such folder"),
        (["run", "tiny", "--dry-run", "--set", "data.train_files=[q*.jsonl]"], "no such file"),
        (["run", "tiny", "--dry-run", "--set", "collect.benchmark=mine"], "data.train_files"),
        (["run", "tiny", "--from", "grpo", "--until", "sft"], "comes after"),
        (["run", "tiny", "--from", "gpro"], "no stage 'gpro'"),
        (["sft", "critic-8b"], "critic-4b-lora"),
        (["sft", "tiny", "--set", "sft.epoch=1"], "no such setting"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(tmp_path, arguments, cause):
    assert cause in dre("train", *arguments, cwd=tmp_path, expect=2).stderr


def test_a_shown_recipe_is_a_recipe_and_a_fault_in_one_has_its_line(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(dre("train", "show", "tiny", "--set", "sft.lora.rank=4").stdout)
    assert Recipe.load(str(path)) == Recipe.load("tiny", ["sft.lora={rank: 4}"])
    path.write_text("sft:\n  learning_rate: 1e-5\n  batch: none\n")
    with pytest.raises(InputError, match=r"mine\.yaml: line 3: field 'sft\.batch'"):
        Recipe.load(str(path))


def test_the_visible_gpus_set_the_number_of_processes(tmp_path, monkeypatch):
    listing = "".join(f"echo '{n}, GPU-{n}, {24576 * (n + 1)}'\n" for n in range(4))
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{listing}")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-3,1")
    assert [gpu.total_bytes for gpu in visible_gpus()] == [96 * GIB, 48 * GIB]
    plan = dre_json("train", "sft", "critic-4b", "--dry-run", cwd=tmp_path)
    assert plan["command"].count("GPU-3,1") == 2
    assert "--num_processes 2 " in plan["command"]
    assert plan["checks"][0]["detail"].endswith("2 devices × a micro-batch of 1 × 4")


@pytest.mark.parametrize("stage", ["sft", "grpo"])
def test_the_recipes_fit_their_cards_and_full_training_does_not_fit_a_small_one(stage):
    def fits(name, cards, size):
        recipe = Recipe.load(name, [f"processes={cards}"])
        tokens = recipe.data.max_prompt_tokens + recipe.data.max_reply_tokens
        return peak_bytes(QWEN3_4B, recipe, stage, tokens, size * GIB) < size * GIB

    assert (fits("critic-4b", 8, 80), fits("critic-4b-lora", 1, 24)) == (True, True)
    assert not fits("critic-4b", 1, 24)


def test_the_weights_are_counted_as_published():
    assert QWEN3_4B.weights == pytest.approx(4.02e9, rel=0.01)
    assert replace(QWEN3_4B, is_tied=False).weights == pytest.approx(4.41e9, rel=0.01)
