from collections import Counter

import typer

from dre.cli import options


def annotate(
    source: options.Input,
    output: options.Output,
    judge: options.JudgeString = "cells",
    split: options.Split = "paragraphs",
    reflection_token: options.ReflectionTokens = None,
    segment_length: options.SegmentLength = 1000,
    jobs: options.Jobs = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Label every segment of every response."""
    import asyncio

    from dre.evaluation.annotate import Annotate
    from dre.judges.loading import load_judge
    from dre.records import read_records
    from dre.stages import run_stage

    stage = Annotate(load_judge(judge), options.split_rule(split, reflection_token, segment_length))
    asyncio.run(run_stage(stage, source, output, overwrite=overwrite, jobs=jobs))

    counts = Counter(dict.fromkeys(("responses", "dre", "clean", "unknown", "failed"), 0))
    for record in read_records(output):
        for response in record.responses:
            counts.update(["responses", str(response.status)])
            counts["failed"] += response.has_failed_call
    if as_json:
        options.print_json(counts)
    else:
        print(
            f"{output}: {counts['responses']:,} responses, {counts['dre']:,} with a DRE, "
            f"{counts['clean']:,} clean, {counts['unknown']:,} unknown"
        )
    if not counts["responses"]:
        typer.echo(f'warning: no record in {source} has "responses": [{{"text": …}}]', err=True)
    options.exit_if_failed(counts["failed"])
