import typer

from dre.cli import options


def annotate(
    source: options.Input,
    output: options.Output,
    judge: options.JudgeString = "cells",
    segments: options.Segments = "paragraphs",
    reflection_token: options.ReflectionTokens = None,
    segment_length: options.SegmentLength = 1000,
    jobs: options.Jobs = None,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    dry_run: options.DryRun = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Label every segment of every response."""
    from dre.cli.running import Outcome, run_over_file, show_dry_run
    from dre.judges.loading import load_judge
    from dre.llm import CallOptions, Session
    from dre.pipeline.annotate import Annotate

    session = Session(CallOptions(concurrency, timeout, retries, cache, no_cache, dry_run))
    rule = options.split_rule(segments, reflection_token, segment_length)
    run_over_file(
        Annotate(load_judge(judge, session), rule, with_gold=True),
        session,
        source,
        output,
        overwrite,
        jobs,
    )
    if dry_run:
        show_dry_run(session, as_json)
        return

    outcome = Outcome([output])
    counts = {
        key: outcome.counts[key] for key in ("responses", "dre", "clean", "unknown", "failed")
    }
    if as_json:
        options.print_json(counts | {"usage": session.usage()})
    else:
        print(f"{output}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))
    if not counts["responses"]:
        typer.echo(f'warning: no record in {source} has "responses": [{{"text": …}}]', err=True)
    outcome.exit_if_failed()
