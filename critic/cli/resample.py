from typing import Annotated

from typer import Option

from critic.cli import options as resampling
from dre.cli import options


def resample(
    source: options.Input,
    output: options.Output,
    model: options.ModelString,
    judge: options.JudgeString = "cells",
    max_resamples: resampling.MaxResamples = 8,
    max_segments: resampling.MaxSegments = 200,
    token_budget: resampling.TokenBudget = 65536,
    hint: resampling.Hint = False,
    whole: Annotated[
        bool, Option("--whole", help="Resample whole responses, as for hosted models.")
    ] = False,
    table_format: options.TableFormat = "json",
    prompt: options.Prompt = "plain",
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    top_k: options.TopK = None,
    max_tokens: options.MaxTokens = None,
    seed: options.Seed = None,
    segments: options.Segments = "paragraphs",
    reflection_token: options.ReflectionTokens = None,
    segment_length: options.SegmentLength = 1000,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Generate, and sample each faulty segment again."""
    from critic.resampling.segments import Bounds
    from critic.resampling.stage import Resample, summarize_resampling
    from dre.cli.running import Outcome, run_over_file
    from dre.judges.loading import load_judge
    from dre.llm import CallOptions, Sampling, Session
    from dre.pipeline.annotate import Annotate
    from dre.pipeline.generate import Generate
    from dre.records.files import read_records
    from dre.report.score_tables import percent

    session = Session(CallOptions(concurrency, timeout, retries, cache, no_cache))
    sampling = Sampling(
        temperature=temperature, top_p=top_p, top_k=top_k, max_tokens=max_tokens, seed=seed
    )
    generate = Generate(session.model(model), 1, table_format, prompt, sampling)
    rule = options.split_rule(segments, reflection_token, segment_length)
    bounds = Bounds(max_resamples, max_segments, token_budget)
    stage = Resample(generate, Annotate(load_judge(judge, session), rule), bounds, hint, whole)
    run_over_file(stage, session, source, output, overwrite)

    summary = summarize_resampling(read_records(output))
    if as_json:
        options.print_json(summary)
    else:
        print("Accuracy in percent, with 95% intervals clustered by table:")
        for part, name in (("all", "All questions"), ("with_dre", "Plain response had a DRE")):
            before, after = (percent(summary[part][key]) for key in ("plain", "resampled"))
            print(f"  {name} ({summary[part]['n']:,}): plain {before}, resampled {after}")
        print(f"Tokens: {summary['plain_tokens']:,} plain, {summary['extra_tokens']:,} extra")
        print(f"Responses that still have a DRE: {summary['still_faulty']:,}")
    Outcome([output]).exit_if_failed()
