"""GRPO through TRL, on one GPU or a CPU."""

import math
from collections.abc import Callable
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from dre.errors import InputError
from dre.text.reasoning import reply_text
from training.backends.rollouts import Rollout, keep_sample, log_figures, rollout_figures
from training.backends.trl import setup
from training.backends.trl.timing import Timing
from training.backends.trl.validation import Validation
from training.data.parquet import read_rows
from training.data.tokenizing import load_tokenizer, prompt_ids
from training.recipes.recipe import Recipe
from training.rewards.verdict import trl_verdict_reward
from training.stages.folder import StageFolder, grpo_start

Reward = Callable[..., list[float]]


def arguments(recipe: Recipe) -> dict[str, Any]:
    grpo = recipe.grpo
    return setup.shared_arguments(recipe, grpo, StageFolder(recipe, "grpo")) | {
        "gradient_accumulation_steps": grpo.batch * grpo.rollouts // grpo.micro_batch,
        # A whole batch's rollouts at once would not fit in memory.
        "generation_batch_size": math.lcm(grpo.rollouts, grpo.micro_batch),
        "num_generations": grpo.rollouts,
        "temperature": grpo.temperature,
        "max_completion_length": recipe.data.max_reply_tokens,
        "beta": grpo.kl,
        "lr_scheduler_type": "constant",  # as in verl
    }


class _WithoutUniformGroups(GRPOTrainer):  # type: ignore[misc]
    """Skips the rollouts with no advantage, whose only gradient would be the KL term's."""

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        is_kept = inputs["advantages"] != 0
        is_empty = not is_kept.any()
        is_kept[0] |= is_empty  # the trainer needs a loss to call backward on
        rows = {k: v[is_kept] for k, v in inputs.items() if torch.is_tensor(v) and v.dim()}
        return super()._compute_loss(model, inputs | rows) * (not is_empty)


class _Rollouts(TrainerCallback):  # type: ignore[misc]
    """Sees each rollout as it is rewarded, and logs the step's when the step ends."""

    def __init__(self, recipe: Recipe, reward: Reward) -> None:
        self._recipe, self._reward, self._rollouts = recipe, reward, list[Rollout]()

    def verdict(self, **batch: Any) -> list[float]:
        columns = batch["prompts"], batch["completions"], batch["reward_model"]
        for prompt, completion, truth in zip(*columns, strict=True):
            text, label = reply_text(completion[-1]), truth["ground_truth"]
            self._rollouts.append(Rollout(input=prompt[-1]["content"], output=text, gts=label))
        return self._reward(**batch)

    def on_step_end(self, _arguments: Any, state: Any, _control: Any, **_: Any) -> None:
        stage, mode = StageFolder(self._recipe, "grpo").path, self._recipe.mode
        log_figures(stage, state.global_step, "rollouts", rollout_figures(self._rollouts, mode))
        keep_sample(stage, state.global_step, self._rollouts, mode)
        self._rollouts.clear()


def train(recipe: Recipe, reward: Reward = trl_verdict_reward) -> None:
    start, grpo = str(grpo_start(recipe)), recipe.grpo
    tokenizer = load_tokenizer(start)
    rows, limit = read_rows(recipe.data_folder, "grpo"), recipe.data.max_prompt_tokens
    fitting = [row for row in rows if len(prompt_ids(tokenizer, row["prompt"])) <= limit]
    if len(fitting) < len(rows):
        setup.say(f"Left out as too long, and not cut: {len(rows) - len(fitting):,} prompts")
    if len(fitting) < grpo.batch:
        raise InputError(f"{recipe.data_folder}: {len(fitting)} prompts fit, less than one batch")
    rollouts = _Rollouts(recipe, reward)
    trainer = (_WithoutUniformGroups if grpo.drop_uniform_groups else GRPOTrainer)(
        start,
        reward_funcs=rollouts.verdict,
        args=GRPOConfig(**arguments(recipe)),
        train_dataset=Dataset.from_list(fitting),
        processing_class=tokenizer,
        peft_config=setup.lora_config(grpo),
        callbacks=[Timing(), rollouts],
    )
    trainer.add_callback(Validation(trainer, tokenizer, recipe, grpo.validate_every))
    setup.train_and_save(trainer, recipe, StageFolder(recipe, "grpo"))


if __name__ == "__main__":
    setup.run_program(train)
