import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Progress on stderr: a bar in a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _Log(label, total).advance
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda: bar.advance(task)


class _Log:
    def __init__(self, label: str, total: int | None) -> None:
        self._label, self._of = label, f" of {total:,}" if total else ""
        self._done, self._shown_at = 0, time.monotonic()

    def advance(self) -> None:
        self._done += 1
        if time.monotonic() - self._shown_at > _SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            print(f"{self._label}: {self._done:,}{self._of} records", file=sys.stderr, flush=True)
