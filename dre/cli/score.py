from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Exit, Option, echo

from dre.cli import options
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.judges import Judge
    from dre.report.scores import Scores

_Format = Literal["terminal", "json", "csv", "markdown", "latex"]


def _rate(text: str) -> float:
    try:
        rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise BadParameter("write a fraction such as 0.05, or a percentage such as 5%")
    return rate


By = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD",
        help="Break down by a field of yours, by the table's size, or by the findings' type, row "
        "or column. Repeat it for several.",
    ),
]
LabelsPath = Annotated[
    Path | None,
    Option(metavar="FILE", help="A labelled random sample, to correct the DRE rate."),
]
CorrectWith = Annotated[
    str | None,
    Option(metavar="JUDGE", help="A strong judge labels a sample, to correct the DRE rate."),
]
Sample = Annotated[
    int | None, Option(min=2, metavar="N", help="Responses it labels in each group. [default: 100]")
]


@options.call_flags()
def score(
    sources: options.Inputs,
    by: By = None,
    compare: Annotated[bool, Option("--compare", help="Add paired differences.")] = False,
    labels: LabelsPath = None,
    correct_with: CorrectWith = None,
    sample: Sample = None,
    fail_above: Annotated[
        float | None,
        Option(metavar="RATE", parser=_rate, help="Exit 1 if a greater share is flagged."),
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="FILE", help="Exit 1 if the share flagged has risen from these records'."),
    ] = None,
    min_coverage: Annotated[
        float | None,
        Option(
            metavar="RATE", parser=_rate, help="Exit 1 if a smaller share of values is checked."
        ),
    ] = None,
    findings: Annotated[
        Path | None, Option(metavar="OUT", help="Write every finding to a .csv or .parquet file.")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="One table of models by datasets, on shared questions.")
    ] = False,
    output_format: Annotated[_Format, Option("--format")] = "terminal",
    *,
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Give accuracy and DRE rates, with intervals.

    Exits 1 if a gate fails.
    """
    from dre.errors import InputError
    from dre.io.writing import refuse_same_file
    from dre.report import api
    from dre.report.findings import check_findings_path, write_findings
    from dre.report.wording import gate_lines

    output_format = "json" if as_json else output_format
    if compare and (paper or output_format == "csv"):
        raise InputError("--paper and CSV hold one table; leave out --compare, or use --json alone")
    if findings:
        refuse_same_file(findings, [*sources, *filter(None, [labels, baseline])])
        check_findings_path(findings, overwrite=overwrite)
    with strong_judge(correct_with, calls) as judge:
        scores = api.score(
            sources,
            by=by or (),
            compare=compare,
            labels=labels,
            correct_with=judge,
            sample=sample,
            fail_above=fail_above,
            baseline=baseline,
            min_coverage=min_coverage,
        )
    if findings:
        write_findings(scores.scoring, findings, overwrite=overwrite)
    _show(scores.on_shared_questions() if paper else scores, output_format, paper)

    if unjudged := sum(group["not_judged"] for group in scores.groups):
        echo(f"warning: responses with no verdict: {unjudged:,}; run `dre annotate`", err=True)
    for line in gate_lines(scores):
        echo(line, err=output_format != "terminal")
    if not scores.passed:
        raise Exit(options.FOUND_DRE)
    exit_if_sample_failed(scores)


def _show(scores: "Scores", output_format: _Format, paper: bool) -> None:
    from dre.report.score_tables import to_csv
    from dre.report.terminal_scores import show_paper_table, show_scores

    match output_format:
        case "json":
            options.print_json(scores)
        case "csv":
            print(to_csv(scores), end="")
        case "markdown":
            print(scores.to_markdown(paper=paper), end="")
        case "latex":
            print(scores.to_latex(paper=paper), end="")
        case "terminal":
            (show_paper_table if paper else show_scores)(scores)


@contextmanager
def strong_judge(string: str | None, calls: CallOptions) -> Iterator["Judge | None"]:
    """The judge of --correct-with, if there is one. Its calls and tokens are printed after."""
    from dre.cli.running import show_usage
    from dre.judges.shared import SharedJudge

    judge = SharedJudge(string, calls) if string else None
    yield judge
    show_usage(judge.usage() if judge else [])


def exit_if_sample_failed(scores: "Scores") -> None:
    if failed := scores.get("strong_judge", {}).get("failed"):
        echo(
            f"Sampled responses with no label: {failed:,}. The same command retries them.", err=True
        )
        raise Exit(options.FAILED_CALLS)
