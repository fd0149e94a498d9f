"""Our settings, data, rewards and export, against the real verl. No Ray cluster is started."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from dre.records import Record
from tests.support import CREWS, missing
from tests.training_samples import write_recipe
from training.backends.verl.command import overrides
from training.backends.verl.watching import catch_up
from training.data.building import build_data
from training.data.lengths import Lengths
from training.recipes.recipe import Recipe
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

    launcher = [python, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launcher += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    command = [*launcher, Path(__file__).with_name("verl_shards.py"), tiny_qwen, tmp_path / "actor"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr[-3000:]
    assert len(list(tmp_path.glob("actor/model_world_size_2_rank_*.pt"))) == 2

    (tmp_path / "whole").mkdir()
    write_whole_model(str(tmp_path / "actor"), tmp_path / "whole", "auto")
    expected = torch.tensor(json.loads((tmp_path / "logits.json").read_text()))
    whole, base = (
        AutoModelForCausalLM.from_pretrained(each)(torch.arange(9)[None]).logits
        for each in (tmp_path / "whole", tiny_qwen)
    )
    assert (whole - expected).abs().max() < 0.02 < 0.2 < (base - expected).abs().max()
