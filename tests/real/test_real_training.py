"""Real SFT, GRPO and export, on a tiny model of Qwen3's architecture."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import dre as library
import training
from tests.fake_server import text_events
from tests.support import ROOT, dre, dre_json, write_jsonl
from tests.training_samples import SMALL_TOY, run_sft, save_tiny_qwen, torchrun, write_recipe
from training.backends.rollouts import METRICS, read_metrics
from training.backends.trl.command import trl_command
from training.data.building import build_data
from training.data.lengths import Lengths
from training.data.parquet import read_rows
from training.data.tokenizing import load_tokenizer
from training.data.toy import toy_records
from training.recipes.recipe import Recipe, Trial
from training.stages.folder import StageFolder
from training.stages.preflight.hardware import Gpu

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
    return max(float((ours[name] - theirs[name]).abs().max()) for name in theirs)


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


def test_fsdp2_trains_keeps_the_best_and_resumes_as_one_process_does(plain_run, tmp_path):
    recipe = plain_run.model_copy(update={"output": tmp_path, "processes": 2})
    shutil.copytree(plain_run.data_folder, recipe.data_folder)
    (tmp_path / "recipe.yaml").write_text(recipe.to_yaml())
    variables = fsdp_variables(recipe) | {"ACCELERATE_USE_FSDP": "true"}
    torchrun(sys.executable, "fsdp_training.py", tmp_path / "recipe.yaml", **variables)
    assert history(recipe, "sft", "loss") == pytest.approx(history(plain_run, "sft", "loss"), 1e-3)
    assert distance(tmp_path / "sft/best", plain_run.output / "sft/best") < 2e-3

    shutil.move(tmp_path / "sft/final", tmp_path / "uninterrupted")
    shutil.rmtree(tmp_path / "sft/checkpoint-4")
    torchrun(sys.executable, "fsdp_training.py", tmp_path / "recipe.yaml", **variables)
    assert distance(tmp_path / "sft/final", tmp_path / "uninterrupted") == 0


def launch_arguments(recipe):
    from accelerate.commands.launch import launch_command_parser

    on_gpus = recipe.model_copy(update={"device": "gpu"})
    command = trl_command(on_gpus, StageFolder(recipe, "sft"), [Gpu("2", 1), Gpu("3", 1)])
    return launch_command_parser().parse_args(command.arguments[3:])


def fsdp_variables(recipe):
    """As accelerate's launcher would set them from our flags."""
    from accelerate.utils import prepare_multi_gpu_env

    launch = launch_arguments(recipe)
    launch.main_process_port = 0  # or it would probe its usual port
    return {k: v for k, v in prepare_multi_gpu_env(launch).items() if k.startswith("FSDP_")}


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


def test_a_smaller_micro_batch_resumes_the_same_run_and_a_torn_checkpoint_goes(plain_run, tmp_path):
    recipe = plain_run.model_copy(update={"output": tmp_path / "run"}, deep=True)
    shutil.copytree(plain_run.output, recipe.output)
    (recipe.output / "sft/checkpoint-4").rename(torn := recipe.output / "sft/checkpoint-5")
    (torn / "trainer_state.json").write_text('{"best')
    recipe.sft.micro_batch = 1
    run_sft(recipe)
    assert history(recipe, "sft", "loss") == pytest.approx(history(plain_run, "sft", "loss"), 1e-4)
    assert not torn.exists()


def test_other_settings_never_continue_a_run(plain_run):
    path = plain_run.output.parent / "recipe.yaml"
    refused = dre("train", "sft", path, "--set", "sft.learning_rate=1", expect=2)
    assert "sft.learning_rate (was 0.01, now 1.0)" in refused.stderr
    assert "already finished" in dre("train", "sft", path, "--set", "sft.max_steps=3").stderr


