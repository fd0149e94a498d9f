from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from dre.cli import options


def evaluate(
    config_path: Annotated[Path, Argument(metavar="CONFIG.yaml")],
    folder: Annotated[
        Path | None, Option("-o", "--output", help="In place of the config's.")
    ] = None,
    lessons: options.Lessons = None,
    judge: Annotated[str | None, Option(metavar="J", help="In place of the config's.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Questions from each benchmark.")] = None,
    concurrency: options.Concurrency = 16,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    dry_run: options.DryRun = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Redo finished stages too.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Run models on benchmarks, from one YAML file."""
    import json
    from tempfile import TemporaryDirectory

    from dre.cli.running import Outcome, run_in, show_dry_run
    from dre.evaluation.config import EvalConfig
    from dre.evaluation.differences import differences
    from dre.evaluation.grid import Grid
    from dre.evaluation.metrics import Scores, graded_records
    from dre.io.configs import read_config
    from dre.io.writing import replacing
    from dre.llm import CallOptions, Session
    from dre.report.page import write_report
    from dre.report.score_tables import to_csv, to_latex, to_markdown
    from dre.report.terminal import show_scores

    config, base = read_config(config_path, EvalConfig), config_path.parent
    config.judge, config.limit = judge or config.judge, limit or config.limit
    config.lessons = [lessons.absolute()] if lessons else config.lessons
    folder = folder or base / (config.output or Path(f"{config_path.stem}-results")).expanduser()
    session = Session(CallOptions(concurrency, timeout, retries, cache, no_cache, dry_run))
    if dry_run:
        with TemporaryDirectory() as scratch:
            run_in(session, Grid(config, base, Path(scratch), session).rehearse())
        show_dry_run(session, as_json)
        echo(
            "A response not yet written counts as one judge call. Methods are left out.",
            err=True,
        )
        return

    grid = Grid(config, base, folder, session)
    run_in(session, grid.run("overwrite" if overwrite else "refresh"))
    results = [run.annotated for run in grid.runs] + [run.output for run in grid.method_runs]
    scores = Scores(graded_records(results))
    document = {"groups": scores.summary(), "differences": list(differences(scores))}
    if details := [
        run.method.summarize(graded_records([run.output]))
        | {"file": str(run.output.relative_to(folder))}
        for run in grid.method_runs
        if run.method.summarize
    ]:
        document["methods"] = details
    for name, text in {
        "scores.json": json.dumps(document, indent=2),
        "scores.csv": to_csv(document),
        "scores.md": to_markdown(document),
        "scores.tex": to_latex(document),
    }.items():
        with replacing(folder / name) as file:
            file.write(text.encode())
    write_report(graded_records(results), folder / "report.html")

    if as_json:
        options.print_json(document)
    else:
        show_scores(document)
    echo(f"The scores and report.html are in {folder}", err=True)
    Outcome(results).exit_if_failed()
