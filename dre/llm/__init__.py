"""Models, named by one string, behind a concurrency limit and a cache."""

from dre.llm.calls import CallFailed, Completion, Message, ModelUnusable, Request, Sampling
from dre.llm.model import Model
from dre.llm.session import CallOptions, Session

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
