"""Experimental: models that query and plot tables. It needs the extra `agents`."""

from importlib.util import find_spec

from dre.errors import InputError, install_line


def require_extra() -> None:
    """Fail before the first model call if a library of the tools is missing."""
    if missing := [name for name in ("duckdb", "psutil", "vl_convert") if not find_spec(name)]:
        raise InputError(f"the agents need {', '.join(missing)}. Run: {install_line('agents')}")
