from typing import Annotated

from typer import Option, echo

from dre.cli import options
from dre.errors import InputError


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
    segments: options.Segments = "paragraphs",
    reflection_token: options.ReflectionTokens = None,
    segment_length: options.SegmentLength = 1000,
    jobs: options.Jobs = None,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Vote among the responses with the fewest DREs."""
    from critic.voting.stage import VoteStage
    from critic.voting.summary import METHODS, summarize_votes
    from dre.cli.running import Outcome, run_over_file
    from dre.judges.loading import load_judge
    from dre.llm import CallOptions, Session
    from dre.pipeline.annotate import Annotate
    from dre.records.files import read_records
    from dre.report.score_tables import percent

    if lazy and weighted:
        raise InputError("--weighted needs every score, so it cannot be --lazy")
    session = Session(CallOptions(concurrency, timeout, retries, cache, no_cache))
    rule = options.split_rule(segments, reflection_token, segment_length)
    annotate = Annotate(load_judge(judge or "cells", session), rule)
    stage = VoteStage(
        annotate, judge is None, "lazy" if lazy else "weighted" if weighted else "filtered"
    )
    run_over_file(stage, session, source, output, overwrite, jobs)

    summary = summarize_votes(read_records(output))
    if as_json:
        options.print_json(summary)
    else:
        print(f"{output}: {summary['n']:,} questions, {summary['judge_calls']:,} segments judged")
        print("Accuracy in percent, with 95% intervals clustered by table:")
        for method, name in METHODS.items():
            print(f"  {name:<23}{percent(summary[method])}")
    if not summary["n"]:
        echo(f'warning: no record in {source} has "responses" to vote among', err=True)
    if summary["failed"]:
        Outcome([output]).exit_if_failed()
