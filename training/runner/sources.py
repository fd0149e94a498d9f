"""The stages that get a run its data: `fetch` downloads, and `collect` generates and annotates."""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, TypeVar

from dre.benchmarks import load_benchmark
from dre.concurrency import run_blocking
from dre.errors import InputError
from dre.llm import CallOptions
from dre.llm.strings import PROVIDERS
from dre.records.files import read_records, write_records
from training.data.building import named_files
from training.data.collecting import Collector, named_annotator
from training.data.lengths import Lengths
from training.data.selection import select
from training.recipes.recipe import Benchmark, Recipe
from training.runner import serving
from training.runner.toy import prepare_toy, toy_file
from training.stages.preflight.hardware import Gpu
from training.stages.preflight.models import fetch_model

_Result = TypeVar("_Result")
Content = Literal["questions", "responses", "verdicts"]


def content_of(path: Path) -> Content:
    """How far a user's file has come."""
    content: Content = "questions"
    for response in (each for record in read_records(path) for each in record.responses):
        if response.status in ("dre", "clean") or (response.model_extra or {}).get("label"):
            return "verdicts"
        content = "responses"
    return content


def own_files(recipe: Recipe) -> dict[Path, Content]:
    paths = named_files([*recipe.data.train_files, *recipe.data.test_files])
    return {path: content_of(path) for path in paths}


def needs(recipe: Recipe) -> tuple[bool, bool]:
    """Whether `collect` needs the generator, and whether the annotator."""
    contents = {*own_files(recipe).values(), *([] if recipe.has_own_data else ["questions"])}
    return "questions" in contents, bool(contents - {"verdicts"})


def compares_on_benchmarks(recipe: Recipe) -> bool:
    """A run on the user's own data ends with a comparison on that."""
    is_own = recipe.has_own_data or recipe.data.names_test_set
    return bool(recipe.compare.generators and recipe.compare.benchmarks) and not is_own


def local_models(recipe: Recipe) -> list[str]:
    """The weights that the run will load, besides those that it makes."""
    generates, annotates = needs(recipe)
    named = [recipe.collect.generator] * bool(generates or recipe.trial)
    named += recipe.compare.generators * compares_on_benchmarks(recipe)
    annotator = (recipe.collect.annotator or "").removeprefix("whole:")
    named += [annotator] * (annotates and annotator.partition(":")[0] in PROVIDERS)
    weights = [recipe.model] * (not recipe.toy) + list(map(serving.own_weights, named))
    return list(dict.fromkeys(filter(None, weights)))


def benchmarks_of(recipe: Recipe) -> list[Benchmark]:
    """Those whose questions the run asks."""
    if recipe.has_own_data:
        return []
    tested = recipe.compare.benchmarks * compares_on_benchmarks(recipe)
    tried = [Benchmark(name=recipe.collect.benchmark)] * bool(recipe.trial)
    return [training_benchmark(recipe), *tested, *tried]


def training_benchmark(recipe: Recipe) -> Benchmark:
    return Benchmark(name=recipe.collect.benchmark, split=recipe.collect.split)


def questions_file(recipe: Recipe, benchmark: Benchmark) -> Path:
    """The benchmark as records in the run's folder, loaded if it is not there yet."""
    path = recipe.output / "questions" / f"{file_name(benchmark.name, benchmark.split)}.jsonl.gz"
    if not path.exists():
        shared = recipe.collect.source if benchmark.name == recipe.collect.benchmark else None
        write_records(
            load_benchmark(benchmark.name, benchmark.source or shared, benchmark.split), path
        )
    return path


def file_name(*parts: str | None) -> str:
    return "-".join(re.sub(r"[^\w.]+", "-", part) for part in parts if part)


def fetch(recipe: Recipe) -> None:
    """After this, a run needs no internet, unless its annotator is hosted."""
    for benchmark in benchmarks_of(recipe):
        questions_file(recipe, benchmark)
    for model in local_models(recipe):
        fetch_model(model)


