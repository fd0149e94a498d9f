"""Supervised fine-tuning, with the loss on the reply alone."""

import os
from typing import Any

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from dre.errors import InputError
from training.backends.trl import setup, shared_prompts
from training.backends.trl.timing import Timing
from training.backends.trl.validation import Validation
from training.data.parquet import read_rows
from training.data.tokenizing import load_tokenizer, prompt_ids, reply_ids
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder


def arguments(recipe: Recipe) -> dict[str, Any]:
    sft, processes = recipe.sft, recipe.processes or 1
    return setup.shared_arguments(recipe, sft, StageFolder(recipe, "sft")) | {
        "gradient_accumulation_steps": sft.batch // (sft.micro_batch * processes),
        "warmup_steps": sft.warmup,
        "lr_scheduler_type": "linear" if sft.schedule == "linear" else "constant_with_warmup",
        "max_length": None,  # TRL's default cuts at 1,024 tokens, and the verdict falls off
        "train_sampling_strategy": "sequential" if sft.share_prompts else "random",
        "ddp_backend": "gloo" if recipe.device == "cpu" and "WORLD_SIZE" in os.environ else None,
        "ddp_find_unused_parameters": False,
    }


def tokenized(recipe: Recipe, tokenizer: Any) -> list[dict[str, list[int]]]:
    rows, data, examples = read_rows(recipe.data_folder, "sft"), recipe.data, []
    for row in rows:
        prompt = prompt_ids(tokenizer, row["prompt"])
        reply = reply_ids(tokenizer, row["completion"][0]["content"])
        if len(prompt) <= data.max_prompt_tokens and len(reply) <= data.max_reply_tokens:
            labels = [shared_prompts.IGNORED] * len(prompt) + reply
            examples.append({"input_ids": prompt + reply, "labels": labels})
    if len(examples) < len(rows):
        setup.say(f"Left out as too long, and not cut: {len(rows) - len(examples):,} examples")
    # A last, partial batch would be filled differently for each number of processes.
    whole = len(examples) - len(examples) % recipe.sft.batch
    if not whole:
        raise InputError(f"{recipe.data_folder}: {len(examples)} examples fit, less than one batch")
    return examples[:whole]


def freeze(model: Any, layers: int) -> None:
    """The backward pass then ends above these layers."""
    if not layers:
        return
    blocks = model.get_decoder().layers
    if layers >= len(blocks):
        raise InputError(f"sft.frozen_layers is {layers}, and the model has {len(blocks)} layers")
    for module in (model.get_input_embeddings(), *blocks[:layers]):
        module.requires_grad_(False)


def train(recipe: Recipe) -> None:
    tokenizer, sft = load_tokenizer(recipe.base_model), recipe.sft
    trainer = (shared_prompts.SharedPromptTrainer if sft.share_prompts else SFTTrainer)(
        recipe.base_model,
        SFTConfig(**arguments(recipe)),
        data_collator=shared_prompts.collate if sft.share_prompts else None,
        train_dataset=Dataset.from_list(tokenized(recipe, tokenizer)),
        processing_class=tokenizer,
        peft_config=setup.lora_config(sft),
    )
    freeze(trainer.model, sft.frozen_layers)
    trainer.add_callback(Timing())
    trainer.add_callback(
        Validation(trainer, tokenizer, recipe, sft.validate_every, sft.stop_at_accuracy)
    )
    setup.train_and_save(trainer, recipe, StageFolder(recipe, "sft"))


if __name__ == "__main__":
    setup.run_program(train)
