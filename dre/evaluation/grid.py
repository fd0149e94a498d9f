"""Models × benchmarks × formats × prompts: load, generate, annotate, then any methods."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any, cast

from dre.errors import InputError
from dre.evaluation.config import EvalConfig
from dre.evaluation.grid_inputs import GridInputs, file_name
from dre.evaluation.methods import Method, load_method
from dre.evaluation.scoring import DEFAULT_SAMPLE, Scoring, refuse_as_strong_judge
from dre.evaluation.sources import as_sources
from dre.io.writing import refuse_same_file
from dre.judges.loading import load_judge
from dre.llm import Session
from dre.llm.briefing import load_briefing
from dre.pipeline import Stage, run_stage
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate, load_agent
from dre.pipeline.output import Existing
from dre.records import Record
from dre.records.files import read_records
from dre.records.segments import SplitRule


@dataclass(frozen=True)
class _Generation:
    stage: Generate
    questions: Path
    output: Path


@dataclass(frozen=True)
class _MethodRun:
    method: Method
    stage: Stage
    responses: Path  # of the run that it starts from
    output: Path


class Grid:
    """The runs of one config. Every file and model string is checked before any call is made.

    Args:
        base: The folder that the config's paths are relative to.
        overwrite: Redo finished stages, and replace files that are in the way.
    """

    def __init__(
        self, config: EvalConfig, base: Path, folder: Path, session: Session, overwrite: bool
    ) -> None:
        self._config, self._session, self.overwrite = config, session, overwrite
        self._annotate = self._annotator(config.judge, with_gold=True)
        self._strong: Annotate | None = None
        if config.correct_with:
            self._strong = self._annotator(config.correct_with, with_gold=True)
            judges = [config.judge, *(method.judge for method in config.methods)]
            refuse_as_strong_judge(config.correct_with, judges)
        inputs = GridInputs(config, base)
        self.folder = inputs.place_in(folder, overwrite=overwrite)
        self._generations = {each.output: each for each in self._plan(inputs, base)}
        # Each file of responses, with the name that tells it from another run of the same model.
        self._responses = {path: str(path) for path in self._generations} | {
            self.folder / each.path: str(entry.responses) for entry, each in inputs.stored
        }
        self._method_runs = list({run.output: run for run in self._plan_methods()}.values())
        for output in (*self._generations, *self.results):
            refuse_same_file(output, inputs.sources)

    @property
    def results(self) -> list[Path]:
        return [*map(self._annotated, self._responses), *(run.output for run in self._method_runs)]

    async def run(self) -> Scoring:
        async def run(stage: Stage, source: Path, output: Path) -> None:
            ahead = self._session.options.records_ahead
            existing: Existing = "overwrite" if self.overwrite else "refresh"
            await run_stage(stage, source, output, existing, ahead=ahead)

        await self._try_the_judges()
        await self._try_the_servers()
        # A model at a time, and the judge last, so that a GPU holds one of them at once.
        for model, generations in groupby(self._generations.values(), lambda x: x.stage.model):
            for generation in generations:
                await run(generation.stage, generation.questions, generation.output)
            await model.close()
        for responses in self._responses:
            await run(self._annotate, responses, self._annotated(responses))
        for each in self._method_runs:
            await run(each.stage, self._annotated(each.responses), each.output)

        origins = [*self._responses, *(run.responses for run in self._method_runs)]
        sources = zip(as_sources(self.results), origins, strict=True)
        scoring = Scoring(
            [s._replace(name=self._responses[o]) for s, o in sources], self._config.by
        )
        if self._strong:
            await scoring.correct_with(self._strong.judge, self._config.sample or DEFAULT_SAMPLE)
        return scoring

    def method_summaries(self) -> list[dict[str, Any]]:
        return [
            run.method.summarize(read_records(run.output))
            | {"file": str(run.output.relative_to(self.folder))}
            for run in self._method_runs
            if run.method.summarize
        ]

    async def dry_run(self) -> None:
        """Count the calls. A response that is not yet written counts as one segment."""
        for path in self._responses:
            generation, unlabelled = (
                self._generations.get(path),
                self._config.sample or DEFAULT_SAMPLE,
            )
            for record in read_records(generation.questions if generation else path):
                if generation:
                    await generation.stage(record)
                    for number, response in enumerate(record.responses):
                        placeholder = f"{path.name} {number}"  # unlike any other, so counted
                        response.text, response.failure = response.text or placeholder, None
                if not self._annotate.is_cpu_bound:
                    await self._annotate(record)
                record.responses = record.responses[:unlabelled]
                if self._strong and record.responses:
                    unlabelled -= len(record.responses)
                    await self._strong(record)

    def _annotator(self, judge: str, *, with_gold: bool) -> Annotate:
        return Annotate(load_judge(judge, self._session), SplitRule(), with_gold)

    def _annotated(self, responses: Path) -> Path:
        return self.folder / "annotated" / file_name(self._config.judge) / responses.name

    def _plan(self, inputs: GridInputs, base: Path) -> Iterator[_Generation]:
        config = self._config
        briefings = [load_briefing(each and base / each.expanduser()) for each in config.lessons]
        if len({each and each.name for each in briefings}) < len(briefings):
            raise InputError("two of the config's packs of lessons have the same folder name")
        agents = list(map(load_agent, config.evidence))
        for entry in (entry for entry in config.models if entry.model):
            model, sampling = self._session.model(entry.model), entry.sampling.over(config.sampling)
            for benchmark, table_format, prompt, briefing, agent in product(
                entry.benchmarks or config.benchmarks or [],
                entry.formats or config.formats,
                entry.prompts or config.prompts,
                briefings,
                agents,
            ):
                questions = inputs.questions(benchmark)
                stage = Generate(
                    model,
                    config.samples,
                    table_format,
                    prompt,
                    sampling,
                    entry.label,
                    briefing,
                    agent,
                )
                style = f"{prompt}+{file_name(briefing.name)}" if briefing else prompt
                style += f".{agent.name}" if agent else ""
                name = f"{file_name(entry.label)}.{questions.stem}.{table_format}.{style}.jsonl"
                output = self.folder / "responses" / name
                yield _Generation(stage, self.folder / questions.path, output)

    def _plan_methods(self) -> Iterator[_MethodRun]:
        for responses, entry in product(self._responses, self._config.methods):
            judge, method = entry.judge or self._config.judge, load_method(entry.name)
            generation = self._generations.get(responses)
            if method.needs_model and (not generation or generation.stage.agent):
                name = self._responses[responses]
                need = "a model with no tools" if generation else "a model"
                logging.warning("warning: %s needs %s, so it skips %s", entry.name, need, name)
                continue
            # Gold would pick the winner, so a method's judge sees it only as a named oracle.
            annotate = self._annotator(judge, with_gold=entry.oracle)
            stage = method.stage(cast(Generate, generation and generation.stage), annotate)
            name = f"{entry.name}-oracle" if entry.oracle else entry.name
            folder = self.folder / "methods" / file_name(name) / file_name(judge)
            yield _MethodRun(method, stage, responses, folder / responses.name)

    async def _try_the_servers(self) -> None:
        """Make each later server's first call now, so that a wrong setting shows at once."""
        firsts: dict[object, _Generation] = {}
        for each in self._generations.values():
            firsts.setdefault(each.stage.model, each)
            if each.stage.agent:
                await each.stage.agent.check(each.stage.model)
        for each in [*firsts.values()][1:]:
            is_served = each.stage.model.string.provider in ("openai", "anthropic")
            if is_served and not self._session.options.no_cache:
                await each.stage.sample(next(read_records(each.questions)), 0)

    async def _try_the_judges(self) -> None:
        """One tiny, cached call, so that a wrong key or URL shows before hours of generation."""
        table = {"header": ["Name", "Age"], "rows": [["Ann", "7"]]}
        for annotate in filter(None, [self._annotate, self._strong]):
            if not annotate.is_cpu_bound and not re.search(r"\b(?:hf|vllm):", annotate.judge.name):
                await annotate(Record(table=table, responses=["Ann is 7."]))
