"""Our settings, data, rewards and export, against the real verl. No Ray cluster is started."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import dre as library
import training
from dre.records import Record
from tests.support import CREWS, missing
from tests.training_samples import SMALL_TOY, run_sft, torchrun, write_recipe
from training.backends.rollouts import METRICS, read_metrics
from training.backends.verl.command import overrides
from training.backends.verl.watching import catch_up
from training.data.building import build_data
from training.data.card import read_card
from training.data.lengths import Lengths
from training.data.toy import toy_records
from training.recipes.recipe import Grpo, Recipe
from training.rewards import generator_rows
from training.stages.folder import StageFolder, grpo_start

CLEAN = "Fine.\n<judgment>clean</judgment>"
ODD_FOLDER = "my runs/a,b=[c] é's"
# With an unmerged adapter, verl's validation asks vLLM, which is not installed, about the rank.
NO_VLLM = "grpo.verl_overrides=[actor_rollout_ref.model.lora.merge=true]"
DROP = "grpo.drop_uniform_groups=true"


@pytest.fixture(scope="module")
def python():
    return os.environ.get("DRE_VERL_PYTHON") or missing(
        "verl; see scripts/install_verl_for_checks.sh"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("verl")


@pytest.fixture(scope="module")
def read_by_verl(python, folder, tiny_qwen, leagues):
    recipe = Recipe.load(str(write_recipe(folder, tiny_qwen, processes=1)))
    lengths = Lengths.of_model(recipe.model)
    ours = overrides(
        recipe, build_data([leagues], recipe.data_folder, recipe, lengths, overwrite=False)
    )
    shutil.copytree(tiny_qwen, grpo_start(recipe))
    rows = generator_rows([Record(table=CREWS, question="How many points has Tern?", gold="874")])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "questions.parquet")
    for_generator = [
        f"data.train_files={folder / 'questions.parquet'}",
        "data.max_prompt_length=2000",
        "reward.custom_reward_function.path=pkg://training.rewards",
        "reward.custom_reward_function.name=verl_process_reward",
        "+reward.custom_reward_function.reward_kwargs.judge=cells",
    ]

    def shipped(*changes, name="critic-4b"):
        return "describe", overrides(Recipe.load(name, ["processes=8", *changes]), None)

    answers = [f"{work}Final Answer: 874" for work in ("Tern has 874 points.\n", "")]
    jobs = {
        "paper": shipped(),
        "synthetic": shipped(name="critic-4b-synthetic"),
        "changed": shipped(
            "nodes=2", "grpo.lora.rank=8", f"output={ODD_FOLDER}", "report_to=[wandb]", NO_VLLM
        ),
        "packed": (
            "describe",
            overrides(Recipe.load("critic-4b", ["processes=8", DROP]), None, packs=True),
        ),
        "misspelt": shipped("grpo.verl_overrides=[trainer.totl_epochs=1]"),
        "verdicts": ("score", ours, [CLEAN, CLEAN * 2], str(folder / "grpo/rollouts")),
        "process": ("score", ours + for_generator, answers),
        "fused": ("fused_error", ours),
    }
    script = Path(__file__).with_name("verl_contract.py")
    done = subprocess.run([python, script], input=json.dumps(jobs), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", ["paper", "synthetic", "packed"])
def test_verl_accepts_the_recipes_and_loads_our_reward(read_by_verl, name):
    expected = {
        "estimator": "compute_grpo_outcome_advantage",
        "reward": "verl_verdict_reward",
        "gpus": 8,
        "learning_rate": 1e-6,
    }
    assert read_by_verl[name].items() >= expected.items()


def test_nodes_lora_and_an_odd_path_reach_verl_and_a_misspelling_does_not(read_by_verl):
    path = str(Path(ODD_FOLDER, "data/grpo.parquet").absolute())
    assert (
        read_by_verl["changed"].items() >= {"gpus": 16, "lora_rank": 8, "train_files": path}.items()
    )
    assert "totl_epochs" in read_by_verl["misspelt"]["error"]


def test_verl_keeps_every_row_and_pays_our_rewards(read_by_verl, folder):
    assert [reward for _, reward in read_by_verl["verdicts"]] == [0, 0, 1, 0] * 8
    assert [reward for _, reward in read_by_verl["process"]] == [1, 0.7]
    catch_up(StageFolder(Recipe(output=folder), "grpo"), "reason", is_running=False)
    logged = json.loads((folder / "grpo/metrics.jsonl").read_text())
    assert logged["rollouts/format_failures"] == logged["rollouts/groups_without_variance"] == 0.5


def test_the_fused_head_scores_qwen3_as_the_plain_one_does(read_by_verl):
    assert read_by_verl["fused"] < 1e-4


def test_an_export_of_verls_shards_keeps_the_lora_weights(python, tmp_path, tiny_qwen):
    import torch
    from transformers import AutoModelForCausalLM

    from training.export.weights import write_whole_model

    torchrun(python, "verl_shards.py", tiny_qwen, tmp_path / "actor")
    assert len(list(tmp_path.glob("actor/model_world_size_2_rank_*.pt"))) == 2

    (tmp_path / "whole").mkdir()
    write_whole_model(str(tmp_path / "actor"), tmp_path / "whole", "auto")
    expected = torch.tensor(json.loads((tmp_path / "logits.json").read_text()))
    whole, base = (
        AutoModelForCausalLM.from_pretrained(each)(torch.arange(9)[None]).logits
        for each in (tmp_path / "whole", tiny_qwen)
    )
    assert (whole - expected).abs().max() < 0.02 < 0.2 < (base - expected).abs().max()


def test_verls_engine_updates_the_policy_and_its_best_shards_become_a_judge(python, tmp_path):
    import torch
    from transformers import AutoModelForCausalLM

    from training.export.export import export, find_source

    recipe = Recipe.load("toy", [*SMALL_TOY, f"output={tmp_path}", "processes=1"])
    training.run(recipe, start="collect", until="data")
    run_sft(recipe)
    steps = {"max_steps": 3, "validate_every": 1, "save_every": 1}
    recipe.grpo = Grpo(batch=4, micro_batch=8, learning_rate=1e-3, **steps)
    recipe.processes, stage = 2, StageFolder(recipe, "grpo")
    settings = overrides(recipe, read_card(recipe.data_folder, recipe.mode))
    settings += [
        f"actor_rollout_ref.{role}.fsdp_config.use_torch_compile=false" for role in ("actor", "ref")
    ]
    (tmp_path / "overrides.json").write_text(json.dumps(settings))
    with stage.claimed(restart=False):
        torchrun(python, "verl_training.py", tmp_path / "overrides.json", tmp_path / "steps.json")
        catch_up(stage, recipe.mode, is_running=False)
        stage.mark_done()

    taken = json.loads((tmp_path / "steps.json").read_text())
    # Each update made the rollouts with an advantage likelier, and those without less likely.
    assert [0 < step["reward"] < 1 and step["gain"] > 0 for step in taken] == [True] * 3
    f1s = [
        line["validation/f1"]
        for line in read_metrics(stage.path / METRICS)
        if "validation/f1" in line
    ]
    assert (len(f1s), stage.best.f1) == (3, max(f1s))
    assert len(list(stage.weights.glob("model_world_size_2_rank_*.pt"))) == 2

    export(recipe, find_source(recipe, None), tmp_path / "critic", overwrite=False)
    expected = torch.tensor(taken[stage.best.step - 1]["logits"])
    exported, start = (
        AutoModelForCausalLM.from_pretrained(each, dtype="float32")(torch.arange(9)[None]).logits[
            0, -1
        ]
        for each in (tmp_path / "critic", grpo_start(recipe))
    )
    assert 2 * (exported - expected).abs().mean() < (start - expected).abs().mean()
    (record,) = toy_records(1, seed=99)
    judge = f"critic:hf:{tmp_path / 'critic'}"
    assert library.check(record.table, record.responses[0].text, judge=judge).status != "unknown"
