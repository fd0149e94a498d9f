"""The `dre` command. Each module imports its work inside its function, to keep `--help` quick."""

import logging
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.metadata import entry_points
from typing import Annotated

import typer

import dre
from dre.errors import InputError, WorkerDied, printable

_BAD_INPUT = 2
_RETRY = 3
_CRASHED = 70  # EX_SOFTWARE. Python's own code for a crash is 1, which here means "DRE found".
_INTERRUPTED = 130
_PIPE_CLOSED = 141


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
    from dre.cli import (
        annotate,
        ask,
        check,
        demo,
        evaluate,
        generate,
        importing,
        load,
        report,
        score,
        write,
    )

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
        "write": write.write,
        "ask": ask.ask,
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


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Only a finding or a failed gate gives 1."""
    try:
        try:
            build_app()(arguments, prog_name="dre")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return _exit_code(stop)
    except BaseException as error:  # a library's panic is no `Exception`
        return _report(error)
    return 0


def _exit_code(stop: SystemExit) -> int:
    # Typer and Rich turn a closed pipe or an early end of input into an exit with 1.
    if stop.code == 1 and not isinstance(stop.__context__, typer.Exit):
        return _report(stop.__context__ or stop)
    if stop.code == _INTERRUPTED:
        return _report(KeyboardInterrupt())
    return _report(stop) if not isinstance(stop.code, int | None) else stop.code or 0


def _report(error: BaseException) -> int:
    match error:
        case BrokenPipeError():
            return _PIPE_CLOSED
        case KeyboardInterrupt():
            code, text = (
                _INTERRUPTED,
                "Interrupted. Finished work is kept; the same command resumes.",
            )
        case InputError() | OSError():
            code, text = _BAD_INPUT, f"error: {error}"
        case MemoryError():
            code, text = _BAD_INPUT, "error: out of memory. Try a smaller input, or fewer --jobs"
        case WorkerDied():
            code, text = _RETRY, f"error: {error}"
        case _:
            trace = "".join(traceback.format_exception(error))
            code, text = _CRASHED, f"{trace}error: dre crashed. This is a bug; please report it."
    print(printable(text), file=sys.stderr)
    return code


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    logging.basicConfig(handlers=[handler])
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # a console that cannot show a cell is no failure
    code = run()
    if code == _PIPE_CLOSED:  # or Python would try again to flush it, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(code)
