from typing import Annotated

from typer import Option

from dre.cli import options


def vote(
    source: options.Input,
    output: options.Output,
    judge: Annotated[
        str | None,
        Option(metavar="J", help="The judge. [default: the records' own verdicts, else cells]"),
    ] = None,
    split: options.Split = "paragraphs",
    reflection_token: options.ReflectionTokens = None,
    segment_length: options.SegmentLength = 1000,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Vote among the responses with the fewest DREs."""
    import asyncio

    from critic.vote_stage import VoteStage
    from critic.vote_summary import METHODS, summarize_votes
    from dre.evaluation.annotate import Annotate
    from dre.judges.loading import load_judge
    from dre.records import read_records
    from dre.report.terminal import percent
    from dre.stages import run_stage

    rule = options.split_rule(split, reflection_token, segment_length)
    stage = VoteStage(Annotate(load_judge(judge or "cells"), rule), keeps_verdicts=judge is None)
    asyncio.run(run_stage(stage, source, output, overwrite=overwrite, jobs=jobs))

    summary = summarize_votes(read_records(output))
    if as_json:
        options.print_json(summary)
    else:
        print(f"{output}: {summary['n']:,} questions, {summary['judge_calls']:,} segments judged")
        print("Accuracy in percent, with 95% intervals clustered by table:")
        for method, name in METHODS.items():
            print(f"  {name:<23}{percent(summary[method])}")
    options.exit_if_failed(summary["failed"])
