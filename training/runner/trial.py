"""Put the new critic to use: measure it on whole responses, vote with it, and resample with it."""

import sys
from pathlib import Path

from dre.errors import WorkerDied
from dre.io.writing import open_output
from dre.records.files import random_sample, read_records, write_records
from training.data.building import TEST_RECORDS
from training.recipes.recipe import Benchmark, Recipe, Trial
from training.runner import serving
from training.runner.commands import FAILED_CALLS, dre_command
from training.runner.sources import questions_file

_BYTES_FOR_TWO = 38 * 2**30  # of a GPU that holds both the generator and the critic
_HALF = 0.45


def run_trial(recipe: Recipe, trial: Trial, critic: Path) -> bool:
    """Whether every call succeeded. The models are served in turn, until a step needs both."""
    out, generator = recipe.output, recipe.collect.generator
    questions, samples = out / "test-questions.jsonl.gz", out / "samples.jsonl.gz"
    has_questions = _write_questions(recipe, trial, questions)
    arguments: tuple[object, ...]
    limit, codes = ("--max-tokens", trial.max_tokens), []
    generator_gpus, critic_gpus = serving.share_gpus(recipe, with_other=False)
    if has_questions:
        with serving.model_served(recipe, generator, generator_gpus) as model:
            arguments = "-o", samples, "-n", trial.samples, "--model", model, *limit, "--overwrite"
            codes.append(_step(recipe, "generate", "generate", questions, *arguments))
    with serving.critic_served(recipe, critic, critic_gpus) as judge:
        records = recipe.data_folder / TEST_RECORDS
        judges = {record.judge for record in read_records(records)}
        if judges:
            rivals = [] if "cells" in judges else ["--judge", "cells"]
            arguments = records, "--judge", judge, *rivals
            codes.append(_step(recipe, "critic-eval", "critic", "eval", *arguments))
        if has_questions:
            arguments = "-o", out / "voted.jsonl.gz", "--judge", judge, "--overwrite"
            codes.append(_step(recipe, "vote", "vote", samples, *arguments))
    if has_questions:
        codes.append(_resample(recipe, critic, questions, limit))
    return not any(codes)


def _write_questions(recipe: Recipe, trial: Trial, path: Path) -> bool:
    if recipe.has_own_data or recipe.data.names_test_set:
        source = recipe.data_folder / TEST_RECORDS
    else:
        source = questions_file(recipe, Benchmark(name=recipe.collect.benchmark))
    asked = [record for record in read_records(source) if record.question]
    for record in asked:
        record.unset("responses", "fingerprint")
    return bool(write_records(random_sample(asked, trial.questions), path, overwrite=True))


def _resample(recipe: Recipe, critic: Path, questions: Path, limit: tuple[str, int]) -> int:
    generator = recipe.collect.generator
    first, second = serving.share_gpus(recipe, with_other=serving.is_served(recipe, generator))
    shared = set(first) & set(second) if serving.is_served(recipe, generator) else set()
    if any(gpu.total_bytes < _BYTES_FOR_TWO for gpu in shared):
        print("resample: not run, since the GPU cannot hold both models at once", file=sys.stderr)
        return 0
    memory = _HALF if shared else None
    with (
        serving.model_served(recipe, generator, first, memory=memory) as model,
        serving.critic_served(recipe, critic, second, memory=memory) as judge,
    ):
        arguments = "-o", recipe.output / "resampled.jsonl.gz", "--judge", judge, "--overwrite"
        return _step(
            recipe, "resample", "resample", questions, *arguments, "--model", model, *limit
        )


def _step(recipe: Recipe, name: str, *arguments: object) -> int:
    """Its table goes to `NAME.txt`, only if the command did its work."""
    with open_output(path := recipe.output / f"{name}.txt", overwrite=True) as file:
        code = dre_command(recipe, *arguments).run(stdout=file.fileno()).code
        if code not in (0, FAILED_CALLS):
            raise WorkerDied(f"trial: `dre {arguments[0]}` stopped with code {code}")
    print(path.read_text(encoding="utf-8"), end="", file=sys.stderr)
    return code
