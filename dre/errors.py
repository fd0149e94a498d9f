"""The errors that the command line reports in one line, without a traceback."""

import re
import shlex
import sys
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails


# Terminal escapes, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Replace the characters by which a user's text could take over a terminal."""
    return _CONTROL.sub("\ufffd", str(text).replace("\r", ""))


class InputError(ValueError):
    """Bad input or usage, which exits 2. The message names the file, the place and the cause."""

    def __str__(self) -> str:
        return printable(super().__str__())


class WorkerDied(RuntimeError):
    """A worker process ended in mid-run, which exits 3. The same command resumes."""


def install_line(extra: str) -> str:
    """The command that installs an extra into the running Python.

    It pins the installed version, because a package index may hold another project's `dre`.
    """
    python = shlex.quote(sys.executable)
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"{pip} 'dre[{extra}]=={version('dre')}'"


def describe_invalid(error: "ValidationError", first: "ErrorDetails | None" = None) -> str:
    """Name the first field that failed, as a path like `responses[0].text`."""
    first = first or error.errors(include_url=False)[0]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
    cause = {
        "missing": "it is missing",
        "extra_forbidden": "there is no such setting",
    }.get(first["type"], first["msg"].removeprefix("Value error, "))
    return f"field '{path.lstrip('.')}': {cause}" if path else cause
