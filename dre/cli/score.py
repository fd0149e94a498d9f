import typer

from dre.cli import options


def score(sources: options.Inputs, as_json: options.AsJson = False) -> None:
    """Give accuracy and DRE rates, with intervals."""
    from dre.evaluation.metrics import Scores, graded_records
    from dre.report.terminal import show_scores

    groups = Scores(graded_records(sources)).summary()
    if as_json:
        options.print_json({"groups": groups})
    else:
        show_scores(groups)
    if unjudged := sum(group["not_judged"] for group in groups):
        typer.echo(f"warning: {unjudged:,} responses have no verdict; run `dre annotate`", err=True)
