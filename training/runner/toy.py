"""Make the toy recipe's records and its untrained model."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from critic.measuring.truth import read_examples
from critic.model.prompt import OPENING_TAG
from dre.errors import InputError
from dre.records.files import write_records
from training.data.examples import real_examples
from training.data.toy import CREWS, MEASURES, toy_records
from training.export.drafts import drafted
from training.recipes.recipe import Recipe
from training.stages.preflight.models import architecture

# What varies between examples. Each stretch of fixed text between these becomes one token.
_VARYING = re.compile(
    rf"(\d+|{'|'.join([*CREWS, *MEASURES])}|(?:mis)?match(?=\n)|(?<=\n){OPENING_TAG}|</judgment>$)"
)
_SAMPLED_RESPONSES = 400


def toy_file(recipe: Recipe) -> Path:
    return recipe.output / "responses" / "toy.jsonl.gz"


def prepare_toy(recipe: Recipe) -> None:
    from training.backends.scratch import byte_tokenizer, save_random_model

    if Path(recipe.base_model).exists() and not toy_file(recipe).exists():
        raise InputError(f"{recipe.base_model}: it holds other files; name another --output")
    tables = recipe.toy.tables if recipe.toy else 0
    write_records(toy_records(tables, recipe.seed), toy_file(recipe), overwrite=True)
    with drafted(Path(recipe.base_model)) as draft:
        tokenizer = byte_tokenizer(_phrases(recipe))
        config = architecture(recipe) or {}
        save_random_model(draft, config, tokenizer, seed=recipe.seed, dtype="float32")


def _phrases(recipe: Recipe) -> Iterator[str]:
    yield from ("system\n", "user\n", "assistant\n")
    for response in read_examples(toy_file(recipe), mixed=True)[:_SAMPLED_RESPONSES]:
        for example, known in real_examples(response, ""):
            system, user = (each["content"] for each in example.messages(recipe.mode))
            reply = replace(example, reason=known.reason).reply(recipe.mode)
            yield from (system, *_VARYING.split(user), *_VARYING.split(reply))
