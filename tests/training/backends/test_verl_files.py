"""Following a verl run by its files. `tests/real` has verl itself write them."""

import json

import pytest

from training.backends.verl.command import overrides, verl_command
from training.backends.verl.watching import catch_up
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder
from training.stages.preflight.hardware import Gpu

CLEAN, FAULTY = "<judgment>clean</judgment>", "Not so. <judgment>incorrect_citation</judgment>"


@pytest.fixture
def folder(tmp_path):
    return StageFolder(Recipe(output=tmp_path), "grpo")


def dump(folder, kind, step, on_clean, on_faulty):
    groups = {"clean": on_clean, "incorrect_citation": on_faulty}
    lines = [{"input": t, "gts": t, "output": each} for t, all_ in groups.items() for each in all_]
    (folder.path / kind).mkdir(parents=True, exist_ok=True)
    (folder.path / kind / f"{step}.jsonl").write_text("\n".join(map(json.dumps, lines)))


def save(folder, step, *, is_whole=True):
    (actor := folder.path / f"global_step_{step}/actor").mkdir(parents=True)
    for name in ("model", "optim"):
        (actor / f"{name}_world_size_1_rank_0.pt").write_text(str(step))
    if is_whole:
        (folder.path / "latest_checkpointed_iteration.txt").write_text(str(step))


def test_rollouts_give_the_figures_that_verl_does_not_log_and_a_sample(folder):
    dump(folder, "rollouts", 7, [CLEAN, CLEAN], [FAULTY, "?"])
    catch_up(folder, "reason")
    assert not (folder.path / "metrics.jsonl").exists()
    catch_up(folder, "reason", is_running=False)
    assert json.loads((folder.path / "metrics.jsonl").read_text()) == {
        "step": 7,
        "rollouts/f1": 2 / 3,
        "rollouts/reward": 0.75,
        "rollouts/format_failures": 0.25,
        "rollouts/reason_words": 0.5,
        "rollouts/groups_without_variance": 0.5,
    }
    sample = json.loads((folder.path / "samples/7.jsonl").read_text().splitlines()[1])
    assert sample["rollouts"] == [{"text": FAULTY, "reward": 1}, {"text": "?", "reward": 0}]


def test_the_best_weights_outlive_their_checkpoint_and_orphans_go(folder):
    for step, verdict in ((10, CLEAN), (20, FAULTY), (30, CLEAN), (40, CLEAN)):
        save(folder, step)
        dump(folder, "validation", step, [CLEAN], [verdict])
    save(folder, 50, is_whole=False)
    catch_up(folder, "reason")  # these are too fresh to read, and the last is being written
    assert len(list(folder.path.glob("global_step_*"))) == 5
    catch_up(folder, "reason", is_running=False)
    assert sorted(each.name[-2:] for each in folder.path.glob("global_step_*")) == ["30", "40"]
    assert (folder.best.step, folder.best.f1) == (20, 1)
    assert [(each.name[:5], each.read_text()) for each in folder.weights.glob("*.pt")] == [
        ("model", "20")
    ]


def test_every_validated_step_is_saved_and_an_old_run_keeps_its_fsdp(folder, tmp_path):
    recipe = Recipe.load("critic-4b", [f"output={tmp_path}", "grpo.save_every=15"])
    assert "trainer.save_freq=5" in overrides(recipe, None)
    save(folder, 10)
    (folder.path / "global_step_10/actor/fsdp_config.json").write_text('{"FSDP_version": 1}')
    assert "actor_rollout_ref.actor.strategy=fsdp" in overrides(recipe, None)


def test_verl_starts_without_slurms_rocm_variable_or_usage_reports(monkeypatch):
    monkeypatch.delenv("DRE_VERL_PYTHON", raising=False)
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "0,1")
    monkeypatch.setenv("VLLM_NO_USAGE_STATS", "0")
    command = verl_command(Recipe(processes=2), None, [Gpu(name, 1) for name in "567"])
    assert command.unset == ("ROCR_VISIBLE_DEVICES",)
    assert command.environment == {
        "RAY_USAGE_STATS_ENABLED": "0",
        "VLLM_NO_USAGE_STATS": "0",
        "CUDA_VISIBLE_DEVICES": "5,6",
    }
