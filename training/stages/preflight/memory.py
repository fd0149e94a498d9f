"""A rough estimate of a stage's peak memory on each GPU, from the model's shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from training.recipes.recipe import Recipe
from training.stages.resuming import StageName

_RUNTIME = 3e9  # CUDA's context, NCCL's buffers, the chunked loss, and fragmentation
_TRAINED = 16  # bytes a weight: itself, its gradient and Adam's two moments, in float32
_HALF = 2
_LOGIT_CHUNK = 512  # tokens that verl scores at once


@dataclass(frozen=True)
class Shape:
    layers: int
    hidden: int
    intermediate: int
    query: int
    key_value: int
    vocabulary: int
    is_tied: bool
    context: int

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        """From a model's `config.json`. Raises KeyError if that has other names."""
        config = config.get("text_config", config)
        heads = config["num_attention_heads"]
        head = config.get("head_dim") or config["hidden_size"] // heads
        return cls(
            config["num_hidden_layers"],
            config["hidden_size"],
            config["intermediate_size"],
            heads * head,
            (config.get("num_key_value_heads") or heads) * head,
            config["vocab_size"],
            config.get("tie_word_embeddings", True),
            config["max_position_embeddings"],
        )

    @property
    def weights(self) -> int:
        layer = self.hidden * (2 * self.query + 2 * self.key_value + 3 * self.intermediate)
        return self.layers * layer + self.vocabulary * self.hidden * (1 if self.is_tied else 2)

    def adapter_weights(self, rank: int) -> int:
        sides = 7 * self.hidden + 2 * self.query + 2 * self.key_value + 3 * self.intermediate
        return self.layers * rank * sides

    def activations(self, tokens: int) -> float:
        """Each layer's input is kept, and one layer at a time is computed again."""
        return 4 * tokens * (self.layers * self.hidden + 10 * self.hidden + 4 * self.intermediate)

    def cache(self, tokens: int) -> float:
        return _HALF * tokens * 2 * self.layers * self.key_value


def peak_bytes(shape: Shape, recipe: Recipe, name: StageName, tokens: int, gpu: float) -> float:
    """Estimate the peak for examples of up to `tokens`, on GPUs of `gpu` bytes."""
    stage, grpo = recipe.sft if name == "sft" else recipe.grpo, recipe.grpo
    devices = (recipe.processes or 1) * (recipe.nodes if name == "grpo" else 1)
    if stage.lora:
        state = _HALF * shape.weights + _TRAINED * shape.adapter_weights(stage.lora.rank)
    else:
        state = _TRAINED * shape.weights
    resident = _RUNTIME + state / devices
    step = shape.activations(stage.micro_batch * tokens)
    if name == "sft":
        return resident + step
    if grpo.backend == "trl":
        reference = 4 * shape.weights if grpo.kl and not grpo.lora else 0
        rollouts = math.lcm(grpo.rollouts, grpo.micro_batch) * tokens
        prefill = _HALF * rollouts * 4 * shape.intermediate
        return resident + reference + max(step, shape.cache(rollouts) + prefill)
    logits = 16 * _LOGIT_CHUNK * shape.vocabulary
    # vLLM takes its share while it samples, and gives it back for the update.
    sampling = max(grpo.rollout_memory * gpu, _HALF * shape.weights + shape.cache(tokens))
    return resident + max(step + logits, sampling)