def collected_files(recipe: Recipe) -> tuple[list[Path], list[Path]]:
    """The annotated files for training and for the test, as far as they have been made."""
    if recipe.toy:
        return _with_verdicts([toy_file(recipe)]), []
    tests, done = named_files(recipe.data.test_files), _completed(recipe)
    training = [output for path, output in done.items() if path not in tests]
    if not recipe.has_own_data or done.keys() < own_files(recipe).keys():
        training += sorted((recipe.output / "responses").glob("judged-*.jsonl.gz"))
    return _with_verdicts(training), _with_verdicts([done[path] for path in tests])


def _with_verdicts(paths: list[Path]) -> list[Path]:
    """The budget may have ended a file before its first verdict."""
    return [path for path in paths if path.exists() and content_of(path) == "verdicts"]


def _completed(recipe: Recipe) -> dict[Path, Path]:
    """Where each of the user's files stands with its verdicts. Training questions go in rounds."""
    tests, completed = named_files(recipe.data.test_files), {}
    for number, (path, content) in enumerate(own_files(recipe).items(), 1):
        name = f"own-{number}-{path.name.partition('.')[0]}.jsonl.gz"
        if content != "questions" or path in tests:
            completed[path] = path if content == "verdicts" else recipe.output / "responses" / name
    return completed


def collect(recipe: Recipe, calls: CallOptions) -> None:
    if recipe.toy:
        prepare_toy(recipe)
        return
    generates, annotates = needs(recipe)
    if not annotates:
        return
    files, done = own_files(recipe), _completed(recipe)
    asked = [path for path in files if path not in done]
    asked += [] if recipe.has_own_data else [questions_file(recipe, training_benchmark(recipe))]
    lengths, label = Lengths.of_model(recipe.model), serving.own_weights(recipe.collect.generator)

    def missing(rounds: list[Path]) -> int:
        tests = collected_files(recipe)[1]
        return select([*done.values(), *rounds], tests, recipe, lengths).missing_pairs

    async def work(collector: Collector, generator: str) -> None:
        for path, output in done.items():
            if path != output:
                asking = generator if files[path] == "questions" else None
                await collector.complete(path, output, asking, label=label)
        if questions := [record for path in asked for record in read_records(path)]:
            folder = recipe.output / "responses"
            await collector.rounds(questions, generator, folder, missing, label=label)

    with_collector(recipe, recipe.collect.generator if generates else None, calls, work)


def with_collector(
    recipe: Recipe,
    generator: str | None,
    calls: CallOptions,
    work: Callable[[Collector, str], Awaitable[_Result]],
) -> _Result:
    """Serve the generator and the annotator, and give `work` the generator's model string."""

    async def run() -> _Result:
        async with Collector.open(recipe, annotator, calls, servers) as collector:
            return await work(collector, model)

    with _served_pair(recipe, generator) as (model, annotator, servers):
        return run_blocking(run())


def annotator_gpus(recipe: Recipe, generator: str | None) -> tuple[list[Gpu], list[Gpu]]:
    """The generator's GPUs, and the annotator's if vLLM serves it."""
    is_local = named_annotator(recipe).removeprefix("whole:").startswith("vllm:")
    are_both = is_local and generator is not None and serving.is_served(recipe, generator)
    first, second = serving.share_gpus(recipe, with_other=are_both)
    if are_both and set(first) & set(second):
        raise InputError(
            "the generator and a vllm: annotator need a GPU each; name a hosted or served annotator"
        )
    return first, second if is_local else []


@contextmanager
def _served_pair(recipe: Recipe, generator: str | None) -> Iterator[tuple[str, str, int]]:
    annotator, model = named_annotator(recipe), ""
    first, second = annotator_gpus(recipe, generator)
    with ExitStack() as stack:
        if generator:
            model = stack.enter_context(serving.model_served(recipe, generator, first))
        if second:
            name = annotator.removeprefix("whole:")
            served = stack.enter_context(serving.model_served(recipe, name, second, is_second=True))
            annotator = annotator.replace(name, served)
        is_served = generator and serving.is_served(recipe, generator)
        yield model, annotator, len(first) if is_served else 1


def unjudged_responses(recipe: Recipe) -> int:
    """How many responses in the user's files still need the annotator."""
    paths = [path for path, content in own_files(recipe).items() if content == "responses"]
    return sum(len(record.responses) for path in paths for record in read_records(path))
