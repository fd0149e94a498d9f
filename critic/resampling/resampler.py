"""Rejection sampling as `dre resample` and the proxy both run it.

It works by segment, as the paper does, where the model can continue raw text, and by whole
response where it cannot. Unlike the paper's, it rewinds to where a finding began, and falls back
on the best answer in hand when a retry fails or gives none.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from critic.resampling.bounds import Bounds
from critic.resampling.drafting import drafts_of
from critic.resampling.segments import Draft, Trace, resample_segments
from critic.resampling.whole import resample_whole
from dre.judges import Case, Judge
from dre.llm import CallFailed, Completion, Request, Sampling
from dre.llm.calls import OPEN_MODEL_DEFAULTS, CannotContinue
from dre.pipeline.annotate import set_segments, to_segments
from dre.records import Attempt, Response
from dre.records.segments import SplitRule

Publish = Callable[[str], Awaitable[None]]

RETRY_TEMPERATURE = OPEN_MODEL_DEFAULTS.temperature  # for a greedy request, which would repeat
_MAX_HINTS = 5


class Call(NamedTuple):
    """One call to the generator."""

    number: int = 0
    hint: str = ""  # to add to the prompt
    prefix: str | None = None  # the accepted text to continue

    def applied_to(self, request: Request) -> Request:
        """The request for this call, which gets a seed of its own."""
        request = replace(request, attempt=self.number, prefix=self.prefix)
        if self.number and request.sampling.temperature == 0:
            warmer = Sampling(temperature=RETRY_TEMPERATURE)
            request = replace(request, sampling=warmer.over(request.sampling))
        *earlier, last = request.messages
        return replace(
            request, messages=(*earlier, replace(last, content=last.content + self.hint))
        )


class Generator(Protocol):
    async def chat(self, call: Call) -> Completion: ...

    def stream(self, call: Call) -> AsyncGenerator[Completion, None]:
        """What follows `call.prefix`. It may raise `CannotContinue`."""


@dataclass(frozen=True)
class Resampler:
    bounds: Bounds = field(default_factory=Bounds)
    with_hints: bool = False
    is_whole: bool = False

    async def run(
        self,
        generator: Generator,
        judge: Judge,
        case: Case,
        rule: SplitRule,
        publish: Publish | None = None,
    ) -> Trace:
        """Resample one response.

        Args:
            publish: Takes each segment once it is accepted. It is never rewound after that. Whole
                responses are not published.

        Raises:
            CallFailed: A call failed before there was any answer to fall back on.
        """
        if not self.is_whole:
            trace = Trace()
            try:
                await self._by_segment(generator, judge, case, rule, trace, publish)
                return trace
            except CannotContinue:
                if publish and trace.text:
                    raise
        trace = Trace()

        async def sample(trace: Trace) -> Completion:
            return await generator.chat(self._next_call(trace))

        try:
            await resample_whole(sample, judge, case, self.bounds, trace, rule)
        except CallFailed as failure:
            if not trace.kept:
                raise
            trace.error = str(failure)
        return trace

    async def _by_segment(
        self,
        generator: Generator,
        judge: Judge,
        case: Case,
        rule: SplitRule,
        trace: Trace,
        publish: Publish | None,
    ) -> None:
        def drafts(trace: Trace) -> AsyncGenerator[Draft, None]:
            call = self._next_call(trace)._replace(prefix=trace.text)
            return drafts_of(generator.stream(call), rule, trace)

        try:
            await resample_segments(drafts, judge, case, self.bounds, trace, publish)
        except (CallFailed, CannotContinue) as failure:
            if not await _fall_back(trace, publish):
                raise
            trace.error = str(failure)
        if not trace.is_finished or trace.kept[-1].draft.is_cut_off:
            await _fall_back(trace, publish)

    def _next_call(self, trace: Trace) -> Call:
        trace.calls += 1
        notes = list(dict.fromkeys(filter(None, trace.hints)))[-_MAX_HINTS:]
        if not (self.with_hints and notes):
            return Call(trace.calls - 1)
        listed = "".join(f"\n- {note}" for note in notes)
        return Call(trace.calls - 1, f"\n\nAn earlier attempt misread the table:{listed}")


async def _fall_back(trace: Trace, publish: Publish | None) -> bool:
    """Take the last complete answer, with its DREs marked, if it goes on from what was shown."""
    shown = trace.text if publish else ""
    whole = "".join(judged.draft.text for judged in trace.last_whole)
    if not whole or not whole.startswith(shown):
        return False
    trace.kept = trace.last_whole
    if publish:
        await publish(whole.removeprefix(shown))
    return True


def response_of(trace: Trace) -> Response:
    """The kept text with its verdicts, and every attempt."""
    response, kept = Response(text=trace.text), {id(judged) for judged in trace.kept}
    set_segments(response, to_segments([d.text for d, _ in trace.kept], [v for _, v in trace.kept]))
    if not trace.is_finished or trace.kept[-1].draft.is_cut_off:
        response.cut_off = True
    response.attempts = [
        Attempt(
            start=start,
            text=judged.draft.text,
            status=judged.verdict.status,
            notes=[finding.note for finding in judged.verdict.findings],
            kept=id(judged) in kept,
        )
        for start, judged in trace.attempts
    ]
    return response
