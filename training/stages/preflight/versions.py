"""Whether the libraries that a stage needs are installed, in versions that fit."""

import subprocess
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version

from packaging.requirements import Requirement

_ASK = (
    "from importlib.metadata import distributions;"
    "[print(each.name.lower().replace('_', '-'), each.version) for each in distributions()]"
)


def wanted_by(extra: str) -> list[Requirement]:
    """What the extra adds. A base requirement may have a marker too, for the Python version."""
    return [
        each
        for each in map(Requirement, requires("dre") or [])
        if each.marker
        and each.marker.evaluate({"extra": extra})
        and not each.marker.evaluate({"extra": ""})
    ]


def installed_here(wanted: list[Requirement]) -> dict[str, str]:
    found = {}
    for requirement in wanted:
        try:
            found[requirement.name] = version(requirement.name)
        except PackageNotFoundError:
            continue
    return found


@cache
def installed_in(python: str) -> dict[str, str]:
    try:
        done = subprocess.run([python, "-c", _ASK], capture_output=True, text=True, timeout=120)
    except (OSError, subprocess.SubprocessError):
        return {}
    return dict(line.split(maxsplit=1) for line in done.stdout.splitlines() if " " in line)
