"""Models × benchmarks × formats × prompts: load, generate, then annotate."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path

from dre.benchmarks import BENCHMARKS, load_benchmark
from dre.errors import InputError
from dre.evaluation.config import BenchmarkEntry, EvalConfig
from dre.evaluation.methods import Method, load_method
from dre.io.writing import refuse_same_file
from dre.judges.loading import load_judge
from dre.llm import Session
from dre.llm.briefing import load_briefing
from dre.pipeline import Stage, run_stage
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.pipeline.output import Existing
from dre.records import Record
from dre.records.files import random_sample, read_records, write_records
from dre.records.segments import SplitRule


@dataclass(frozen=True)
class Run:
    """One cell of the grid, with the file that each of its stages writes."""

    generate: Generate
    questions: Path
    responses: Path
    annotated: Path


@dataclass(frozen=True)
class MethodRun:
    method: Method
    stage: Stage
    source: Path
    output: Path


class Grid:
    def __init__(self, config: EvalConfig, base: Path, folder: Path, session: Session) -> None:
        """Loads every benchmark at once, so that a bad one is found before any call is paid for."""
        self._config, self._base, self._folder, self._session = config, base, folder, session
        self._annotate = Annotate(load_judge(config.judge, session), SplitRule())
        self._loaded: dict[str, tuple[BenchmarkEntry, Path]] = {}
        self.runs = list({run.responses: run for run in self._plan()}.values())
        self.method_runs = list(self._plan_methods())

    async def run(self, existing: Existing) -> None:
        ahead = self._session.options.records_ahead
        if not self._annotate.is_cpu_bound:
            await self._try_the_judge()
        await self._try_the_servers()
        # A model at a time, and the judge last, so that a GPU holds one of them at once.
        for model, runs in groupby(self.runs, key=lambda run: run.generate.model):
            for run in runs:
                await run_stage(run.generate, run.questions, run.responses, existing, ahead=ahead)
            await model.close()
        for run in self.runs:
            await run_stage(self._annotate, run.responses, run.annotated, existing, ahead=ahead)
        for each in self.method_runs:
            await run_stage(each.stage, each.source, each.output, existing, ahead=ahead)

    def _plan_methods(self) -> Iterator[MethodRun]:
        for run, entry in product(self.runs, self._config.methods):
            judge, method = entry.judge or self._config.judge, load_method(entry.name)
            annotate = Annotate(load_judge(judge, self._session), SplitRule())
            folder = self._folder / "methods" / _file_name(entry.name) / _file_name(judge)
            stage = method.stage(run.generate, annotate)
            yield MethodRun(method, stage, run.annotated, folder / run.annotated.name)

    async def rehearse(self) -> None:
        """Count the calls. A response that is not yet written counts as one empty segment."""
        for run in self.runs:
            for record in read_records(run.questions):
                await run.generate(record)
                for number, response in enumerate(record.responses):
                    placeholder = f"{run.responses.name} {number}"  # unlike any other, so counted
                    response.text, response.failure = response.text or placeholder, None
                if not self._annotate.is_cpu_bound:
                    await self._annotate(record)

    async def _try_the_servers(self) -> None:
        """Make each later server's first call now, so that a wrong setting shows at once."""
        firsts = {run.generate.model: run for run in reversed(self.runs)}
        del firsts[self.runs[0].generate.model]
        for model, run in firsts.items():
            if (
                model.string.provider in ("openai", "anthropic")
                and not self._session.options.no_cache
            ):
                await run.generate.sample(next(read_records(run.questions)), 0)

    async def _try_the_judge(self) -> None:
        """One tiny, cached call, so that a wrong key or URL shows before hours of generation."""
        if not re.search(r"\b(?:hf|vllm):", self._config.judge):
            table = {"header": ["Name", "Age"], "rows": [["Ann", "7"]]}
            await self._annotate(
                Record.model_validate({"table": table, "responses": ["Ann is 7."]})
            )

    def _plan(self) -> Iterator[Run]:
        config = self._config
        briefings = [
            load_briefing(each and self._base / each.expanduser()) for each in config.lessons
        ]
        if len({each and each.name for each in briefings}) < len(briefings):
            raise InputError("two of the config's packs of lessons have the same folder name")
        for entry in config.models:
            model, sampling = self._session.model(entry.model), entry.sampling.over(config.sampling)
            for benchmark, table_format, prompt, briefing in product(
                entry.benchmarks or config.benchmarks or [],
                entry.formats or config.formats,
                entry.prompts or config.prompts,
                briefings,
            ):
                questions = self._questions(benchmark)
                generate = Generate(
                    model, config.samples, table_format, prompt, sampling, entry.label, briefing
                )
                style = f"{prompt}+{_file_name(briefing.name)}" if briefing else prompt
                name = f"{_file_name(entry.label)}.{questions.stem}.{table_format}.{style}.jsonl"
                yield Run(
                    generate,
                    questions,
                    self._folder / "responses" / name,
                    self._folder / "annotated" / _file_name(config.judge) / name,
                )

    def _questions(self, entry: BenchmarkEntry) -> Path:
        name = entry.name or Path(entry.records or "").name.partition(".")[0]
        name = f"{name}-{entry.split}" if entry.split else name
        if name not in self._loaded:
            path = self._folder / "questions" / f"{_file_name(name)}.jsonl"
            sources = [self._base / source.expanduser() for source in self._config.sources]
            refuse_same_file(path, sources)
            write_records(self._load(entry, name), path, overwrite=True)
            self._loaded[name] = entry, path
        if self._loaded[name][0] != entry:
            raise InputError(f"two different benchmarks of the config are called {name!r}")
        return self._loaded[name][1]

    def _load(self, entry: BenchmarkEntry, name: str) -> list[Record]:
        if entry.records:
            records = list(read_records(self._base / entry.records.expanduser()))
        else:
            source = self._base / entry.source.expanduser() if entry.source else None
            records = list(load_benchmark(entry.name or "", source, entry.split))
        if not records:
            raise InputError(f"{entry.records}: it holds no records")
        for record in records:
            record.dataset = _own_dataset(record, entry, name) if entry.records else name.lower()
        return random_sample(
            records, min(filter(None, [entry.limit, self._config.limit]), default=None)
        )


def _own_dataset(record: Record, entry: BenchmarkEntry, name: str) -> str:
    """A dataset's first word picks its prompt and match, so a mere label must not change it."""
    if record.dataset:
        return (
            f"{record.dataset}-{name}"
            if entry.name not in (None, record.dataset)
            else record.dataset
        )
    record.dataset = name
    return f"own-{name}" if record.benchmark in BENCHMARKS and not entry.name else name


def _file_name(name: str) -> str:
    """Safe on any file system, and different for different names."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60]
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
