"""Models, named by one string, behind a concurrency limit and a cache."""

from importlib import import_module
from typing import TYPE_CHECKING

from dre.llm.options import CallOptions

if TYPE_CHECKING:
    from dre.llm.calls import CallFailed, Completion, Message, ModelUnusable, Request, Sampling
    from dre.llm.model import Model
    from dre.llm.session import Session

__all__ = [
    "CallFailed",
    "CallOptions",
    "Completion",
    "Message",
    "Model",
    "ModelUnusable",
    "Request",
    "Sampling",
    "Session",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use: `dre --help` needs only CallOptions.
        if name not in __all__:
            raise AttributeError(f"module 'dre.llm' has no attribute {name!r}")
        home = {"Model": "model", "Session": "session"}.get(name, "calls")
        return getattr(import_module(f"dre.llm.{home}"), name)
