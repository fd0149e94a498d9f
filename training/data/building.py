"""`dre train data`: write the sets, some records on the test tables, and the card."""

import hashlib
import logging
from pathlib import Path

from dre.errors import InputError
from dre.io.files import read_json
from dre.io.writing import refuse_same_file, replacing
from dre.llm import ModelUnusable
from dre.llm.chat_templates import load_tokenizer
from dre.records.files import random_sample, read_records, write_records
from dre.tables.table import table_key
from training.data import card as cards
from training.data.examples import split_of
from training.data.lengths import Lengths
from training.data.parquet import to_parquet
from training.data.selection import refuse_empty, select
from training.recipes.recipe import Recipe

log = logging.getLogger(__name__)

TEST_RECORDS = "test-records.jsonl.gz"


def lengths_for(model: str | None) -> Lengths:
    try:
        return Lengths(load_tokenizer(model) if model else None)
    except ModelUnusable:
        log.warning("%s: no tokenizer at hand, so lengths are estimates until training.", model)
        return Lengths()


def build_data(
    paths: list[Path], folder: Path, recipe: Recipe, lengths: Lengths, *, overwrite: bool
) -> cards.Card:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; name a folder for the output")
    refuse_same_file(folder / TEST_RECORDS, paths)
    selection = select(paths, recipe, lengths)
    refuse_empty(selection, paths)
    files, sets = {}, {}
    for name, examples in selection.sets.items():
        content = files[f"{name}.parquet"] = to_parquet(name, examples, recipe.mode)
        digest = hashlib.sha256(content).hexdigest()
        sets[name] = cards.describe(examples, recipe.mode, lengths, digest)
    card = cards.Card(
        mode=recipe.mode,
        inputs=[path.name for path in paths],
        responses=selection.responses,
        tokens_counted_by=lengths.method,
        sets=sets,
        dropped=selection.dropped,
        missing_faulty=selection.missing_pairs,
        more_responses=selection.more_responses,
    )
    files["README.md"] = card.to_markdown().encode()
    card_path = folder / cards.FILE_NAME
    is_repeat = card_path.exists() and read_json(card_path) == card.model_dump()
    for path in (folder / name for name in (cards.FILE_NAME, *files, TEST_RECORDS)):
        if path.exists() and not (overwrite or is_repeat):
            raise InputError(f"{path}: this file exists. Name another folder, or use --overwrite")

    # The card goes first and comes back last, so a folder with a card is whole.
    card_path.unlink(missing_ok=True)
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)
    shares = recipe.data.validation_tables, recipe.data.test_tables
    records = (record for path in paths for record in read_records(path))
    held_out = (each for each in records if split_of(table_key(each.table), *shares) == "test")
    write_records(
        random_sample(list(held_out), recipe.trial.questions),
        folder / TEST_RECORDS,
        overwrite=True,
    )
    card.write(card_path)
    return card
