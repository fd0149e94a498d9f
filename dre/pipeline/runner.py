import asyncio
import hashlib
import json
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from dre.concurrency import cancel
from dre.errors import InputError
from dre.io.writing import refuse_same_file
from dre.pipeline import workers
from dre.pipeline.output import Existing, ResumableOutput
from dre.pipeline.progress import progress_bar
from dre.records import Record
from dre.records.files import Line, read_lines

_WORTH_A_POOL = 200  # records; fewer are done before the workers would have started


class Stage(Protocol):
    @property
    def settings(self) -> dict[str, object]:
        """All that the result depends on, besides the record."""

    @property
    def is_cpu_bound(self) -> bool:
        """If so it is pickled, and runs in several processes."""

    async def __call__(self, record: Record) -> None:
        """Change the record in place."""


async def run_stage(
    stage: Stage,
    source: Path,
    output: Path,
    existing: Existing = "resume",
    *,
    jobs: int | None = None,
    ahead: int = 256,
) -> None:
    """Write each of `source`'s records, as `stage` leaves it, to `output`.

    `jobs` is the number of processes. At most `ahead` records are in memory at once.
    """
    target = ResumableOutput(output, existing)
    refuse_same_file(output, [source])
    refuse_same_file(target.partial, [source])
    # A pipe can be read only once, so its length stays unknown.
    total = sum(1 for _ in read_lines(source)) if source.is_file() else None
    if total == 0 or not source.exists():
        raise InputError(f"{source}: " + ("it holds no records" if total == 0 else "no such file"))

    with ExitStack() as stack:
        stack.enter_context(target)
        advance = stack.enter_context(progress_bar(output.name, total))
        jobs = jobs or workers.usable_cores()
        is_long = total is None or total >= _WORTH_A_POOL
        if stage.is_cpu_bound and jobs > 1 and is_long:
            process = stack.enter_context(workers.pool(stage, jobs))
            ahead = 16 * jobs
        else:
            process = lambda line, mark: workers.process(stage, line, mark)  # noqa: E731
            ahead = 1 if stage.is_cpu_bound else ahead
        results = _results(stage, source, target, process, advance)
        await _write_in_order(results, ahead, target, advance)
        target.finish()


def _results(
    stage: Stage,
    source: Path,
    target: ResumableOutput,
    process: Callable[[Line, str], Awaitable[bytes]],
    advance: Callable[[], None],
) -> Iterator[Awaitable[bytes]]:
    for line in read_lines(source):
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
    place = line.number if fields.get("id") is None else None
    content = json.dumps([stage.settings, place, fields], sort_keys=True)
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
