"""Real SFT, GRPO and export, on a tiny model of Qwen3's architecture."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dre as library
from tests.support import CREWS, ROOT, dre
from tests.training_samples import write_recipe
from training.backends.trl.command import trl_command
from training.data.building import build_data
from training.data.lengths import Lengths
from training.data.tokenizing import load_tokenizer
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder

SHORT = {"max_steps": 4, "save_every": 2}


def prepared(folder, model, records, **sections):
    path = write_recipe(folder, model, **sections)
    recipe = Recipe.load(str(path), ["processes=1"])
    build_data([records], recipe.data_folder, recipe, Lengths.of_model(str(model)), overwrite=False)
    return recipe


def history(recipe, stage, key):
    state = json.loads((recipe.output / stage / "trainer_state.json").read_text())
    return [entry[key] for entry in state["log_history"] if key in entry]


def weights(folder):
    from safetensors.torch import load_file

    return load_file(folder / "model.safetensors")


def distance(first, second):
    ours, theirs = weights(first), weights(second)
    return max(float((ours[name] - theirs[name]).abs().max()) for name in ours)


def run_sft(recipe):
    from training.backends.trl.sft import train

    folder = StageFolder(recipe, "sft")
    with folder.claimed(restart=False):
        train(recipe)
        folder.mark_done()
    return recipe


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory, tiny_qwen, leagues):
    return run_sft(prepared(tmp_path_factory.mktemp("plain"), tiny_qwen, leagues, sft=SHORT))


def test_two_processes_match_one(plain_run, tmp_path, tiny_qwen, leagues):
    recipe = prepared(tmp_path, tiny_qwen, leagues, sft=SHORT)
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    dre("train", "sft", tmp_path / "recipe.yaml", "--processes", 2, env=environment)
    assert len(list(recipe.output.glob("sft/checkpoint-4/rng_state_*.pth"))) == 2
    assert history(recipe, "sft", "loss") == pytest.approx(history(plain_run, "sft", "loss"), 1e-3)
    assert history(recipe, "sft", "eval_format_failures") == [1]


def test_fewer_processes_than_planned_are_refused(tmp_path, tiny_qwen, leagues):
    recipe = prepared(tmp_path, tiny_qwen, leagues, sft=SHORT)
    with pytest.raises(library.InputError, match="set up for 2 devices, and has 1"):
        run_sft(recipe.model_copy(update={"processes": 2}))


def test_a_resumed_run_matches_an_uninterrupted_one(plain_run, tmp_path, capsys):
    recipe = plain_run.model_copy(update={"output": tmp_path / "run"})
    shutil.copytree(plain_run.output, recipe.output)
    shutil.rmtree(recipe.output / "sft/final")
    (recipe.output / "sft/checkpoint-4/trainer_state.json").unlink()  # as a kill would leave it
    run_sft(recipe)
    assert "checkpoint-2" in capsys.readouterr().err
    assert history(recipe, "sft", "loss") == history(plain_run, "sft", "loss")
    assert distance(recipe.output / "sft/final", plain_run.output / "sft/final") == 0


def test_other_settings_never_continue_a_run(plain_run):
    path = plain_run.output.parent / "recipe.yaml"
    assert "sft.epochs" in dre("train", "sft", path, "--set", "sft.epochs=1", expect=2).stderr
    assert "already finished" in dre("train", "sft", path, "--set", "sft.save_every=9").stderr


def test_the_loss_is_on_the_reply_alone_and_a_long_example_is_dropped_whole(plain_run, capsys):
    from training.backends.trl.sft import tokenized

    tokenizer = load_tokenizer(plain_run.model)
    examples = tokenized(plain_run, tokenizer)
    replies = {tokenizer.decode([x for x in each["labels"] if x >= 0]) for each in examples}
    assert replies == {
        "Another row's.\n<judgment>incorrect_citation</judgment><|im_end|>",
        "The segment agrees with the table.\n<judgment>clean</judgment><|im_end|>",
    }
    limited = plain_run.model_copy(deep=True)
    limited.data.max_prompt_tokens = sorted(each["labels"].count(-100) for each in examples)[24]
    kept = tokenized(limited, tokenizer)
    assert len(kept) < len(examples) and all(each in examples for each in kept)
    assert "Left out as too long" in capsys.readouterr().err


def test_shared_prompts_train_as_plain_batches_do(tmp_path, tiny_qwen, leagues):
    from training.backends.trl import shared_prompts
    from training.backends.trl.sft import tokenized

    # One batch holds all the examples, so that their order cannot matter.
    runs = [
        run_sft(
            prepared(
                tmp_path / str(shares),
                tiny_qwen,
                leagues,
                data={"sft": 8},
                sft={"batch": 8, "micro_batch": 4, "epochs": 3, "share_prompts": shares},
            )
        )
        for shares in (False, True)
    ]
    for key in ("loss", "grad_norm"):
        assert history(runs[1], "sft", key) == pytest.approx(history(runs[0], "sft", key), 1e-3)
    examples = tokenized(runs[1], load_tokenizer(str(tiny_qwen)))
    shared = shared_prompts.collate(examples)["input_ids"].numel()
    assert shared < 0.7 * sum(len(each["input_ids"]) for each in examples)


def test_lora_survives_both_stages_and_the_export(tmp_path, tiny_qwen, leagues):
    import torch
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoModelForCausalLM

    from training.export.export import export, find_source

    lora = {"lora": {"rank": 2, "alpha": 8}}
    recipe = run_sft(prepared(tmp_path, tiny_qwen, leagues, sft=SHORT | lora, grpo=lora))
    export(recipe, find_source(recipe, None), tmp_path / "critic", overwrite=False)
    adapted = AutoPeftModelForCausalLM.from_pretrained(recipe.output / "sft/final")
    merged, base = map(AutoModelForCausalLM.from_pretrained, (tmp_path / "critic", tiny_qwen))
    logits = [model(torch.arange(9)[None]).logits for model in (merged, adapted, base)]
    assert torch.allclose(logits[0], logits[1], atol=1e-4)
    assert not torch.allclose(logits[0], logits[2], atol=1e-2)

    dre("train", "grpo", tmp_path / "recipe.yaml")
    adapter = json.loads((recipe.output / "grpo/final/adapter_config.json").read_text())
    assert distance(Path(adapter["base_model_name_or_path"]), tmp_path / "critic") == 0
    # This model cannot write a verdict, so no rollout earned anything, and GRPO moved no weight.
    assert "changes nothing" in dre("train", "export", tmp_path / "recipe.yaml", expect=2).stderr
    assert not list(recipe.output.glob("critic*"))


def test_an_export_refuses_lost_weights_and_a_folder_of_the_users(plain_run, tmp_path):
    from safetensors.torch import save_file

    from training.export.export import export, find_source

    broken = shutil.copytree(plain_run.output / "sft/final", tmp_path / "broken")
    kept = {name: each.clone() for name, each in weights(broken).items() if "1.mlp" not in name}
    save_file(kept, broken / "model.safetensors")
    with pytest.raises(library.InputError, match="3 weights are missing"):
        export(plain_run, find_source(plain_run, str(broken)), tmp_path / "a", overwrite=False)
    with pytest.raises(library.InputError, match="not an exported critic"):
        export(plain_run, find_source(plain_run, "sft"), broken, overwrite=True)


def test_the_gpu_settings_are_read_by_accelerate_and_trl(tiny_qwen, monkeypatch):
    from accelerate import FullyShardedDataParallelPlugin
    from accelerate.commands.launch import launch_command_parser
    from accelerate.utils import prepare_multi_gpu_env
    from trl import GRPOConfig, SFTConfig

    from training.backends.trl import grpo, sft

    recipe = Recipe.load("critic-4b", ["processes=4"])
    launch = launch_command_parser().parse_args(
        trl_command(recipe, StageFolder(recipe, "sft"), []).arguments[3:]
    )
    assert (launch.module, launch.training_script) == (True, "training.backends.trl.sft")
    launch.main_process_port = 0  # or it would probe its usual port
    for name, value in prepare_multi_gpu_env(launch).items():
        if name.startswith("FSDP_"):
            monkeypatch.setenv(name, value)
    plugin = FullyShardedDataParallelPlugin()
    assert (plugin.fsdp_version, plugin.state_dict_type.name) == (2, "FULL_STATE_DICT")
    assert plugin.reshard_after_forward is True

    here = {"use_cpu": True}
    config = SFTConfig(**sft.arguments(recipe) | here)
    assert config.gradient_accumulation_steps * config.per_device_train_batch_size * 4 == 8
    assert (config.max_length, config.bf16) == (None, True)
    config = GRPOConfig(**grpo.arguments(Recipe.load("critic-4b-lora")) | here)
    assert config.gradient_accumulation_steps * config.per_device_train_batch_size == 16 * 8


def test_the_script_makes_a_critic_that_judges_and_then_skips_what_is_done(
    tmp_path, tiny_qwen, leagues
):
    benchmark = tmp_path / "finqa"
    benchmark.mkdir()
    table = [CREWS["header"], *CREWS["rows"]]
    question = {"question": "Who won?", "exe_ans": 1, "answer": "1"}
    example = {"id": "a", "pre_text": [], "post_text": [], "table": table, "qa": question}
    (benchmark / "test.json").write_text(json.dumps([example]))
    path = write_recipe(
        tmp_path,
        tiny_qwen,
        sft={"epochs": 20, "micro_batch": 4, "share_prompts": True},
        # So warm that some rollouts go wrong: groups that all agree would move no weight.
        grpo={"learning_rate": 1e-4, "temperature": 1.35},
        collect={"benchmark": "finqa", "generator": str(tiny_qwen)},
        trial={"questions": 2, "samples": 2, "max_tokens": 8},
    )
    environment = os.environ | {
        "DRE": str(Path(sys.executable).with_name("dre")),
        "BENCHMARK_FROM": str(benchmark),
    }

    def reproduce(**variables):
        command = [ROOT / "scripts/reproduce.sh", path]
        return subprocess.run(command, env=environment | variables, capture_output=True, text=True)

    refused = reproduce()
    assert (refused.returncode, "name an annotator" in refused.stderr) == (2, True)
    done = reproduce(RESPONSES=str(leagues))
    assert done.returncode == 0, done.stderr[-3000:]

    recipe, run = Recipe.load(str(path)), tmp_path / "run"
    assert history(recipe, "sft", "eval_format_failures")[-1] == 0
    assert 0 < distance(run / "sft/final", run / "grpo/final") < 0.01
    assert distance(run / "grpo/final", run / "critic") == 0
    for key in ("reward", "format_failures", "frac_reward_zero_std", "eval_f1"):
        assert history(recipe, "grpo", key)
    assert list(run.glob("grpo/tensorboard/events*"))
    measured = json.loads((run / "critic/measurements.json").read_text())
    assert [measured["figures"][each]["format_failures"] for each in ("real", "synthetic")] == [
        0,
        0,
    ]
    assert (
        f"{measured['figures']['real']['f1']['value']:.2f}"
        in (run / "critic/README.md").read_text()
    )
    checked = library.check(CREWS, "Tern has 7 wins.", judge=f"critic:hf:{run / 'critic'}")
    assert checked.status == ("dre" if checked.score >= measured["threshold"] else "clean")
    assert "vote" in next(library.read_records(run / "voted.jsonl.gz")).to_dict()

    stamp = (run / "critic/model.safetensors").stat().st_mtime_ns
    again = reproduce(RESPONSES=str(leagues))
    assert again.returncode == 0 and "data: done before" in again.stderr
    assert (run / "critic/model.safetensors").stat().st_mtime_ns == stamp
