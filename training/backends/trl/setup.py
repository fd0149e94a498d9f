"""What SFT and GRPO through TRL have in common."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig

from dre.errors import InputError
from training.backends.trl import cpu_attention
from training.recipes.recipe import Grpo, Recipe, Sft
from training.stages import checkpoints
from training.stages.folder import StageFolder

_PREFIX = "checkpoint-"


def run_program(train: Callable[[Recipe], None]) -> None:
    try:
        train(Recipe.load(sys.argv[1]))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def shared_arguments(recipe: Recipe, stage: Sft | Grpo, folder: StageFolder) -> dict[str, Any]:
    is_gpu = recipe.device == "gpu"
    is_mixed_on_cpu = not is_gpu and recipe.cpu_bfloat16 and _cpu_has_bfloat16()
    # Steps of 1e-5 vanish in bfloat16, so weights that are trained stay in float32.
    loading = {"dtype": "bfloat16" if is_gpu and stage.lora else "float32"}
    if is_mixed_on_cpu:
        loading["attn_implementation"] = cpu_attention.NAME
    return {
        "output_dir": str(folder.path),
        "run_name": f"{recipe.output.name}-{folder.path.name}",
        "report_to": list(recipe.report_to) or "none",
        "seed": recipe.seed,
        "learning_rate": stage.learning_rate,
        "num_train_epochs": stage.epochs,
        "max_steps": stage.max_steps or -1,
        "per_device_train_batch_size": stage.micro_batch,
        "logging_steps": 1,
        "include_num_input_tokens_seen": "no" if isinstance(stage, Grpo) else "all",
        "save_steps": stage.save_every,
        "save_total_limit": 2,
        "use_cpu": not is_gpu,
        "bf16": is_gpu or is_mixed_on_cpu,
        "activation_checkpointing": is_gpu,
        "dataloader_pin_memory": is_gpu,
        "model_init_kwargs": loading,
    }


def _cpu_has_bfloat16() -> bool:
    """Without these instructions, bfloat16 is emulated, and is slower than float32."""
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))


def lora_config(stage: Sft | Grpo) -> Any:
    if stage.lora is None:
        return None
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=stage.lora.rank,
        lora_alpha=stage.lora.alpha,
        target_modules="all-linear",
    )


def say(message: str) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(message, file=sys.stderr, flush=True)


def train_and_save(trainer: Any, recipe: Recipe, folder: StageFolder) -> None:
    arguments = trainer.args
    # A launcher that starts fewer processes than asked would silently shrink the batch.
    devices = arguments.world_size * max(arguments.n_gpu, 1)
    if devices != recipe.processes:
        raise InputError(f"the run is set up for {recipe.processes} devices, and has {devices}")
    whole = _whole_checkpoints(folder.path)
    if arguments.process_index == 0:
        checkpoints.remove_checkpoints(folder.path, _PREFIX, keep=list(whole)[-2:])
    checkpoint = whole[max(whole)] if whole else None
    if checkpoint:
        say(f"Resuming from {checkpoint}")
    trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
    trainer.save_model(str(folder.final))
    trainer.save_state()
    trainer.accelerator.wait_for_everyone()
    trainer.accelerator.end_training()


def _whole_checkpoints(folder: Path) -> dict[int, Path]:
    """The trainer's state is written last, so a checkpoint that a kill tore has none."""
    return {
        step: path
        for step, path in checkpoints.checkpoints_in(folder, _PREFIX).items()
        if (state := path / "trainer_state.json").exists() and state.read_text().endswith("}\n")
    }
