"""Serve a run's models with vLLM, on the GPUs that it was given."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from dre.errors import InputError
from dre.llm.strings import PROVIDERS
from training.export.export import local_judge
from training.recipes.recipe import Recipe
from training.runner.stages import gpus_of
from training.stages.launching import Command, exiting_on_sigterm, python_of, usage_reports_off
from training.stages.preflight.hardware import Gpu, only, visible_gpus

_LOG_TAIL = 2000


def own_weights(model: str) -> str | None:
    """The Hub name or folder of a model that the run loads itself. None for one behind an API."""
    provider, _, rest = model.partition(":")
    if provider not in PROVIDERS:
        return model.partition("?")[0]
    return rest.partition("?")[0] if provider in ("hf", "vllm") else None


def is_served(recipe: Recipe, model: str) -> bool:
    return recipe.device == "gpu" and bool(own_weights(model)) and not model.startswith("hf:")


def gpus_needed(model: str) -> int:
    size = dict(parse_qsl(model.partition("?")[2])).get("tensor_parallel_size", "1")
    if not size.isdecimal() or not int(size):
        raise InputError(f"{model}: tensor_parallel_size must be a whole number above 0")
    return int(size)


def share_gpus(recipe: Recipe, *, with_other: bool) -> tuple[list[Gpu], list[Gpu]]:
    """The generator's GPUs, and those of the critic or annotator that runs beside it, if any."""
    gpus, given = gpus_of(recipe), {gpu.name: gpu for gpu in visible_gpus()}
    names = recipe.serve.generator_gpus, recipe.serve.other_gpus
    if unknown := [name for each in names for name in each if name not in given]:
        raise InputError(f"serve: GPU {unknown[0]} is not one of this run's ({', '.join(given)})")
    first, second = ([given[name] for name in each] for each in names)
    if not with_other:
        return first or gpus, second or gpus
    first = (
        first
        or [gpu for gpu in gpus if gpu not in second][: None if second else -(-len(gpus) // 2)]
    )
    return first or gpus, second or [gpu for gpu in gpus if gpu not in first] or gpus


@contextmanager
def model_served(
    recipe: Recipe,
    model: str,
    gpus: list[Gpu],
    *,
    is_second: bool = False,
    memory: float | None = None,
) -> Iterator[str]:
    """The model string by which to call a generator or an annotator."""
    name = own_weights(model)
    if name is None or not is_served(recipe, model):
        yield model if model.partition(":")[0] in PROVIDERS else f"hf:{model}"
        return
    options = dict(parse_qsl(model.partition("?")[2]))
    options.pop("tensor_parallel_size", None)
    options |= {"tokenizer": name} if Path(name).is_dir() else {}
    with _vllm(recipe, name, gpus, gpus_needed(model), is_second, memory) as judge:
        served = judge.removeprefix("critic:").partition("?")[0]
        yield f"{served}?{urlencode(options)}" if options else served


@contextmanager
def critic_served(
    recipe: Recipe, folder: Path, gpus: list[Gpu], *, memory: float | None = None
) -> Iterator[str]:
    """The judge string of an exported critic."""
    if recipe.device == "cpu":
        yield local_judge(recipe, folder)
        return
    with _vllm(recipe, str(folder), gpus, 1, True, memory) as judge:
        yield judge


@contextmanager
def _vllm(
    recipe: Recipe, model: str, gpus: list[Gpu], size: int, is_second: bool, memory: float | None
) -> Iterator[str]:
    """`dre critic serve` prints a judge's string once vLLM is healthy."""
    if len(gpus) < size:
        raise InputError(f"{model}: serving it takes {size} GPUs, and it has {len(gpus)}")
    arguments = [python_of("vllm"), "-m", "dre", "critic", "serve", model]
    arguments += ["--port", str(recipe.serve.port + is_second), "--tensor-parallel-size", str(size)]
    arguments += ["--data-parallel-size", str(len(gpus) // size)]
    arguments += ["--", "--max-model-len", str(recipe.serve.context or "auto")]
    arguments += ["--gpu-memory-utilization", str(memory)] if memory else []
    log = recipe.output / "logs" / f"vllm-{Path(model).name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    print(f"Starting vLLM for {model}; its log is {log}", file=sys.stderr)
    command = Command(arguments, usage_reports_off() | only(gpus))
    with (
        log.open("wb") as errors,
        exiting_on_sigterm(),
        command.start(subprocess.PIPE, errors.fileno()) as server,
    ):
        try:
            if not (judge := server.stdout.readline().decode().strip() if server.stdout else ""):
                tail = log.read_text(errors="replace")[-_LOG_TAIL:]
                raise InputError(f"{model}: vLLM did not start. {log} ends:\n{tail}")
            yield judge
        finally:
            server.terminate()
