"""Resampling on records, beside the plain response that it starts from."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict, dataclass, field, replace

from critic.model.memo import Memo
from critic.resampling.resampler import Call, Resampler, response_of
from dre.answers import grade
from dre.llm import CallFailed, Completion, Model, Request
from dre.llm.calls import joined, refuse_empty
from dre.pipeline.annotate import Annotate, set_segments
from dre.pipeline.generate import Generate, to_response
from dre.records import Record, Response


class _FromPlain:
    """A generator whose first reply is read to its end, as the plain response to compare with."""

    def __init__(self, model: Model, request: Request) -> None:
        self._model, self._request = model, request
        self.plain: Completion | None = None

    async def chat(self, call: Call) -> Completion:
        completion = await self._model.chat(call.applied_to(self._request))
        if not call.number:
            self.plain = completion
        return completion

    async def stream(self, call: Call) -> AsyncGenerator[Completion, None]:
        async with aclosing(self._model.stream(call.applied_to(self._request))) as pieces:
            if call.number:
                async for piece in pieces:
                    yield piece
                return
            self.plain = refuse_empty(joined([piece async for piece in pieces]))
        yield self.plain


@dataclass(frozen=True)
class Resample:
    """The stage behind `dre resample`."""

    generate: Generate
    annotate: Annotate
    resampler: Resampler = field(default_factory=Resampler)

    is_cpu_bound = False

    @property
    def settings(self) -> dict[str, object]:
        own = self.resampler
        shape = {"resample": [asdict(own.bounds), own.with_hints, own.is_whole]}
        return self.generate.settings | self.annotate.settings | shape

    async def __call__(self, record: Record) -> None:
        self.generate.stamp(record)
        self.annotate.sign(record)
        is_whole = self.resampler.is_whole or self.generate.model.string.is_hosted
        annotate = replace(self.annotate, judge=Memo(self.annotate.judge))
        generator = _FromPlain(self.generate.model, self.generate.request(record, 0))
        case, resampler = annotate.case(record), replace(self.resampler, is_whole=is_whole)
        try:
            trace = await resampler.run(generator, annotate.judge, case, annotate.rule)
            response, tokens, error = response_of(trace), trace.tokens, trace.error
            is_whole = trace.is_whole
        except CallFailed as failure:
            response, tokens, error = None, 0, str(failure)
        record.method = "resample" + "-whole" * is_whole + "-oracle" * record.judge_saw_gold

        if generator.plain is None:
            record.responses = [Response(text="", failure=error)]
            set_segments(record.responses[0], [])
            grade(record)
            return
        plain = to_response(generator.plain)
        await annotate.label(case, plain)
        # Only faulty responses are retried, so dropping a failed retry would raise the accuracy.
        response = response or plain.model_copy(deep=True)
        if error and response.segments:
            response.segments[-1].error = f"a retry failed: {error}"  # so a rerun tries again
        record.responses = [response, plain]
        grade(record)
        response.plain = plain
        response.extra_tokens = max(tokens - generator.plain.completion_tokens, 0)
        record.responses = [response]
