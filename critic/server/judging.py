"""The judge as one request sees it: counted, limited in time, and never a cause of failure."""

import asyncio
import time

from critic.server.apis import Choice
from critic.server.metrics import Metrics
from dre.errors import InputError
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.pipeline.annotate import Annotate
from dre.records.segments import SplitRule


class Judging:
    """The server's one judge, and when it last gave a verdict."""

    def __init__(self, judge: Judge, metrics: Metrics, timeout: float) -> None:
        self.judge, self.metrics = judge, metrics
        self.calls_a_model = not isinstance(judge, CellsJudge)
        self.timeout = timeout if self.calls_a_model else None  # a large table may take longer
        self.answered_at: float | None = None  # None after a failure

    def for_request(self, *, with_gold: bool = False) -> Annotate:
        return Annotate(_RequestJudge(self), SplitRule(), with_gold)


class _RequestJudge:
    def __init__(self, shared: Judging) -> None:
        self.name, self.version, self._shared = shared.judge.name, shared.judge.version, shared
        self.reads_gold = getattr(shared.judge, "reads_gold", True)
        self._has_timed_out = False

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        shared = self._shared
        if before:
            await asyncio.sleep(0)  # other requests get a turn between a long response's segments
        try:
            if self._has_timed_out:  # waiting again for each segment could take many minutes
                raise TimeoutError
            async with asyncio.timeout(shared.timeout):
                verdict = await shared.judge.judge(case, before, segment, last)
        except TimeoutError:
            self._has_timed_out = True
            verdict = Verdict("unknown", error=f"the judge gave no verdict in {shared.timeout:g} s")
        except InputError as error:
            verdict = Verdict("unknown", error=str(error))
        shared.metrics.verdicts.labels(verdict.status).inc()
        shared.answered_at = None if verdict.status == "unknown" else time.monotonic()
        return verdict


async def judge_choice(choice: Choice, annotate: Annotate, case: Case) -> None:
    await annotate.label(case, choice.response)
    mark_unchecked(choice)


def mark_unchecked(choice: Choice) -> None:
    """A tool call, or reasoning with nothing after it, is not `clean`: no answer was checked."""
    if choice.response.status == "clean" and (choice.calls_tool or not choice.content):
        choice.response.status = "unknown"
        choice.response.unset("nothing_checked")
