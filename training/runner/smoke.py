"""Run two steps of every stage at the recipe's real sizes, on generated data."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from dre.errors import InputError, WorkerDied
from dre.io.versioned import Stored
from dre.judges import Case
from dre.records.files import write_records
from training.backends.rollouts import METRICS, read_metrics
from training.backends.verl.command import VERL_METRICS
from training.data.building import build_data
from training.data.examples import Example
from training.data.lengths import Lengths
from training.data.parquet import read_held_out
from training.data.toy import toy_records
from training.export.export import default_target
from training.export.measuring import judge_examples
from training.recipes.recipe import Data, Recipe
from training.runner import serving, stages
from training.runner.commands import export_apart
from training.runner.toy import prepare_toy, toy_phrases
from training.stages.folder import StageFolder
from training.stages.preflight import checks, models
from training.stages.resuming import StageName

STEPS = 2
_HELD_OUT = 8
_POLL_SECONDS = 1


class Step(BaseModel):
    stage: str
    outcome: Literal["ok", "not run", "failed"] = "ok"
    detail: str = ""
    seconds: float | None = None
    peak_bytes: float | None = None  # of the fullest GPU, or of the largest process on a CPU
    tokens_per_second: float | None = None


class Report(Stored):
    random_weights: bool
    steps: list[Step]

    def to_text(self) -> str:
        lines = [f"{'Stage':<9}{'Outcome':<9}{'Seconds':>8}{'Peak GiB':>10}{'Tokens/s':>10}"]
        for step in self.steps:
            peak = step.peak_bytes and step.peak_bytes / 2**30
            figures = (step.seconds, ">8.0f"), (peak, ">10.1f"), (step.tokens_per_second, ">10,.0f")
            cells = [format(v, f) if v else " " * len(format(0, f)) for v, f in figures]
            lines.append(
                f"{step.stage:<9}{step.outcome:<9}{''.join(cells)}  {step.detail}".rstrip()
            )
        return "\n".join(lines)


def smoke(recipe: Recipe, *, random_weights: bool = False) -> Report:
    """Its checkpoints are removed afterwards, and the report is kept as `smoke.json`."""
    small, steps = _shortened(recipe), list[Step]()
    shutil.rmtree(small.output, ignore_errors=True)
    try:
        steps += _steps(small, random_weights)
    finally:
        shutil.rmtree(small.output, ignore_errors=True)
    report = Report(random_weights=random_weights, steps=steps)
    report.write(recipe.output / "smoke.json")
    return report


def _shortened(recipe: Recipe) -> Recipe:
    """The same model, batches and lengths."""
    small = recipe.model_copy(
        deep=True, update={"output": recipe.output / ".smoke", "report_to": []}
    )
    small.data = Data(
        sft=STEPS * recipe.sft.batch,
        grpo=STEPS * recipe.grpo.batch,
        validation=_HELD_OUT,
        test=_HELD_OUT,
        synthetic_test=False,
        max_prompt_tokens=recipe.data.max_prompt_tokens,
        max_reply_tokens=recipe.data.max_reply_tokens,
    )
    for stage in (small.sft, small.grpo):
        stage.max_steps = stage.validate_every = stage.save_every = STEPS
    small.sft.stop_at_accuracy = None
    small.grpo.drop_uniform_groups = False  # an untrained model's groups all are
    return small


def _steps(small: Recipe, random_weights: bool) -> Iterator[Step]:
    def obstacle(*found: checks.Check) -> str:
        return "; ".join(each.detail for each in found if each.outcome == "lacking")

    def before(name: StageName) -> list[checks.Check]:
        found = stages.plan_stage(small, name, with_data=False).checks
        return [each for each in found if not (random_weights and each.name == "model")]

    checks.refuse(before("sft") + before("grpo"), "failed")
    untrainable = obstacle(*before("sft"))
    yield (data := _attempt(small, "data", partial(_data, small, random_weights, not untrainable)))
    yield (sft := _attempt(small, "sft", partial(_train, small, "sft"), untrainable, data))
    yield _attempt(small, "grpo", partial(_train, small, "grpo"), obstacle(*before("grpo")), sft)
    yield (exported := _attempt(small, "export", partial(_export, small), "", sft))
    if small.device == "gpu":
        no_vllm = obstacle(checks.check_environment("vllm"))
        yield _attempt(small, "serve", partial(_serve, small), no_vllm, exported)


def _attempt(
    small: Recipe,
    name: str,
    work: Callable[[Step], None],
    obstacle: str = "",
    after: Step | None = None,
) -> Step:
    if obstacle or (after and after.outcome != "ok"):
        cause = obstacle or f"it needs {after and after.stage}"
        return Step(stage=name, outcome="not run", detail=cause)
    print(f"== smoke: {name}", file=sys.stderr)
    step, started = Step(stage=name), time.monotonic()
    try:
        with _watching_gpus(small, step):
            work(step)
    except (InputError, WorkerDied) as error:
        step.outcome, step.detail = "failed", str(error).partition(". The same command")[0]
    step.seconds = time.monotonic() - started
    return step


@contextmanager
def _watching_gpus(small: Recipe, step: Step) -> Iterator[None]:
    """nvidia-smi sees what no trainer reports: vLLM's memory, and that of Ray's workers."""
    used, has_ended = list[float](), threading.Event()

    def watch() -> None:
        while not has_ended.wait(_POLL_SECONDS):
            used.extend(gpu.used_bytes for gpu in stages.gpus_of(small))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        has_ended.set()
        watcher.join()
        step.peak_bytes = max(used, default=step.peak_bytes)


def _data(small: Recipe, random_weights: bool, can_train: bool, step: Step) -> None:
    """Prompts about as long as the recipe allows, since those set the peak."""
    tables = small.data.sft + small.data.grpo + 10 * _HELD_OUT
    if can_train and small.toy:
        small.toy.tables = tables
        prepare_toy(small)
    elif can_train and random_weights:
        small.model = str(_random_model(small))
    lengths = Lengths.of_model(small.base_model if can_train else None)

    def length(extra_rows: int) -> int:
        (record,) = toy_records(1, 0, extra_rows=extra_rows)
        example = Example(Case.of(record), "", record.responses[0].text, True, "clean")
        return lengths.of_prompt(example.messages(small.mode))

    rows, limit = 0, 0.98 * small.data.max_prompt_tokens
    for stride in (1 << power for power in range(12, -1, -1)):
        rows += stride * (stride < limit and length(rows + stride) <= limit)
    records = small.output / "records.jsonl.gz"
    write_records(toy_records(tables, small.seed, extra_rows=rows), records)
    card = build_data([records], small.data_folder, small, lengths, overwrite=True)
    step.detail = f"prompts of up to {card.sets['sft'].longest_prompt_tokens:,} tokens"


def _random_model(small: Recipe) -> Path:
    from training.backends.scratch import byte_tokenizer, save_random_model

    if not (config := models.architecture(small)):
        raise InputError(f"{small.model}: its config.json is not at hand, so it cannot be built")
    tokenizer = byte_tokenizer(toy_phrases(small.mode))
    dtype = "bfloat16" if small.device == "gpu" else "float32"
    save_random_model(folder := small.output / "base", config, tokenizer, seed=0, dtype=dtype)
    return folder


def _train(small: Recipe, name: StageName, step: Step) -> None:
    ended = stages.train(stages.plan_stage(small, name))
    step.peak_bytes = ended and ended.peak_bytes
    lines = [
        *read_metrics(small.output / name / METRICS),
        *read_metrics(small.output / name / VERL_METRICS),
    ]
    timed = [each for line in lines if "perf/time_per_step" in (each := line.get("data", line))]
    if timed:  # the last step, since the first also warms up
        step.tokens_per_second = (
            timed[-1]["perf/total_num_tokens"] / timed[-1]["perf/time_per_step"]
        )


def _export(small: Recipe, step: Step) -> None:
    # With no reward earned, GRPO leaves an adapter as it began, which an export refuses.
    is_whole = StageFolder(small, "grpo").is_done and not small.grpo.lora
    choice = "grpo" if is_whole else "sft"
    step.peak_bytes = export_apart(small, choice).peak_bytes
    default_target(small, choice).rename(small.output / "critic")


def _serve(small: Recipe, _step: Step) -> None:
    gpus = serving.share_gpus(small, with_other=False)[1]
    with serving.critic_served(small, small.output / "critic", gpus) as judge:
        judge_examples(judge, read_held_out(small.data_folder, "test"), "serve")
