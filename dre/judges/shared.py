"""A judge that outlives one call, for use from any thread or event loop.

A model's clients and locks belong to the loop that made them, so every call is handed to one
background loop. Connections and loaded weights are then reused.
"""

import asyncio
import os
import weakref
from collections.abc import Sequence
from functools import cache
from typing import Any

from dre.concurrency import BackgroundLoop
from dre.judges.loading import load_judge
from dre.judges.protocol import Case, Verdict, judge_in_order
from dre.llm import CallOptions, Session

_loop = cache(BackgroundLoop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loop.cache_clear)  # threads do not survive a fork


class SharedJudge:
    def __init__(self, string: str, options: CallOptions) -> None:
        self.options = options
        self._string = string
        self._open()

    @property
    def origin(self) -> object:
        return getattr(self._judge, "origin", None)

    def __reduce__(self) -> tuple[type["SharedJudge"], tuple[str, CallOptions]]:
        return SharedJudge, (self._string, self.options)

    def usage(self) -> list[dict[str, Any]]:
        """Each model's calls and tokens so far."""
        return self._session.usage()

    def reload_if_changed(self) -> None:
        """Load the judge again if its folder or its server now has other weights."""
        if self._process == os.getpid() and self._session.has_changed():
            self._close()
            self._open()

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        loop = self._own_loop()
        return await asyncio.wrap_future(
            loop.submit(self._judge.judge(case, before, segment, last))
        )

    async def judge_response(self, case: Case, segments: Sequence[str]) -> list[Verdict]:
        loop = self._own_loop()
        return await asyncio.wrap_future(loop.submit(judge_in_order(self._judge, case, segments)))

    def _own_loop(self) -> BackgroundLoop:
        if self._process != os.getpid():
            self._open()
        return self._loop

    def _open(self) -> None:
        loop, session = _loop(), Session(self.options)
        self._judge = load_judge(self._string, session)
        self._loop, self._session, self._process = loop, session, os.getpid()
        self.name, self.version = self._judge.name, self._judge.version
        self.reads_gold = getattr(self._judge, "reads_gold", True)
        self._close = weakref.finalize(self, _close, session, loop, self._process)
        self._close.atexit = False


def _close(session: Session, loop: BackgroundLoop, process: int) -> None:
    if process == os.getpid():
        loop.submit(session.__aexit__())
