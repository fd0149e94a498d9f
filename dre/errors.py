"""The errors that are the user's to fix. The command line prints them and exits 2."""

import shlex
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

import dre

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the cause."""


def install_line(extra: str) -> str:
    """For this very Python, where dre is installed: an index may hold another project's `dre`."""
    python = shlex.quote(sys.executable)
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"{pip} 'dre[{extra}]=={dre.__version__}'"


def describe_invalid(error: "ValidationError", first: "ErrorDetails | None" = None) -> str:
    """Name the first field that failed, as a path like `responses[0].text`."""
    first = first or error.errors(include_url=False)[0]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
    cause = {
        "missing": "it is missing",
        "extra_forbidden": "there is no such setting",
    }.get(first["type"], first["msg"].removeprefix("Value error, "))
    return f"field '{path.lstrip('.')}': {cause}" if path else cause
