"""Turn a judge's string into a judge."""

from importlib.metadata import entry_points
from typing import cast

from dre.errors import InputError
from dre.judges.cells import CellsJudge
from dre.judges.protocol import Judge


def load_judge(string: str) -> Judge:
    if string == "cells":
        return CellsJudge()
    prefix, _, rest = string.partition(":")
    plugins = entry_points(group="dre.judges")
    if prefix in plugins.names:
        return cast(Judge, plugins[prefix].load()(rest))
    known = ", ".join(["cells", *(f"{name}:…" for name in sorted(plugins.names))])
    raise InputError(f"there is no judge {string!r}; the judges are {known}")
