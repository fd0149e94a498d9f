"""Ask a model for a verdict, so that a rerun retries what failed and nothing else."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from dre.judges.protocol import Verdict
from dre.llm import CallFailed, Completion, Model, Request
from dre.llm.calls import NoImages

_Result = TypeVar("_Result")


async def ask(
    model: Model, request: Request, read: Callable[[Completion], _Result]
) -> _Result | Verdict:
    """Return what `read` makes of the reply, or an `unknown` verdict if it raises `CallFailed`.

    A run pays for one attempt. An unreadable reply stays in the cache, so the next run moves on
    to a new attempt, with a new seed, instead of getting the same reply again.
    """
    while True:
        was_cached = model.is_cached(request)
        try:
            return read(await model.chat(request))
        except NoImages:
            raise  # no other attempt would do better
        except CallFailed as failure:
            if not was_cached:
                return Verdict("unknown", error=str(failure))
        request = replace(request, attempt=request.attempt + 1)
