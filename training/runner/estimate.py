"""Estimate what a run will cost, from the recipe and stated assumptions."""

import math
from typing import NamedTuple

from dre.llm.strings import PROVIDERS
from training.recipes.recipe import Recipe
from training.runner import sources
from training.stages.preflight.checks import shape_of

_FAULTY_PER_RESPONSE = 0.2  # segments; the paper finds a DRE in 14% of Qwen3-8B's responses
_TABLE_TOKENS, _INSTRUCTION_TOKENS, _RESPONSE_TOKENS = 1200, 600, 2000
_SEGMENTS_PER_RESPONSE = 6
_ANALYSIS_TOKENS = 100  # that the annotator writes for a segment
_PROMPT_TOKENS, _REPLY_TOKENS = 2200, 250  # of the critic
_FLOPS = 400e12  # that an H100 sustains in bfloat16
_DECODED_PER_SECOND = 3000  # tokens on one GPU, by vLLM
_DECODED_BY_TRL = 200


class Cost(NamedTuple):
    name: str
    value: float
    unit: str
    how: str


def estimate(recipe: Recipe) -> list[Cost]:
    responses, counted = _responses(recipe)
    costs = _annotating(recipe, responses, counted)
    if shape := shape_of(recipe):
        if recipe.device == "gpu":
            costs += _gpu_hours(recipe, shape.weights, responses)
        costs.append(_disk(recipe, shape.weights))
    return costs


def _responses(recipe: Recipe) -> tuple[int, str]:
    data, generates = recipe.data, sources.needs(recipe)[0]
    faulty = (data.sft + data.grpo) / 2 / (1 - data.validation_tables - data.test_tables)
    # A clean response takes up to four inserted errors, and about one in two takes any.
    needed = max(faulty * (1 - data.synthetic) / _FAULTY_PER_RESPONSE, faulty * data.synthetic / 2)
    training = min(math.ceil(needed), recipe.collect.most_responses) * generates
    given = sources.unjudged_responses(recipe)
    cells = len(recipe.compare.generators) * len(recipe.compare.benchmarks)
    tested = cells * recipe.compare.segments / 2 / _FAULTY_PER_RESPONSE
    tested = math.ceil(tested) * sources.compares_on_benchmarks(recipe)
    how = (
        f"{training:,} for training and {tested:,} for the comparison, at {_FAULTY_PER_RESPONSE} "
        f"faulty segments in each; {given:,} from your files"
    )
    return training + tested + given, how


def _annotating(recipe: Recipe, responses: int, counted: str) -> list[Cost]:
    annotator = (recipe.collect.annotator or "openai:").removeprefix("whole:")
    paid = responses * (annotator.partition(":")[0] in PROVIDERS)
    per_response = 1 if recipe.collect.whole_responses else _SEGMENTS_PER_RESPONSE
    # A call by segment also repeats the response so far.
    text = _RESPONSE_TOKENS * (per_response + 1) / 2 / per_response
    per_call = round(_INSTRUCTION_TOKENS + _TABLE_TOKENS + text)
    written = _SEGMENTS_PER_RESPONSE * _ANALYSIS_TOKENS
    return [
        Cost("Responses", responses, "", counted),
        Cost("Annotator calls", paid * per_response, "", f"{per_response} for each response"),
        Cost(
            "Annotator input",
            paid * per_response * per_call,
            "tokens",
            f"{per_call:,} for each call: instructions {_INSTRUCTION_TOKENS}, a table "
            f"{_TABLE_TOKENS:,}, and a response of {_RESPONSE_TOKENS:,} or its part so far",
        ),
        Cost("Annotator output", paid * written, "tokens", f"{written} for each response"),
    ]


def _gpu_hours(recipe: Recipe, weights: int, responses: int) -> list[Cost]:
    data, sft, grpo = recipe.data, recipe.sft, recipe.grpo
    tokens = min(_PROMPT_TOKENS, data.max_prompt_tokens) + min(_REPLY_TOKENS, data.max_reply_tokens)
    examples = (sft.max_steps or sft.epochs * (data.sft // sft.batch)) * sft.batch
    steps = grpo.max_steps or grpo.epochs * (data.grpo // grpo.batch)
    rollouts = steps * grpo.batch * grpo.rollouts
    decoding = _DECODED_PER_SECOND if grpo.backend == "verl" else _DECODED_BY_TRL
    seconds = {
        "generating": responses * _RESPONSE_TOKENS / _DECODED_PER_SECOND,
        "SFT": 8 * weights * examples * tokens / _FLOPS,
        "GRPO": rollouts * (12 * weights * tokens / _FLOPS + _REPLY_TOKENS / decoding),
    }
    parts = ", ".join(f"{name} {each / 3600:.1f}" for name, each in seconds.items())
    how = (
        f"{parts}. On H100s at {_FLOPS / 1e12:.0f} TFLOP/s, with 8 operations for each weight and "
        f"token in SFT and 12 in GRPO's {steps:,} steps, examples of {tokens:,} tokens, and "
        f"{decoding:,} tokens a second in rollouts"
    )
    return [Cost("GPU time", sum(seconds.values()) / 3600, "hours", how)]


def _disk(recipe: Recipe, weights: int) -> Cost:
    """In bytes for each weight: 4 for a float32 copy, and 12 with Adam's moments."""
    sft = 4 if recipe.sft.lora else 2 * 12 + 2 * 4
    grpo = 0 if recipe.grpo.lora else 2 * 12 + 4
    exports = 3 * (2 if recipe.device == "gpu" else 4)
    how = (
        f"for each of {weights / 1e6:,.0f}M weights, {sft} bytes in SFT and {grpo} in GRPO (two "
        f"checkpoints with the optimizer's state, and the kept weights), and {exports} in three "
        "exports. Downloads come on top"
    )
    return Cost("Disk", (sft + grpo + exports) * weights / 1e9, "GB", how)
