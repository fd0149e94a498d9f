"""Compute once what a micro-batch's prompts have in common: the instructions, and often a table.

The examples are laid out as one sequence that branches. Each token keeps its position and attends
to its own example alone, so the loss and gradients are those of the plain batch.
"""

from typing import Any

import torch
from trl import SFTTrainer

IGNORED = -100


def collate(examples: list[dict[str, list[int]]]) -> dict[str, torch.Tensor]:
    ids: list[int] = []
    positions: list[int] = []
    labels: list[int] = []
    paths: list[list[int]] = []
    branches: dict[tuple[int, int], int] = {}  # from a token's place and the next id, to its place
    for example in examples:
        # The prompt's last token predicts the reply, so it must stand right before it.
        shareable = next(at for at, label in enumerate(example["labels"]) if label != IGNORED) - 1
        path, place = [], -1
        for at, (token, label) in enumerate(
            zip(example["input_ids"], example["labels"], strict=True)
        ):
            place = branches.setdefault((place, token), len(ids)) if at < shareable else len(ids)
            if place == len(ids):
                ids.append(token)
                positions.append(at)
                labels.append(label)
            path.append(place)
        paths.append(path)

    sees = torch.zeros(len(ids), len(ids), dtype=torch.bool)
    for places in map(torch.tensor, paths):
        sees[places[:, None], places] = True
    return {
        "input_ids": torch.tensor([ids]),
        "position_ids": torch.tensor([positions]),
        "attention_mask": sees.tril()[None, None],
        "labels": torch.tensor([labels]),
    }


class SharedPromptTrainer(SFTTrainer):  # type: ignore[misc]
    def compute_loss(
        self, model: Any, inputs: dict[str, Any], *_: Any, num_items_in_batch: Any, **__: Any
    ) -> torch.Tensor:
        """Only the replies' logits are computed. On a CPU, TRL computes those of every token."""
        labels = inputs.pop("labels")[0, 1:]
        scored = (labels != IGNORED).nonzero()[:, 0]
        logits = model(**inputs, logits_to_keep=scored, use_cache=False).logits[0].float()
        total = torch.nn.functional.cross_entropy(logits, labels[scored], reduction="sum")
        # The count is over all processes, whose gradients are then averaged.
        loss: torch.Tensor = total / num_items_in_batch * self.accelerator.num_processes
        return loss
