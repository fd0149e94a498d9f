"""Turn a model's stream into segments, and a trace into a response."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from critic.resampling.segments import Draft, Drafts, Trace
from dre.concurrency import cancel
from dre.llm import Completion, Request, Sampling
from dre.llm.calls import OPEN_MODEL_DEFAULTS
from dre.pipeline.annotate import set_segments, to_segments
from dre.records import Response
from dre.records.segments import SplitRule, Splitter

Stream = Callable[[Request], AsyncGenerator[Completion, None]]

_MOST_HINTS = 5


def next_request(request: Request, trace: Trace, *, with_hints: bool) -> Request:
    """The request for the trace's next draw, which gets a seed of its own."""
    request = replace(request, attempt=trace.draws)
    if trace.draws and request.sampling.temperature == 0:  # greedy would repeat the fault
        warmer = Sampling(temperature=OPEN_MODEL_DEFAULTS.temperature)
        request = replace(request, sampling=warmer.over(request.sampling))
    trace.draws += 1
    notes = list(dict.fromkeys(filter(None, trace.hints)))[-_MOST_HINTS:]
    if not (with_hints and notes):
        return request
    *earlier, last = request.messages
    hint = "\n\nAn earlier attempt misread the table:\n" + "\n".join(f"- {note}" for note in notes)
    return replace(request, messages=(*earlier, replace(last, content=last.content + hint)))


def continuations(stream: Stream, request: Request, rule: SplitRule, *, with_hints: bool) -> Drafts:
    async def drafts(trace: Trace) -> AsyncGenerator[Draft, None]:
        asked = replace(next_request(request, trace, with_hints=with_hints), prefix=trace.text)
        ready: asyncio.Queue[Draft | Exception] = asyncio.Queue()
        # In a task of its own, so that the model goes on writing while the judge thinks.
        writer = asyncio.create_task(_write(stream(asked), rule, trace, ready))
        try:
            while True:
                draft = await ready.get()
                if isinstance(draft, Exception):
                    raise draft
                yield draft
                if draft.is_last:
                    return
        finally:
            await cancel([writer])

    return drafts


async def _write(
    pieces: AsyncGenerator[Completion, None],
    rule: SplitRule,
    trace: Trace,
    ready: "asyncio.Queue[Draft | Exception]",
) -> None:
    splitter, is_cut_off = Splitter(rule), False
    try:
        async with aclosing(pieces):
            async for piece in pieces:
                trace.tokens += piece.completion_tokens
                trace.prompt_tokens += piece.prompt_tokens
                is_cut_off = piece.finish == "length"
                for text in splitter.feed(piece.text):
                    ready.put_nowait(Draft(text, False))
    except Exception as error:
        ready.put_nowait(error)
        return
    *others, last = splitter.finish() or [""]
    for text in others:
        ready.put_nowait(Draft(text, False))
    ready.put_nowait(Draft(last, True, is_cut_off))


def response_of(trace: Trace) -> Response:
    response = Response(text=trace.text)
    set_segments(response, to_segments([d.text for d, _ in trace.kept], [v for _, v in trace.kept]))
    if not trace.kept or not trace.kept[-1].draft.is_last or trace.kept[-1].draft.is_cut_off:
        response.cut_off = True
    return response


def attempts_of(trace: Trace) -> list[dict[str, object]]:
    kept = {id(judged) for judged in trace.kept}
    return [
        {
            "start": start,
            "text": judged.draft.text,
            "status": judged.verdict.status,
            "notes": [finding.note for finding in judged.verdict.findings],
            "kept": id(judged) in kept,
        }
        for start, judged in trace.attempts
    ]
