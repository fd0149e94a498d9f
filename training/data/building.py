"""`dre train data`: write the sets, some records on the test tables, and the card."""

import glob
import hashlib
from pathlib import Path

from dre.errors import InputError
from dre.io.files import read_json
from dre.io.writing import open_output, refuse_same_file
from dre.records.files import random_sample, write_records
from dre.tables.duplicates import plain
from training.data import card as cards
from training.data.blind import blind_auroc
from training.data.lengths import Lengths
from training.data.parquet import to_parquet
from training.data.selection import refuse_empty, select
from training.recipes.recipe import Recipe, Trial

TEST_RECORDS = "test-records.jsonl.gz"


def named_files(patterns: list[str]) -> list[Path]:
    """The files that a recipe names, by path or by pattern."""
    paths: list[Path] = []
    for pattern in (str(Path(each).expanduser()) for each in patterns):
        found = [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern))  # noqa: PTH207
        if not found:
            raise InputError(f"{pattern}: no such file")
        paths += map(Path, found)
    return list(dict.fromkeys(paths))


def build_data(
    paths: list[Path],
    folder: Path,
    recipe: Recipe,
    lengths: Lengths,
    *,
    overwrite: bool,
    test_paths: list[Path] | None = None,
) -> cards.Card:
    """Write a data folder. `test_paths` default to the recipe's `data.test_files`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; name a folder for the output")
    test_paths = named_files(recipe.data.test_files) if test_paths is None else test_paths
    refuse_same_file(folder / TEST_RECORDS, paths + test_paths)
    selection = select(paths, test_paths, recipe, lengths)
    refuse_empty(selection, paths)
    files, sets = {}, {}
    for name, examples in selection.sets.items():
        content = files[f"{name}.parquet"] = to_parquet(name, examples, recipe.mode)
        digest = hashlib.sha256(content).hexdigest()
        sets[name] = cards.describe(name, examples, recipe.mode, lengths, digest)
    training = selection.sets["sft"] + selection.sets["grpo"]
    questions = {plain(each.case.question) for each in training} - {""}
    card = cards.Card(
        mode=recipe.mode,
        inputs=[path.name for path in dict.fromkeys(paths + test_paths)],
        responses=selection.responses,
        tokens_counted_by=lengths.method,
        sets=sets,
        dropped=selection.dropped,
        missing_faulty=selection.missing_pairs,
        more_responses=selection.more_responses,
        doubtful=2 * selection.doubtful,
        shared_questions=sum(plain(e.case.question) in questions for e in selection.sets["test"]),
        blind_auroc=None if (blind := blind_auroc(training)) is None else round(blind, 3),
    )
    files["README.md"] = card.to_markdown().encode(errors="replace")
    card_path = folder / cards.FILE_NAME
    is_repeat = card_path.exists() and read_json(card_path) == card.model_dump()
    for path in (folder / name for name in (cards.FILE_NAME, *files, TEST_RECORDS)):
        if path.exists() and not (overwrite or is_repeat):
            raise InputError(f"{path}: this file exists. Name another folder, or use --overwrite")

    if is_repeat and not overwrite and (folder / "README.md").exists():
        del files["README.md"]  # it may have been edited
    # The card comes last, and its hashes show a folder that was left half written.
    for name, content in files.items():
        with open_output(folder / name, overwrite=True) as file:
            file.write(content)
    sample = random_sample(selection.test_records, (recipe.trial or Trial()).questions)
    write_records(sample, folder / TEST_RECORDS, overwrite=True)
    card.write(card_path)
    return card
