"""The stage that ends a run: the paper's comparison, or the same on the run's own test set."""

import json
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.io.writing import write_tracked
from dre.llm import CallOptions
from dre.records.files import read_records
from training.data.collecting import Collector
from training.data.examples import Example, Pair, real_examples
from training.data.lengths import Lengths
from training.data.parquet import read_held_out
from training.data.selection import Pool, flat, without_leaks
from training.data.splitting import read_responses
from training.export import comparison
from training.export.export import TEST_JUDGMENTS
from training.export.measuring import Judged, Judgments, judge_examples
from training.recipes.recipe import Recipe
from training.runner import serving, sources
from training.runner.commands import export_stage

COMPARISON = "comparison.json"
_MAX_RESPONSES_PER_PAIR = 25  # so that a generator which seldom errs does not run up the bill


def run_comparison(recipe: Recipe, calls: CallOptions) -> None:
    is_papers = sources.compares_on_benchmarks(recipe)
    examples = (
        _benchmark_examples(recipe, calls)
        if is_papers
        else read_held_out(recipe.data_folder, "test")
    )
    if not examples:
        raise InputError(f"{recipe.data_folder}: the test set is empty, so nothing can be compared")
    judged = {}
    for name in comparison.TITLES:
        critic, _ = export_stage(recipe, None if name == "grpo" else name)
        is_stored = not is_papers and (critic / TEST_JUDGMENTS).exists()
        judged[name] = (
            Judgments.read(critic / TEST_JUDGMENTS).judgments
            if is_stored
            else _judged_by(recipe, critic, examples)
        )
    document = comparison.compare(examples, judged)
    write_tracked(recipe.output / COMPARISON, json.dumps(document, indent=2).encode() + b"\n")
    write_tracked(recipe.output / "comparison.md", comparison.to_markdown(document).encode())


def read_comparison(recipe: Recipe) -> dict[str, Any]:
    return dict(json.loads((recipe.output / COMPARISON).read_bytes()))


def _judged_by(recipe: Recipe, critic: Path, examples: list[Example]) -> list[Judged]:
    gpus = serving.share_gpus(recipe, with_other=False)[1]
    with serving.critic_served(recipe, critic, gpus) as judge:
        return judge_examples(judge, examples, critic.name)


def _benchmark_examples(recipe: Recipe, calls: CallOptions) -> list[Example]:
    """For each generator and benchmark, balanced segments that nothing in training resembles."""
    lengths, wanted = Lengths.of_model(recipe.model), recipe.compare.segments // 2
    responses = read_responses(sources.collected_files(recipe)[0])
    seen = [example for each in responses for example, _ in real_examples(each, "")]

    def pairs_in(paths: list[Path]) -> list[Pair]:
        pool = Pool(
            [(each, each.table) for each in read_responses(paths)], recipe, lengths, Counter()
        )
        return without_leaks(list(islice(pool.real(), 2 * wanted)), seen, Counter())[:wanted]

    async def gather(name: str, collector: Collector, model: str) -> list[Pair]:
        pairs, label = [], serving.own_weights(name)
        for benchmark in recipe.compare.benchmarks:
            questions = list(read_records(sources.questions_file(recipe, benchmark)))
            cell = sources.file_name(
                label or name.partition("@")[0], benchmark.name, benchmark.split
            )
            paths = await collector.rounds(
                questions,
                model,
                recipe.output / "responses" / "compare" / cell,
                lambda paths: wanted - len(pairs_in(paths)),
                label=label,
                limit=_MAX_RESPONSES_PER_PAIR * wanted,
            )
            pairs += pairs_in(paths)
        return pairs

    return [
        example
        for name in recipe.compare.generators
        for example in flat(sources.with_collector(recipe, name, calls, partial(gather, name)))
    ]
