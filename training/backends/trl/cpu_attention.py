"""Attention for mixed precision on a CPU, where PyTorch's own has a very slow backward pass.

It takes the queries in blocks, each with only the keys that it can see. That skips half of a causal
mask, and most of the mask of shared prompts.
"""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

NAME = "blocks_on_cpu"
_BLOCK = 128


def attend(
    _module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor,
    scaling: float,
    dropout: float = 0,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    batch, heads, _length, width = query.shape
    grouped = batch, key.shape[1], -1  # the heads that share their keys go in one product
    query, key = (query * scaling).to(value.dtype), key.to(value.dtype)
    outputs = []
    for queries, sees in zip(
        *(torch.split(each, _BLOCK, 2) for each in (query, mask)), strict=True
    ):
        seen = sees.flatten(0, 2).any(0).nonzero()[:, 0]
        scores = queries.reshape(*grouped, width) @ key.index_select(2, seen).mT
        hidden = torch.where(sees[..., seen], 0, torch.finfo(scores.dtype).min / 2).to(scores.dtype)
        weights = (scores.view(*queries.shape[:3], len(seen)) + hidden).softmax(-1)
        weights = torch.nn.functional.dropout(weights, dropout).view(scores.shape)
        outputs.append((weights @ value.index_select(2, seen)).view(batch, heads, -1, width))
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


def _whole_mask(**arguments: Any) -> Any:
    return sdpa_mask(**arguments | {"allow_is_causal_skip": False})


AttentionInterface.register(NAME, attend)
AttentionMaskInterface.register(NAME, _whole_mask)
