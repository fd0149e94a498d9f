"""What the commands that call models share. It is imported only once one of them runs."""

import asyncio
from collections import Counter
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

import typer

from dre.cli.options import FAILED_CALLS, print_json
from dre.llm import Session
from dre.pipeline import Stage, run_stage
from dre.pipeline.runner import dry_run_stage
from dre.records.files import read_records
from dre.report.terminal import plain

_Result = TypeVar("_Result")
_NAMED_FAILURES = 5


def run_in(session: Session, work: Coroutine[Any, Any, _Result]) -> _Result:
    async def run() -> _Result:
        async with session:
            return await work

    try:
        return asyncio.run(run())
    finally:
        if not session.options.dry_run:
            show_usage(session.usage())


def show_usage(usages: list[dict[str, Any]]) -> None:
    for usage in usages:
        typer.echo(
            f"{usage['model']}: {usage['calls']:,} calls, {usage['cached_calls']:,} cached; "
            f"{usage['prompt_tokens']:,} tokens in, {usage['completion_tokens']:,} out",
            err=True,
        )


def run_over_file(
    stage: Stage,
    session: Session,
    source: Path,
    output: Path,
    overwrite: bool,
    jobs: int | None = None,
) -> None:
    if session.options.dry_run:
        run_in(session, dry_run_stage(stage, [source]))
        return
    ahead = session.options.records_ahead
    work = run_stage(
        stage, source, output, "overwrite" if overwrite else "resume", jobs=jobs, ahead=ahead
    )
    run_in(session, work)


def show_dry_run(session: Session, as_json: bool) -> None:
    usages = session.usage()
    totals = {key: sum(usage[key] for usage in usages) for key in ("calls", "prompt_tokens")}
    if as_json:
        print_json(totals | {"usage": usages})
        return
    for usage in usages:
        line = (
            f"{usage['model']}: {usage['calls']:,} calls with about {usage['prompt_tokens']:,} "
            f"prompt tokens, besides {usage['cached_calls']:,} that are cached"
        )
        if usage["too_long"]:
            line += f"; {usage['too_long']:,} would be refused as too long"
        print(line)
    print(f"This run would make {totals['calls']:,} calls. Reply tokens come on top.")


class Outcome:
    """A count of what finished outputs hold."""

    def __init__(self, paths: list[Path]) -> None:
        self.counts: Counter[str] = Counter()
        self._failures: list[str] = []
        for path in paths:
            for record in read_records(path):
                self.counts["varied"] += len({response.text for response in record.responses}) > 1
                if record.vote and record.vote.error:
                    self._note_failure(f"{path.name}: record {record.id}: {record.vote.error}")
                for response in record.responses:
                    self.counts.update(["responses", str(response.status)])
                    self.counts["cut_off"] += response.cut_off
                    causes = [response.failure, *(segment.error for segment in response.segments)]
                    if cause := next(filter(None, causes), None):
                        self._note_failure(f"{path.name}: record {record.id}: {cause}")

    def _note_failure(self, description: str) -> None:
        self.counts["failed"] += 1
        self._failures = [*self._failures, description][:_NAMED_FAILURES]

    def exit_if_failed(self) -> None:
        for failure in self._failures:
            typer.echo(plain(failure).plain, err=True)
        if failed := self.counts["failed"]:
            typer.echo(
                f"Responses with a failed call: {failed:,}. The same command retries them.",
                err=True,
            )
            raise typer.Exit(FAILED_CALLS)
