"""A run's stages, and what can be checked about them before the first one starts."""

from collections.abc import Iterator

from dre.benchmarks.loading import BENCHMARKS
from dre.errors import InputError
from training.data.card import FILE_NAME
from training.data.collecting import named_annotator
from training.recipes.recipe import Recipe
from training.runner import serving, sources
from training.runner.stages import gpus_of, plan_stage
from training.stages.preflight import checks
from training.stages.preflight.checks import Check
from training.stages.resuming import StageName

STAGES = ("fetch", "smoke", "collect", "data", "sft", "grpo", "export", "trial", "compare")


def chosen_stages(start: str | None, until: str | None) -> list[str]:
    for name in filter(None, (start, until)):
        if name not in STAGES:
            raise InputError(f"there is no stage {name!r}; there are {', '.join(STAGES)}")
    chosen = STAGES[STAGES.index(start or STAGES[0]) : STAGES.index(until or STAGES[-1]) + 1]
    if not chosen:
        raise InputError(f"the stage {start} comes after {until}")
    return list(chosen)


def has_data(recipe: Recipe) -> bool:
    return (recipe.data_folder / FILE_NAME).exists()


def check_run(recipe: Recipe, stages: list[str]) -> list[Check]:
    """`fetch` alone checks every environment, but no GPU: it is meant for a login node."""
    is_login = stages == ["fetch"]
    found = list(_check_sources(recipe, stages))
    trained: tuple[StageName, ...] = ("sft", "grpo")
    for name in trained:
        if is_login or name in stages or "smoke" in stages:
            planned = plan_stage(recipe, name, with_data=False).checks
            found += [
                each._replace(name=f"{name} {each.name}")
                for each in planned
                if each.name != "model" and not (is_login and each.name == "memory")
            ]
    if recipe.device == "gpu" and {"fetch", "smoke", "collect", "trial", "compare"} & {*stages}:
        found.append(checks.check_environment("vllm")._replace(name="vllm versions"))
    return found + ([] if is_login else list(_check_gpus(recipe, stages)))


def _generators(recipe: Recipe, stages: list[str]) -> list[str | None]:
    """Those whose responses the annotator will judge. None stands for the user's own responses."""
    generates, annotates = sources.needs(recipe)
    collects = "collect" in stages and annotates and not has_data(recipe)
    compares = "compare" in stages and sources.compares_on_benchmarks(recipe)
    first = [recipe.collect.generator if generates else None] * collects
    return [*first, *(recipe.compare.generators * compares)]


def _check_sources(recipe: Recipe, stages: list[str]) -> Iterator[Check]:
    if recipe.data.test_values and not recipe.data.split_by:
        yield Check("data", "failed", "data.test_values needs data.split_by")
    for benchmark in sources.benchmarks_of(recipe):
        if (known := BENCHMARKS.get(benchmark.name.lower())) is None:
            own = "For your own questions, set data.train_files"
            yield Check("data", "failed", f"there is no benchmark {benchmark.name!r}. {own}")
        elif benchmark.split not in (None, *known.splits):
            yield Check("data", "failed", f"{benchmark.name} has no split {benchmark.split!r}")
    for source in (recipe.collect.source, *(each.source for each in sources.benchmarks_of(recipe))):
        if source and not recipe.has_own_data and not source.exists():
            yield Check("data", "failed", f"{source}: no such file or folder")
    if _generators(recipe, stages):
        try:
            yield Check("annotator", "ok", named_annotator(recipe).partition("?")[0])
        except InputError as error:
            yield Check("annotator", "lacking", str(error))
    yield from map(checks.check_model, sources.local_models(recipe))


def _check_gpus(recipe: Recipe, stages: list[str]) -> Iterator[Check]:
    if not gpus_of(recipe) or not recipe.collect.annotator:
        return
    for generator in _generators(recipe, stages):
        try:
            count = len(sources.annotator_gpus(recipe, generator)[0])
        except InputError as error:
            yield Check("serving", "failed", str(error))
            continue
        if (
            generator
            and serving.is_served(recipe, generator)
            and count < serving.gpus_needed(generator)
        ):
            fix = "change compare.generators, or its tensor_parallel_size"
            yield Check("serving", "failed", f"{generator} would have {count} GPUs; {fix}")