def test_the_best_step_is_exported_and_not_the_last(tmp_path, tiny_qwen, leagues, monkeypatch):
    from training.backends.trl import validation
    from training.export.export import export, find_source

    scores = iter([0.2, 0.9, 0.5])
    monkeypatch.setattr(validation, "summarize", lambda _: {"f1": next(scores)})
    sft = {"max_steps": 3, "validate_every": 1, "save_every": 1}
    recipe = run_sft(prepared(tmp_path, tiny_qwen, leagues, sft=sft))
    before = os.umask(0o027)
    try:
        export(recipe, find_source(recipe, None), critic := tmp_path / "critic", overwrite=False)
    finally:
        os.umask(before)
    run = recipe.output / "sft"
    assert distance(critic, run / "checkpoint-2") == 0 < distance(critic, run / "final")
    assert {stat.S_IMODE(each.stat().st_mode) for each in critic.iterdir()} == {0o640}
    card = (critic / "README.md").read_text()
    assert "at step 2" in card and "rower on leagues, by labels" in card
    assert str(tmp_path) not in card and str(tiny_qwen) not in card
    request = json.loads((critic / "example-request.json").read_text())
    assert request["messages"][0]["content"] == (critic / "prompt.txt").read_text().strip()


def test_sft_ends_with_the_weights_that_are_accurate_enough(
    tmp_path, tiny_qwen, leagues, monkeypatch
):
    from training.backends.trl import validation

    scores = iter([{"f1": 0.67, "reward": 0.5}, {"f1": 0.5, "reward": 0.6}])
    monkeypatch.setattr(validation, "summarize", lambda _: next(scores))
    sft = {"validate_every": 1, "stop_at_accuracy": 0.6}
    recipe = run_sft(prepared(tmp_path, tiny_qwen, leagues, sft=sft))
    assert StageFolder(recipe, "sft").best.step == len(history(recipe, "sft", "loss")) == 2
    assert (recipe.output / "sft/checkpoint-2").exists()


TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}"
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"


@pytest.mark.parametrize(
    ("family", "template"),
    [("llama", TURNS), ("gemma2", NO_SYSTEM + TURNS)],
    ids=["llama", "gemma2"],
)
def test_other_families_train_and_judge(tmp_path, leagues, family, template):
    from transformers import AutoTokenizer

    from training.export.export import export, find_source

    base = save_tiny_qwen(tmp_path / "base", model_type=family)
    tokenizer = AutoTokenizer.from_pretrained(base)
    tokenizer.chat_template, tokenizer.pad_token = template + "<|im_start|>model\n", None
    tokenizer.save_pretrained(base)
    recipe = prepared(tmp_path, base, leagues, mode="verdict", sft={"max_steps": 30})
    measured = export(run_sft(recipe), find_source(recipe, None), tmp_path / "c", overwrite=False)
    assert measured.figures["real"]["format_failures"] == 0
    messages = [{"role": "system", "content": "Check."}, {"role": "user", "content": "This."}]
    served = AutoTokenizer.from_pretrained(tmp_path / "c")
    rendered = served.apply_chat_template(messages, tokenize=False)
    assert ("user\nCheck.\n\nThis." in rendered) == (family == "gemma2")


def test_the_loss_is_on_the_reply_alone_and_a_long_example_is_dropped_whole(plain_run, capsys):
    from training.backends.trl.sft import tokenized

    tokenizer = load_tokenizer(plain_run.model)
    examples = tokenized(plain_run, tokenizer)
    replies = {tokenizer.decode([x for x in each["labels"] if x >= 0]) for each in examples}
    assert replies <= {
        row["completion"][0]["content"] + "<|im_end|>"
        for row in read_rows(plain_run.data_folder, "sft")
    }
    limited = plain_run.model_copy(deep=True)
    limited.data.max_prompt_tokens = max(each["labels"].count(-100) for each in examples) - 1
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


