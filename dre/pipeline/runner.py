"""Run a stage over files of records, and write the results in order."""

import asyncio
import hashlib
import json
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dre.concurrency import cancel
from dre.errors import InputError
from dre.io.writing import refuse_same_file
from dre.pipeline import prompts, workers
from dre.pipeline.output import Existing, ResumableOutput
from dre.pipeline.progress import progress_bar
from dre.records import Record
from dre.records.files import Line, read_lines

_MIN_POOL_RECORDS = 200  # fewer are done before the workers would have started


class Stage(Protocol):
    @property
    def settings(self) -> dict[str, object]:
        """All that the result depends on, besides the record."""

    @property
    def is_cpu_bound(self) -> bool:
        """If so it is pickled, and runs in several processes."""

    async def __call__(self, record: Record) -> None:
        """Change the record in place."""


@dataclass(frozen=True)
class _Named:
    stage: Stage
    run: str

    @property
    def settings(self) -> dict[str, object]:
        return self.stage.settings | {"run": self.run}

    @property
    def is_cpu_bound(self) -> bool:
        return self.stage.is_cpu_bound

    async def __call__(self, record: Record) -> None:
        await self.stage(record)
        record.run = self.run


def named(stage: Stage, run: str | None) -> Stage:
    """A stage that also writes the run's name, if there is one, into each record."""
    return _Named(stage, run) if run else stage


async def run_stage(
    stage: Stage,
    source: Path | Sequence[Path],
    output: Path,
    existing: Existing = "resume",
    *,
    jobs: int | None = None,
    ahead: int = 256,
) -> None:
    """Write each record of one or more files, as `stage` leaves it, to `output`.

    `jobs` is the number of processes. At most `ahead` records are in memory at once.
    """
    target = ResumableOutput(output, existing)
    sources = [source] if isinstance(source, Path) else list(source)
    refuse_same_file(output, sources)
    refuse_same_file(target.partial, sources)
    counts = [_count_records(each) for each in sources]
    total = None if None in counts else sum(filter(None, counts))

    with ExitStack() as stack:
        stack.enter_context(target)
        if total is not None:
            target.refuse_loss(total)
        advance = stack.enter_context(progress_bar(output.name, total))
        jobs = jobs or workers.usable_cores()
        is_long = total is None or total >= _MIN_POOL_RECORDS
        if stage.is_cpu_bound and jobs > 1 and is_long:
            process = stack.enter_context(workers.pool(stage, jobs))
            ahead = 16 * jobs
        else:
            process = lambda line, mark: workers.process(stage, line, mark)  # noqa: E731
            ahead = 1 if stage.is_cpu_bound else ahead
        results = _results(stage, sources, target, process, advance)
        await _write_in_order(results, ahead, target, advance)
        target.finish()


async def dry_run_stage(stage: Stage, sources: Sequence[Path]) -> None:
    """Pass every record through the stage and write nothing, so that its calls can be counted."""
    for source in sources:
        for line in read_lines(source):
            await workers.process(stage, line, "")


def _count_records(source: Path) -> int | None:
    """None for a pipe, which can be read only once."""
    if not source.exists():
        raise InputError(f"{source}: no such file")
    count = sum(1 for _ in read_lines(source)) if source.is_file() else None
    if count == 0:
        raise InputError(f"{source}: it holds no records")
    return count


def _results(
    stage: Stage,
    sources: list[Path],
    target: ResumableOutput,
    process: Callable[[Line, str], Awaitable[bytes]],
    advance: Callable[[], None],
) -> Iterator[Awaitable[bytes]]:
    for line in (line for source in sources for line in read_lines(source)):
        fingerprint = _fingerprint(stage, line)
        is_written, earlier = target.is_written(fingerprint), target.reusable(fingerprint)
        if is_written:
            advance()
        else:
            yield asyncio.sleep(0, earlier) if earlier else process(line, fingerprint)


async def _write_in_order(
    results: Iterator[Awaitable[bytes]],
    ahead: int,
    target: ResumableOutput,
    advance: Callable[[], None],
) -> None:
    running: deque[asyncio.Future[bytes]] = deque()

    async def write_until(left: int) -> None:
        while len(running) > left or (running and running[0].done()):
            target.append(await running[0])
            running.popleft()
            advance()

    try:
        while True:
            try:
                running.append(asyncio.ensure_future(next(results)))
            except StopIteration:
                break
            except InputError:
                await write_until(0)  # keep the work on the lines before the bad one
                raise
            await write_until(ahead - 1)
        await write_until(0)
    finally:
        await cancel(running)


def _fingerprint(stage: Stage, line: Line) -> str:
    fields = line.parse()
    if fields.get("version") == 2:  # a run begun on version 1 of the same input still resumes
        fields["version"] = 1
    place = line.number if fields.get("id") is None else None
    parts = [stage.settings, place, fields]
    if "prompt" in stage.settings and (revision := prompts.revision(str(fields.get("dataset")))):
        parts.append(revision)
    content = json.dumps(parts, sort_keys=True)
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
