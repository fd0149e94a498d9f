"""GRPO through TRL, on one GPU or a CPU."""

import math
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from dre.errors import InputError
from training.backends.trl import setup
from training.backends.trl.validation import Validation
from training.data.lengths import prompt_ids
from training.data.parquet import read_rows
from training.recipes.recipe import Recipe
from training.rewards.verdict import trl_verdict_reward
from training.stages.folder import StageFolder, grpo_start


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


def train(recipe: Recipe) -> None:
    start, grpo = str(grpo_start(recipe)), recipe.grpo
    tokenizer = setup.load_tokenizer(start)
    rows, limit = read_rows(recipe.data_folder, "grpo"), recipe.data.max_prompt_tokens
    fitting = [row for row in rows if len(prompt_ids(tokenizer, row["prompt"])) <= limit]
    if len(fitting) < len(rows):
        setup.say(f"Left out as too long, and not cut: {len(rows) - len(fitting):,} prompts")
    if len(fitting) < grpo.batch:
        raise InputError(f"{recipe.data_folder}: {len(fitting)} prompts fit, less than one batch")
    trainer = GRPOTrainer(
        start,
        reward_funcs=trl_verdict_reward,
        args=GRPOConfig(**arguments(recipe)),
        train_dataset=Dataset.from_list(fitting),
        processing_class=tokenizer,
        peft_config=setup.lora_config(grpo),
    )
    trainer.add_callback(Validation(trainer, tokenizer, recipe, grpo.validate_every))
    setup.train_and_save(trainer, recipe, StageFolder(recipe, "grpo"))


if __name__ == "__main__":
    setup.run_program(train)
