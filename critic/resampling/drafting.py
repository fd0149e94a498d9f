"""Turn a model's stream into segments, while it goes on writing."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from critic.resampling.segments import Draft, Trace
from dre.concurrency import cancel
from dre.llm import Completion
from dre.records.segments import SplitRule, Splitter
from dre.text.reasoning import split_reasoning


async def drafts_of(
    pieces: AsyncGenerator[Completion, None], rule: SplitRule, trace: Trace
) -> AsyncGenerator[Draft, None]:
    """The segments of a stream that continues `trace.text`. Its tokens are added to the trace."""
    ready: asyncio.Queue[Draft | Exception] = asyncio.Queue()
    # In a task of its own, so that the model does not wait for the judge.
    writer = asyncio.create_task(_write(pieces, rule, trace, trace.text, ready))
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


async def _write(
    pieces: AsyncGenerator[Completion, None],
    rule: SplitRule,
    trace: Trace,
    prefix: str,
    ready: "asyncio.Queue[Draft | Exception]",
) -> None:
    splitter, written, is_cut_off = Splitter(rule), [prefix], False
    try:
        async with aclosing(pieces):
            async for piece in pieces:
                trace.tokens += piece.completion_tokens
                trace.prompt_tokens += piece.prompt_tokens
                written.append(piece.text)
                is_cut_off = piece.finish == "length"
                for text in splitter.feed(piece.text):
                    ready.put_nowait(Draft(text, False))
    except Exception as error:
        ready.put_nowait(error)
        return
    *others, last = splitter.finish() or [""]
    for text in others:
        ready.put_nowait(Draft(text, False))
    ready.put_nowait(Draft(last, True, is_cut_off or split_reasoning("".join(written)).cut_off))
