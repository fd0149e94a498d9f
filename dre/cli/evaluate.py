from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option, echo

from dre.cli import options
from dre.cli.score import CorrectWith, Sample, exit_if_sample_failed
from dre.llm import CallOptions


@options.call_flags(dry_run=True)
def evaluate(
    config_path: Annotated[Path, Argument(metavar="CONFIG.yaml")],
    folder: Annotated[
        Path | None, Option("-o", "--output", help="In place of the config's.")
    ] = None,
    lessons: options.Lessons = None,
    evidence: Annotated[
        list[str] | None,
        Option(metavar="none|text|chart|free", help="In place of the config's; repeat for each."),
    ] = None,
    judge: Annotated[str | None, Option(metavar="J", help="In place of the config's.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Questions from each benchmark.")] = None,
    correct_with: CorrectWith = None,
    sample: Sample = None,
    *,
    calls: CallOptions,
    overwrite: Annotated[bool, Option("--overwrite", help="Redo finished stages too.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Run models on benchmarks, from one YAML file."""
    from tempfile import TemporaryDirectory

    from dre.cli.running import Outcome, run_in, show_dry_run
    from dre.errors import InputError
    from dre.evaluation.config import EvalConfig
    from dre.evaluation.grid import Grid
    from dre.io.configs import read_config
    from dre.llm import Session
    from dre.records import Evidence
    from dre.report.results import results_folder, run_grid
    from dre.report.terminal_scores import show_scores

    config, base = read_config(config_path, EvalConfig), config_path.parent
    flags = {"judge": judge, "limit": limit, "correct_with": correct_with, "sample": sample}
    config = config.model_copy(update={name: value for name, value in flags.items() if value})
    config.lessons = [lessons.absolute()] if lessons else config.lessons
    if unknown := set(evidence or ()) - set(get_args(Evidence)):
        raise InputError(
            f"--evidence is one of {', '.join(get_args(Evidence))}, not {min(unknown)!r}"
        )
    config = config.model_copy(update={"evidence": evidence or config.evidence})
    if sample and not config.correct_with:
        raise InputError("a sample needs a judge to label it: --correct-with JUDGE")
    session = Session(calls)
    if calls.dry_run:
        with TemporaryDirectory() as scratch:
            run_in(session, Grid(config, base, Path(scratch), session, overwrite).dry_run())
        show_dry_run(session, as_json)
        echo(
            "A response not yet written counts as one judge call. "
            "Methods and an agent's later turns are left out.",
            err=True,
        )
        return

    grid = Grid(config, base, folder or results_folder(config, config_path), session, overwrite)
    scores = run_in(session, run_grid(grid))
    if as_json:
        options.print_json(scores)
    else:
        show_scores(scores)
    echo(f"The scores and report.html are in {grid.folder}", err=True)
    Outcome(grid.results).exit_if_failed()
    exit_if_sample_failed(scores)
