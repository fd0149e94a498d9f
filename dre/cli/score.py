from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

from dre.cli import options


def score(
    sources: options.Inputs,
    labels_path: Annotated[
        Path | None,
        Option("--labels", help="A labelled random sample, to correct for the judge's errors."),
    ] = None,
    compare: Annotated[bool, Option("--compare", help="Add paired differences.")] = False,
    output_format: Annotated[
        Literal["terminal", "json", "csv", "markdown", "latex"], Option("--format")
    ] = "terminal",
    as_json: options.AsJson = False,
) -> None:
    """Give accuracy and DRE rates, with intervals."""
    from dre.errors import InputError
    from dre.evaluation.differences import differences
    from dre.evaluation.labels import Labels
    from dre.evaluation.metrics import Scores, graded_records
    from dre.report.score_tables import WRITERS
    from dre.report.terminal import show_scores

    if compare and output_format == "csv":
        raise InputError("CSV holds one table; for --compare, use --json or another --format")
    labels = Labels(labels_path) if labels_path else None
    scores = Scores(graded_records(sources), labels)
    if labels and labels.unmatched:
        problem = f"{labels.path}: {labels.unmatched} of {labels.count} labels match no response"
        if labels.unmatched == labels.count:
            raise InputError(f"{problem}; a label needs its model, table, question and text")
        echo(f"warning: {problem}", err=True)
    document = {"groups": scores.summary()}
    if compare:
        document["differences"] = list(differences(scores))

    if as_json or output_format == "json":
        options.print_json(document)
    elif output_format == "terminal":
        show_scores(document)
    else:
        print(WRITERS[output_format](document), end="")
    if unjudged := sum(group["not_judged"] for group in document["groups"]):
        echo(f"warning: responses with no verdict: {unjudged:,}; run `dre annotate`", err=True)
