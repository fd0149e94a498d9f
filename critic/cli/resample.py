"""`dre resample`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from critic.cli import options as resampling
from critic.resampling.bounds import Bounds
from dre.cli import options
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.llm import Sampling
    from dre.records.segments import SplitRule


@options.call_flags()
@options.sampling_flags
@options.segment_flags
def resample(
    source: options.Input,
    output: options.Output,
    model: options.ModelString,
    judge: options.JudgeString = "cells",
    max_resamples: resampling.MaxResamples = Bounds.retries,
    max_segments: resampling.MaxSegments = Bounds.segments,
    token_budget: resampling.TokenBudget = Bounds.tokens,
    hint: resampling.Hint = False,
    whole: Annotated[
        bool, Option("--whole", help="Resample whole responses, as for hosted models.")
    ] = False,
    oracle: resampling.Oracle = False,
    table_format: options.TableFormat = "json",
    prompt: options.Prompt = "plain",
    *,
    sampling: "Sampling",
    rule: "SplitRule",
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Generate, and sample again each segment that has a DRE."""
    from critic.resampling.resampler import Resampler
    from critic.resampling.stage import Resample
    from critic.resampling.summary import summarize_resampling
    from dre.cli.running import Outcome, run_over_file
    from dre.judges.loading import load_judge
    from dre.llm import Session
    from dre.pipeline.annotate import Annotate
    from dre.pipeline.generate import Generate
    from dre.records.files import read_records

    session = Session(calls)
    stage = Resample(
        Generate(session.model(model), 1, table_format, prompt, sampling),
        Annotate(load_judge(judge, session), rule, with_gold=oracle),
        Resampler(Bounds(max_resamples, max_segments, token_budget), hint, whole),
    )
    run_over_file(stage, session, source, output, overwrite)

    summary = summarize_resampling(read_records(output))
    if as_json:
        options.print_json(summary)
    else:
        _show(summary)
    Outcome([output]).exit_if_failed()


def _show(summary: dict[str, Any]) -> None:
    from dre.report.wording import percent

    print("Accuracy in percent, with 95% intervals clustered by table:")
    for part, name in (("all", "All questions"), ("with_dre", "Plain response had a DRE")):
        figures = (f"{key} {percent(summary[part][key])}" for key in ("plain", "resampled", "gain"))
        print(f"  {name} ({summary[part]['n']:,}): {', '.join(figures)}")
    print(f"Tokens: {summary['plain_tokens']:,} plain, {summary['extra_tokens']:,} extra")
    print(
        f"Responses that still have a DRE: {summary['still_faulty']:,}; "
        f"unknown: {summary['unknown']:,}; resampled whole: {summary['whole']:,}"
    )
    print(
        f"Left out: {summary['all']['n'] - summary['all']['graded']:,} questions that could not "
        f"be graded, and {summary['failed_responses']:,} whose first call failed."
    )
    if summary["oracle_judge"]:
        print(resampling.ORACLE_NOTE)
