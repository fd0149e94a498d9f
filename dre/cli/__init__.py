"""The `dre` command. Each module imports its work inside its function, to keep `--help` quick."""

import logging
import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Annotated

import typer

import dre
from dre.cli import annotate, check, demo, evaluate, generate, importing, load, report, score
from dre.errors import InputError

_INTERRUPTED = 130


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"dre {dre.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find, measure and remove data referencing errors (DREs): misread tables."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    commands: dict[str, Callable[..., None]] = {
        "demo": demo.demo,
        "check": check.check,
        "annotate": annotate.annotate,
        "score": score.score,
        "report": report.report,
        "load": load.load,
        "import": importing.import_logs,
        "generate": generate.generate,
        "eval": evaluate.evaluate,
    }
    for name, command in commands.items():
        app.command(name)(command)
    for entry in entry_points(group="dre.commands"):
        try:
            plugin = entry.load()
        except Exception as error:  # another package's fault must not take every command with it
            logging.warning("The command %r could not be loaded: %r", entry.name, error)
            continue
        if isinstance(plugin, typer.Typer):
            app.add_typer(plugin, name=entry.name)
        else:
            app.command(entry.name)(plugin)
    return app


def main() -> None:
    logging.basicConfig(format="%(message)s")
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # a console that cannot show a cell is no failure
    try:
        build_app()(prog_name="dre")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            print("Interrupted. Finished work is kept; the same command resumes.", file=sys.stderr)
        raise
