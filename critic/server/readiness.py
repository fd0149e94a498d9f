"""Whether the upstream and the judge answer. `/health` says only that this process does."""

import asyncio
import secrets
import time

from critic.server.judging import Judging
from critic.server.upstream import Upstream
from critic.server.wire import ErrorReply
from dre.concurrency import gather
from dre.judges import Case
from dre.tables import Table

_PROBE_SECONDS = 5
_REUSED_SECONDS = 1  # the route takes no key, so it must not pass every call on
_TRUSTED_SECONDS = 60  # after a verdict, since probing a hosted judge costs money
_CASE = Case(Table(header=["Name", "Age"], rows=[["Ann", "7"], ["Bo", "9"]]))


class Readiness:
    def __init__(self, judging: Judging, upstream: Upstream | None) -> None:
        self._judging, self._upstream = judging, upstream
        self._lock, self._parts, self._until = asyncio.Lock(), dict[str, bool](), 0.0

    async def parts(self) -> dict[str, bool]:
        async with self._lock:
            if time.monotonic() >= self._until:
                probes = {"judge": self._judge_answers()}
                if self._upstream:
                    probes["upstream"] = _answers(self._upstream)
                self._parts = dict(zip(probes, await gather(probes.values()), strict=True))
                self._until = time.monotonic() + _REUSED_SECONDS
            return self._parts

    async def _judge_answers(self) -> bool:
        judging = self._judging
        is_recent = (
            judging.answered_at and time.monotonic() < judging.answered_at + _TRUSTED_SECONDS
        )
        if is_recent or not judging.calls_a_model:
            return True
        # A new text each time, or a cache would answer for the judge.
        before = f"Check {secrets.token_hex(4)}.\n"
        verdict = await judging.for_request().judge.judge(_CASE, before, "Ann is 7.", True)
        return verdict.status != "unknown"


async def _answers(upstream: Upstream) -> bool:
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            caller = upstream.caller({})
            await (await upstream.open("GET", "/v1/models", caller)).aclose()
    except TimeoutError:
        return False
    except ErrorReply as error:
        # Without a key of our own, a refusal still shows that it is up.
        return error.status < 500 and not (error.status == 401 and caller.key)
    return True