@pytest.mark.parametrize("layout", ["plain", "padded", "shared"])
def test_attention_in_blocks_equals_pytorch_s(tiny_qwen, layout):
    import torch
    from transformers import AutoModelForCausalLM

    from training.backends.trl import cpu_attention, shared_prompts

    ids = torch.randint(3, 200, (2, 300), generator=torch.Generator().manual_seed(0))
    ids[1, :140] = ids[0, :140]
    inputs = {"input_ids": ids}
    if layout == "padded":
        inputs["attention_mask"] = (torch.arange(300) >= torch.tensor([[0], [150]])).long()
    if layout == "shared":
        rows = ids.tolist()
        inputs = shared_prompts.collate(
            [{"input_ids": row, "labels": [-100] * 290 + row[290:]} for row in rows]
        )
    results = []
    for name in ("sdpa", cpu_attention.NAME):
        model = AutoModelForCausalLM.from_pretrained(tiny_qwen, attn_implementation=name)
        logits = model(**inputs).logits[:, -100:]
        logits.square().mean().backward()
        results.append([logits, *(each.grad for each in model.parameters())])
    torch.testing.assert_close(*results, atol=1e-6, rtol=1e-3)


def test_bfloat16_on_a_cpu_trains_as_float32_does(plain_run, tmp_path, tiny_qwen, leagues):
    from training.backends.trl import grpo, sft

    recipe = prepared(tmp_path, tiny_qwen, leagues, sft=SHORT, cpu_bfloat16=True)
    if not sft.arguments(recipe)["bf16"]:
        pytest.skip("this CPU has no bfloat16 instructions")
    losses = [history(each, "sft", "loss") for each in (run_sft(recipe), plain_run)]
    assert losses[0] != losses[1] and losses[0] == pytest.approx(losses[1], 0.02)
    grpo.train(recipe)
    assert len(history(recipe, "grpo", "reward")) == 2


def test_frozen_layers_and_embeddings_stay_as_they_were(tmp_path, tiny_qwen, leagues):
    recipe = run_sft(prepared(tmp_path, tiny_qwen, leagues, sft=SHORT | {"frozen_layers": 1}))
    before, after = weights(tiny_qwen), weights(recipe.output / "sft/final")
    for name in before:
        assert before[name].equal(after[name]) == ("layers.0." in name or "embed" in name), name
    recipe.sft.frozen_layers, recipe.output = 2, tmp_path / "all"
    shutil.copytree(tmp_path / "run/data", recipe.data_folder)
    with pytest.raises(library.InputError, match="is 2, and the model has 2 layers"):
        run_sft(recipe)


def test_lora_survives_both_stages_and_the_export(tmp_path, tiny_qwen, leagues):
    import torch
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoModelForCausalLM

    from training.export.export import export, find_source

    lora = {"lora": {"rank": 2, "alpha": 8}}
    still = lora | {"kl": 0}  # on some CPUs, rounding gives the KL term a gradient
    recipe = run_sft(prepared(tmp_path, tiny_qwen, leagues, sft=SHORT | lora, grpo=still))
    export(recipe, find_source(recipe, None), tmp_path / "critic", overwrite=False)
    adapted = AutoPeftModelForCausalLM.from_pretrained(recipe.output / "sft/best")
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
    from trl import GRPOConfig, SFTConfig

    from training.backends.trl import grpo, sft

    recipe = Recipe.load("critic-4b", ["processes=4"])
    launch = launch_arguments(recipe)
    assert (launch.module, launch.training_script) == (True, "training.backends.trl.sft")
    assert launch.gpu_ids == "2,3"
    for name, value in fsdp_variables(recipe).items():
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


