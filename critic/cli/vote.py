"""`dre vote`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option, echo

from critic.cli.options import ORACLE_NOTE, Oracle
from dre.cli import options
from dre.errors import InputError, printable
from dre.llm import CallOptions

if TYPE_CHECKING:
    from critic.voting.pooling import Pool
    from dre.records.segments import SplitRule


@options.call_flags()
@options.segment_flags
def vote(
    source: options.Input,
    output: options.Output,
    judge: Annotated[
        str | None,
        Option(metavar="J", help="The judge. [default: the records' own verdicts, else cells]"),
    ] = None,
    lazy: Annotated[bool, Option("--lazy", help="Judge only what can change the winner.")] = False,
    weighted: Annotated[
        bool, Option("--weighted", help="Let all vote, weighted by the judge's score.")
    ] = False,
    oracle: Oracle = False,
    *,
    rule: "SplitRule",
    jobs: options.Jobs = None,
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Vote among the responses with the fewest DREs."""
    from tempfile import TemporaryDirectory

    from critic.voting.pooling import Pool
    from critic.voting.stage import VoteStage, vote_rule
    from critic.voting.stored import judges_to_retry
    from critic.voting.summary import summarize_votes
    from dre.cli.running import run_over_file
    from dre.io.writing import refuse_same_file
    from dre.judges.loading import load_judge
    from dre.llm import Session
    from dre.pipeline.annotate import Annotate
    from dre.records.files import read_records

    chosen, session = vote_rule(lazy=lazy, weighted=weighted), Session(calls)
    annotate = Annotate(load_judge(judge or "cells", session), rule, with_gold=oracle)
    for written in (output, output.with_name(f"{output.name}.partial")):
        refuse_same_file(written, [source])
    with (
        Pool(keeps_verdicts=judge is None, allows_gold=oracle) as pool,
        TemporaryDirectory() as folder,
    ):
        pooled = _pooled(source, pool, Path(folder, "pooled.jsonl"))
        stored = judges_to_retry(pool.judges_that_failed, session)
        stage = VoteStage(annotate, judge is None, chosen, stored)
        run_over_file(stage, session, pooled, output, overwrite, jobs)

    summary = summarize_votes(read_records(output))
    if as_json:
        options.print_json(summary)
    else:
        _show(output, summary)
    if not summary["n"]:
        echo(f'warning: no record in {source} has "responses" to vote among', err=True)
    if summary["failed"]:
        unasked = sorted(pool.judges_that_failed - stored.keys())
        cure = f"Give --judge {unasked[0]} to retry" if unasked else "The same command retries"
        message = f"The judge failed on {summary['failed']:,} responses. {cure} them."
        echo(printable(f"{_first_error(output)}\n{message}"), err=True)
        raise Exit(options.FAILED_CALLS)


def _pooled(source: Path, pool: "Pool", target: Path) -> Path:
    """A file with one record for each prompt: the source itself, if it is one."""
    from dre.records.files import read_lines, write_records

    for line in read_lines(source):
        record = line.record()
        try:
            pool.add(record)
        except InputError as error:
            raise line.error(error) from None
    if not pool.added:
        raise InputError(f"{source}: it holds no records")
    if len(pool) == pool.added and source.is_file():
        return source
    write_records(pool, target)
    return target


def _first_error(output: Path) -> str:
    from dre.records.files import read_records

    return next(
        f"{output.name}: record {record.id}: {part.error}"
        for record in read_records(output)
        for part in (record.vote, *(s for each in record.responses for s in each.segments))
        if part and part.error
    )


def _show(output: Path, summary: dict[str, Any]) -> None:
    from critic.voting.summary import METHODS
    from dre.report.wording import percent

    print(
        f"{output}: {summary['n']:,} questions, {summary['responses']:,} responses, "
        f"{summary['judge_calls']:,} segments judged"
    )
    print("In percent, with 95% intervals clustered by table:")
    print(f"  {'':<23}{'Accuracy':<22}Paired gain over the majority")
    for method, name in METHODS.items():
        gain = summary["gain_over_majority"].get(method)
        print(f"  {name:<23}{percent(summary[method]):<22}{percent(gain) if gain else ''}".rstrip())
    print(
        f"Left out: {summary['n'] - summary['graded']:,} questions that could not be graded, and "
        f"{summary['failed_responses']:,} responses whose call had failed."
    )
    print(
        f"Kept in: {summary['no_answer']:,} responses with no answer, which are wrong, and "
        f"{summary['unknown']:,} with an unknown verdict, which rank below clean ones."
    )
    if summary["oracle_judge"]:
        print(ORACLE_NOTE)
