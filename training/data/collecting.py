"""Generate and annotate at once, a round of questions at a time, within a budget of tokens."""

import asyncio
import random
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from dre.errors import InputError
from dre.io.versioned import Stored
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Sampling, Session
from dre.llm.strings import PROVIDERS, ModelString
from dre.pipeline import run_stage
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records import Record, Response, Segment
from dre.records.files import read_records, write_records
from dre.records.segments import SplitRule
from training.recipes.recipe import Recipe

_OVER_BUDGET = "collect.token_budget was spent"


def named_annotator(recipe: Recipe) -> str:
    if not recipe.collect.annotator:
        raise InputError(
            "this recipe needs an annotator, whose verdicts the critic will learn: "
            "name an annotator, such as anthropic:MODEL or openai:MODEL@URL, in collect.annotator "
            "(for reproduce.sh, in ANNOTATOR)"
        )
    return recipe.collect.annotator


class _Spent(Stored):
    tokens: int = 0


class Collector:
    """The generator and the annotator of a run. The budget covers all runs in its folder."""

    def __init__(self, recipe: Recipe, annotator: str, generating: Session, judging: Session):
        self._recipe, self._annotator = recipe, annotator
        self._generating, self._judging = generating, judging
        self._spent_file = recipe.output / "responses" / "spent.json"
        self._earlier = _Spent.read(self._spent_file).tokens if self._spent_file.exists() else 0
        self._paid: set[str] = set()
        # The budget is checked as a slot comes free, so only the calls in flight can overrun it.
        self._slots = asyncio.Semaphore(judging.options.concurrency)

    @classmethod
    @asynccontextmanager
    async def open(
        cls, recipe: Recipe, annotator: str, calls: CallOptions, servers: int = 1
    ) -> AsyncIterator["Collector"]:
        """`servers` is the number of GPUs that generate, each of which takes its own calls."""
        wide = replace(calls, concurrency=calls.concurrency * max(servers, 1))
        async with Session(wide) as generating, Session(calls) as judging:
            yield cls(recipe, annotator, generating, judging)

    @property
    def spent(self) -> int:
        paid = [each for each in self._generating.usage() if each["model"] in self._paid]
        usages = [*self._judging.usage(), *paid]
        return self._earlier + sum(u["prompt_tokens"] + u["completion_tokens"] for u in usages)

    async def rounds(
        self,
        questions: list[Record],
        generator: str,
        folder: Path,
        missing: Callable[[list[Path]], int],
        *,
        label: str | None = None,
        limit: int | None = None,
    ) -> list[Path]:
        """The annotated files, once `missing` finds no faulty segment lacking in them.

        A round that has finished costs nothing when it is run again.
        """
        settings, paths, sampled = self._recipe.collect, list[Path](), 0
        if not (questions := list(questions)):
            raise InputError("there is no question to ask")
        random.Random(self._recipe.seed).shuffle(questions)
        size, limit = settings.questions_a_round, limit or settings.most_responses
        for lap, at in ((lap, at) for lap in count() for at in range(0, len(questions), size)):
            asked, generated, judged = (
                folder / f"{step}-{len(paths) + 1:03}.jsonl.gz"
                for step in ("asked", "generated", "judged")
            )
            batch = questions[at : at + size][: limit - sampled]
            sampled += _write_round(batch, asked)
            if generated.exists():  # a round of version 0.1.0, which was judged by segment
                await self.complete(generated, judged, by_segment=True)
            else:
                await self.complete(asked, judged, generator, lap=lap, label=label)
            paths.append(judged)
            lacking = missing(paths)
            progress = f"{sampled:,} responses; {lacking:,} faulty segments to go"
            print(f"{progress}; {self.spent:,} paid tokens", file=sys.stderr)
            if not lacking or sampled >= limit:
                break
        return paths

    async def complete(
        self,
        source: Path,
        output: Path,
        generator: str | None = None,
        *,
        lap: int = 0,
        label: str | None = None,
        by_segment: bool = False,
    ) -> None:
        """Annotate a file's responses; with a generator, new ones."""
        is_whole = self._recipe.collect.whole_responses and not by_segment
        prefix = "whole:" * (is_whole and self._annotator.partition(":")[0] in PROVIDERS)
        judge = load_judge(prefix + self._annotator, self._judging)
        generate = None
        if generator:
            model = self._generating.model(generator)
            self._paid |= {model.string.name} if _is_paid(model.string) else set()
            # The first lap sends no seed, which a hosted model may refuse; later laps must differ.
            generate = Generate(model, sampling=Sampling(seed=lap or None), label=label)
        stage = _Collect(self, generate, Annotate(judge, SplitRule(), with_gold=True))
        ahead = self._generating.options.records_ahead
        await run_stage(stage, source, output, "refresh", ahead=ahead)
        self._refuse_unusable(output)

    def is_over_budget(self) -> bool:
        budget = self._recipe.collect.token_budget
        return budget is not None and self.spent >= budget

    @asynccontextmanager
    async def paying(self) -> AsyncIterator[bool]:
        """Whether a call may be made. What it spends is written down at once."""
        async with self._slots:
            before = self.spent
            try:
                yield not self.is_over_budget()
            finally:
                if self.spent > before:
                    _Spent(tokens=self.spent).write(self._spent_file)

    def _refuse_unusable(self, judged: Path) -> None:
        """More rounds would only pay for more verdicts that cannot be used."""
        responses = [each for record in read_records(judged) for each in record.responses]
        causes = {c for r in responses for c in (r.failure, *(s.error for s in r.segments))}
        if _OVER_BUDGET in causes:
            raise InputError(
                f"{_OVER_BUDGET}: {self.spent:,} tokens. Everything collected is kept in "
                f"{judged.parent}. Raise the budget to go on, or train on what there is with "
                "`dre train run --from data`"
            )
        unknown = sum(each.status == "unknown" for each in responses)
        if 2 * unknown > len(responses):
            raise InputError(
                f"{judged}: {unknown} of {len(responses)} responses got no verdict. "
                "Their `error` and `failure` fields say why; the same command retries them"
            )