def test_a_smoke_test_builds_random_weights_and_says_what_it_could_not_run(tmp_path):
    config = {"model_type": "llama", "hidden_size": 16, "intermediate_size": 16, "vocab_size": 600}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 1}
    (tmp_path / "config.json").write_text(json.dumps(config))
    changes = [f"model={tmp_path}", "data.max_prompt_tokens=400", "data.max_reply_tokens=24"]
    changes += ["sft.frozen_layers=0"]  # this model has only one
    flags = [word for change in changes for word in ("--set", change)]
    report = dre_json("train", "smoke", "tiny", "--random-weights", *flags, cwd=tmp_path)
    steps = {each["stage"]: each for each in report["steps"]}
    assert [each["outcome"] for each in steps.values()] == ["ok"] * 4
    assert 360 < int(steps["data"]["detail"].split()[-2]) <= 400
    assert all(steps[name]["tokens_per_second"] > 0 for name in ("sft", "grpo"))
    assert all(steps[name]["peak_bytes"] > 1e8 for name in ("sft", "grpo", "export"))
    assert [each.name for each in (tmp_path / "runs/tiny").iterdir()] == ["smoke.json"]


def test_the_script_makes_a_critic_from_ones_own_files_and_then_skips_what_is_done(
    tmp_path, server
):
    toy = Recipe.load("toy", [*SMALL_TOY, f"output={tmp_path / 'toy'}"])
    training.run(toy, start="collect", until="collect")
    asked = {"question": "Who won?", "gold": ["Tern"]}
    records = [each.to_dict() | asked | {"part": each.id % 8} for each in toy_records(120, 0)]
    write_jsonl(tmp_path / "mine.jsonl", records)
    recipe = toy.model_copy(
        update={"toy": None, "model": toy.base_model, "output": tmp_path / "run"}
    )
    recipe.data.split_by, recipe.data.test_values = "part", ["0"]
    recipe.data.max_prompt_tokens, recipe.trial = 200, Trial(questions=2, samples=2, max_tokens=8)
    recipe.grpo.max_steps, recipe.grpo.validate_every, recipe.report_to = 2, 1, ["tensorboard"]
    (tmp_path / "recipe.yaml").write_text(recipe.to_yaml())
    claim = "Tern has 12 wins."
    server.script = lambda body: text_events(claim) if body.get("stream") else claim
    generator = f"openai:m@{server.url}?tokenizer={toy.base_model}"
    variables = {"DRE": str(Path(sys.executable).with_name("dre")), "GENERATOR": generator}
    variables["RESPONSES"] = f"{tmp_path}/min*.jsonl"

    def reproduce(*flags):
        command = [ROOT / "scripts/reproduce.sh", tmp_path / "recipe.yaml", "--from", "collect"]
        environment = os.environ | variables
        return subprocess.run([*command, *flags], env=environment, capture_output=True, text=True)

    done, run = reproduce(), recipe.output
    assert done.returncode == 0, done.stderr[-3000:]
    assert 0 < distance(run / "sft/best", run / "grpo/best") < 0.01
    assert distance(run / "grpo/best", run / "critic") == 0
    logged = {key for line in read_metrics(run / "grpo" / METRICS) for key in line}
    assert logged >= {"rollouts/reward", "rollouts/reason_words", "validation/f1"}
    assert list(run.glob("grpo/tensorboard/events*"))
    sample = json.loads((run / "grpo/samples/2.jsonl").read_text().splitlines()[0])
    assert len(sample["rollouts"]) == recipe.grpo.rollouts
    models = json.loads((run / "comparison.json").read_text())["models"]
    failures = [each["by_origin"]["real"]["format_failures"] for each in models.values()]
    assert (list(models), failures) == (["base", "sft", "grpo"], [1, 0, 0])
    assert "| Untrained | SFT alone | SFT and GRPO |" in done.stdout and "published" in done.stdout
    voted = list(library.read_records(run / "voted.jsonl.gz"))
    assert [(each.part, each.vote is not None) for each in voted] == [(0, True)] * 2

    stamp = (run / "critic/model.safetensors").stat().st_mtime_ns
    again = reproduce()
    assert (again.stdout, again.stderr.count("done before")) == (done.stdout, 4)
    assert (run / "critic/model.safetensors").stat().st_mtime_ns == stamp
    assert "a change in data.sft" in reproduce("--set", "data.sft=64").stderr
