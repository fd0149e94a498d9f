"""Start a stage's program, in the environment that it needs."""

import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

_WATCH_SECONDS = 20
_POLL_SECONDS = 0.1


class Ended(NamedTuple):
    code: int
    peak_bytes: int  # of its largest process's main memory


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    unset: tuple[str, ...] = ()

    def __str__(self) -> str:
        removed = ["env", *(f"-u {name}" for name in self.unset)] if self.unset else []
        settings = (f"{name}={shlex.quote(value)}" for name, value in self.environment.items())
        return " ".join([*removed, *settings, shlex.join(self.arguments)])

    def start(self, stdout: int, stderr: int | None = None) -> "subprocess.Popen[bytes]":
        kept = {name: value for name, value in os.environ.items() if name not in self.unset}
        environment = kept | self.environment
        return subprocess.Popen(self.arguments, env=environment, stdout=stdout, stderr=stderr)

    def run(self, watch: Callable[[], None] = lambda: None, *, stdout: int = 2) -> Ended:
        """Run it, by default with its output on stderr, and call `watch` now and then."""
        with self.start(stdout) as child, exiting_on_sigterm():
            try:
                next_watch = time.monotonic() + _WATCH_SECONDS
                while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
                    time.sleep(_POLL_SECONDS)
                    if time.monotonic() > next_watch:
                        watch()
                        next_watch = time.monotonic() + _WATCH_SECONDS
                child.returncode = os.waitstatus_to_exitcode(ended[1])
            finally:
                child.terminate()
        unit = 1 if sys.platform == "darwin" else 1024
        return Ended(child.returncode, ended[2].ru_maxrss * unit)


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Turn a scheduler's SIGTERM into an exit that unwinds, so that no child is left behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def python_of(name: Literal["verl", "vllm"]) -> str:
    """The Python that has this library. Each pins its own torch, so each has an environment."""
    usual = Path(f".venv-{name}/bin/python")
    fallback = str(usual.absolute()) if usual.exists() else sys.executable
    return os.environ.get(f"DRE_{name.upper()}_PYTHON") or fallback


def usage_reports_off() -> dict[str, str]:
    """Switch off Ray's and vLLM's usage reports, unless the user has chosen."""
    defaults = {"RAY_USAGE_STATS_ENABLED": "0", "VLLM_NO_USAGE_STATS": "1"}
    return {name: os.environ.get(name, value) for name, value in defaults.items()}