def _write_round(questions: list[Record], path: Path) -> int:
    """A round may grow, but never gives up the questions that it has paid for."""
    earlier = [(each.id, each.question) for each in read_records(path)] if path.exists() else []
    if any(ours != (q.id, q.question) for ours, q in zip(earlier, questions, strict=False)):
        raise InputError(f"{path}: this run asked other questions; name another --output")
    if len(questions) > len(earlier):
        write_records(questions, path, overwrite=True)
    return max(len(questions), len(earlier))


def _is_paid(generator: ModelString) -> bool:
    """Whether it runs on another machine."""
    host = urlsplit(generator.url).hostname if generator.url else None
    return generator.is_hosted or host not in (None, "localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class _Collect:
    """Each response goes to the annotator as soon as it is written.

    Past the budget, a record is marked as a failed call, so that a later run takes it up.
    """

    collector: Collector
    generate: Generate | None
    annotate: Annotate

    is_cpu_bound = False

    @property
    def settings(self) -> dict[str, object]:
        return self.annotate.settings | (self.generate.settings if self.generate else {})

    async def __call__(self, record: Record) -> None:
        if self.generate and _is_paid(self.generate.model.string):
            async with self.collector.paying() as may_call:
                record.responses = [Response(text="", failure=_OVER_BUDGET)]
                if may_call:
                    await self.generate(record)
        elif self.generate:
            await self.generate(record)
        async with self.collector.paying() as may_call:
            if may_call:
                await self.annotate(record)
                return
        for response in record.responses:
            unjudged = Segment(
                start=0, end=len(response.text), status="unknown", error=_OVER_BUDGET
            )
            response.status, response.segments = "unknown", [unjudged]
