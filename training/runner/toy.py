"""Make the toy recipe's records and its untrained model."""

import re
from collections.abc import Iterator
from pathlib import Path

from critic.model.prompt import OPENING_TAG, Judgment, Mode
from dre.errors import InputError
from dre.judges import Case
from dre.records.files import write_records
from training.data.examples import Example
from training.data.toy import CREWS, MEASURES, toy_records
from training.export.drafts import drafted
from training.recipes.recipe import Recipe
from training.stages.preflight.models import architecture

# What varies between examples. Each stretch of fixed text between these becomes one token.
_VARYING = re.compile(
    rf"(\d+|{'|'.join([*CREWS, *MEASURES])}|(?:mis)?match(?=\n)|(?<=\n){OPENING_TAG}|</judgment>$)"
)
_SAMPLED_TABLES = 100


def toy_file(recipe: Recipe) -> Path:
    return recipe.output / "responses" / "toy.jsonl.gz"


def prepare_toy(recipe: Recipe) -> None:
    from training.backends.scratch import byte_tokenizer, save_random_model

    if Path(recipe.base_model).exists() and not toy_file(recipe).exists():
        raise InputError(f"{recipe.base_model}: it holds other files; name another --output")
    tables = recipe.toy.tables if recipe.toy else 0
    write_records(toy_records(tables, recipe.seed), toy_file(recipe), overwrite=True)
    with drafted(Path(recipe.base_model)) as draft:
        tokenizer = byte_tokenizer(toy_phrases(recipe.mode))
        config = architecture(recipe) or {}
        save_random_model(draft, config, tokenizer, seed=recipe.seed, dtype="float32")


def toy_phrases(mode: Mode) -> Iterator[str]:
    """The stretches of text that a tokenizer should take whole, to keep the examples short."""
    yield from ("system\n", "user\n", "assistant\n")
    for record in toy_records(_SAMPLED_TABLES, seed=0):
        for response in record.responses:
            judgment: Judgment = "incorrect_citation" if response.findings else "clean"
            reason = response.segments[0].reason or ""
            example = Example(Case.of(record), "", response.text, True, judgment, reason)
            system, user = (each["content"] for each in example.messages(mode))
            yield from (system, *_VARYING.split(user), *_VARYING.split(example.reply(mode)))
