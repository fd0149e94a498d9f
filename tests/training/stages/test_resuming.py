import json

import pytest

from dre import InputError
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/grpo.parquet").write_text("rows")

    def make(*changes):
        settings = [f"output={tmp_path}", "processes=8", "grpo.micro_batch=2", *changes]
        return StageFolder(Recipe.load("critic-4b", settings), "grpo")

    with make().claimed(restart=False):
        return make


def override(text):
    return f"grpo.verl_overrides=[{text}]"


@pytest.mark.parametrize(
    "change",
    [
        "grpo.micro_batch=1",
        "grpo.epochs=5",
        "grpo.max_steps=100",
        "grpo.rollout_memory=0.4",
        override("actor_rollout_ref.actor.fsdp_config.optimizer_offload=true"),
        override("actor_rollout_ref.rollout.max_num_seqs=64"),
    ],
)
def test_a_cure_for_memory_or_a_shorter_run_resumes(folder, change):
    assert folder(change).changed_settings() == []


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("grpo.learning_rate=1e-5", r"grpo.learning_rate \(was 1e-0?6, now 1e-05\)"),
        (override("actor_rollout_ref.actor.optim.lr=1e-5"), r"optim.lr \(was unset, now 1e-5\)"),
        (override("+trainer.n_gpus_per_node=4"), "n_gpus_per_node"),
        ("processes=4", r"the number of GPUs \(was 8, now 4\)"),
        ("nodes=2", r"the number of GPUs \(was 8, now 16\)"),
        ("data.max_reply_tokens=64", "data.max_reply_tokens"),
    ],
)
def test_another_experiment_is_refused_by_name(folder, change, named):
    with pytest.raises(InputError, match=named), folder(change).claimed(restart=False):
        pass


def test_other_data_is_refused(folder, tmp_path):
    (tmp_path / "data/grpo.parquet").write_text("other rows")
    assert folder().changed_settings() == ["the data"]


def test_a_finished_stage_trains_on_only_if_asked_for_more(folder):
    folder().mark_done()
    assert [folder(f"grpo.epochs={n}").is_done for n in (5, 20, 21)] == [True, True, False]


def test_a_run_of_the_first_release_is_guarded_by_its_saved_recipe(folder):
    stage = folder()
    stage.recipe_file.write_text("processes: 8\ngrpo: {verl_overrides: [algorithm.gamma=0.9]}")
    kept = {k: v for k, v in stage.started_with.items() if k.startswith(("grpo.b", "the data"))}
    (stage.path / "state.json").write_text(json.dumps({"version": 1, "settings": kept}))
    same = override("algorithm.gamma=0.9")
    assert folder(same).changed_settings() == []
    assert folder(same, "processes=4").changed_settings() == ["the number of GPUs (was 8, now 4)"]
