"""Plug-ins that `dre eval` runs after plain sampling, such as voting."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, cast

from dre.errors import InputError
from dre.pipeline import Stage
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records import Record


@dataclass(frozen=True)
class Method:
    """A way to get a better answer, as a grid runs it.

    Args:
        stage: Builds the stage. Given an annotated record, the stage sets its `method` and keeps
            only the chosen response. If the record's `judge_saw_gold`, it must judge again with the
            `Annotate` that it is given, which hides gold unless the config asks for an oracle.
        summarize: Gives the method's own figures for `scores.json`.
        needs_model: Whether the stage samples responses. If so, it cannot run on stored ones.
    """

    stage: Callable[[Generate, Annotate], Stage]
    summarize: Callable[[Iterable[Record]], dict[str, Any]] | None = None
    needs_model: bool = True


def load_method(name: str) -> Method:
    plugins = entry_points(group="dre.methods")
    if name not in plugins.names:
        raise InputError(
            f"there is no method {name!r}; there are {', '.join(sorted(plugins.names))}"
        )
    return cast(Method, plugins[name].load())
