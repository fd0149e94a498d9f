"""Validation F1 during training, from the model's own replies. The best weights are kept."""

import shutil
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import TrainerCallback

from training.backends.rollouts import log_figures
from training.data.parquet import read_rows
from training.data.tokenizing import prompt_ids
from training.recipes.recipe import Recipe
from training.rewards.verdict import score_verdict, summarize
from training.stages import checkpoints

_BATCH, _BATCH_TOKENS = 8, 8192  # at least this many prompts at once, and more if they are short


class Validation(TrainerCallback):  # type: ignore[misc]
    def __init__(
        self,
        trainer: Any,
        tokenizer: Any,
        recipe: Recipe,
        every: int,
        enough: float | None = None,
    ) -> None:
        self._trainer, self._tokenizer = trainer, tokenizer
        self._recipe, self._every, self._enough = recipe, every, enough
        prompts = (
            (prompt_ids(tokenizer, row["prompt"]), row["reward_model"]["ground_truth"])
            for row in read_rows(recipe.data_folder, "validation")
        )
        fitting = (each for each in prompts if len(each[0]) <= recipe.data.max_prompt_tokens)
        self._prompts = sorted(fitting, key=lambda each: len(each[0]))

    def on_step_end(self, _arguments: Any, state: Any, control: Any, **_: Any) -> None:
        is_due = state.global_step % self._every == 0 or state.global_step == state.max_steps
        if not is_due or not self._prompts:
            return
        should_log = control.should_log
        figures = summarize(self._judge_all())
        # Not through the TRL trainer's own `log`, which would spend the step's training metrics.
        record = {f"eval_{name}": value for name, value in figures.items()}
        state.log_history.append(record | {"step": state.global_step})
        self._trainer.callback_handler.on_log(self._trainer.args, state, control, record)
        control.should_log = should_log
        # The reward is 1 for a right verdict and else 0, so its mean is the accuracy.
        is_enough = self._enough is not None and figures["reward"] >= self._enough
        self._keep_if_best(state.global_step, figures, is_enough)
        if is_enough:
            control.should_training_stop = control.should_save = True

    def _keep_if_best(self, step: int, figures: dict[str, float], is_enough: bool) -> None:
        trainer, stage = self._trainer, Path(self._trainer.args.output_dir)
        is_best = is_enough or checkpoints.is_new_best(stage, figures["f1"])
        is_first = trainer.args.process_index == 0
        if is_first:
            log_figures(stage, step, "validation", figures)
            shutil.rmtree(checkpoints.best_draft(stage), ignore_errors=True)
        trainer.accelerator.wait_for_everyone()
        if is_best:
            trainer.save_model(str(checkpoints.best_draft(stage)))  # every process has a shard
            if is_first:
                checkpoints.promote_draft(stage, step, figures["f1"])

    def _judge_all(self) -> list[dict[str, float]]:
        rank, size = self._trainer.args.process_index, self._trainer.args.world_size
        outcomes = []
        self._trainer.model.eval()
        batch = size * max(_BATCH, _BATCH_TOKENS // len(self._prompts[-1][0]))
        for start in range(0, len(self._prompts), batch):
            own = self._prompts[start : start + batch][rank::size]
            # Sharded weights need every process in every forward pass, even one with no share.
            replies = self._replies([ids for ids, _ in own or self._prompts[:1]])
            for reply, (_, truth) in zip(replies, own, strict=False):
                outcomes.append(score_verdict(reply, truth, self._recipe.mode))
        self._trainer.model.train()
        return list(gather_object(outcomes))

    @torch.no_grad()
    def _replies(self, prompts: list[list[int]]) -> list[str]:
        trainer, tokenizer = self._trainer, self._tokenizer
        batch = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
        with trainer.accelerator.autocast():
            output = trainer.model.generate(
                **batch.to(trainer.args.device),
                do_sample=False,
                repetition_penalty=1.0,
                use_cache=True,
                max_new_tokens=self._recipe.data.max_reply_tokens,
                pad_token_id=tokenizer.pad_token_id,
                synced_gpus=trainer.is_fsdp_enabled,
            )
        width = batch["input_ids"].shape[1]
        return list(tokenizer.batch_decode(output[:, width:], skip_special_tokens=True))
