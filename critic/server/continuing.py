"""The proxy's segment-level resampling, through the upstream's raw completions."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace

from critic.resampling.drafting import continuations
from critic.resampling.segments import Trace, resample
from critic.server.exchange import Exchange
from critic.server.replies import chunk, closing_chunks, delta_for, envelope, usage
from critic.server.upstream import Body
from dre.concurrency import cancel
from dre.judges import Case
from dre.llm import CallFailed, ModelUnusable, Sampling
from dre.llm.openai_api import OpenAIModel

# A raw completion can honour these. With any other field, whole responses are resampled.
_UNDERSTOOD = {
    "model",
    "messages",
    "stream",
    "stream_options",
    "max_completion_tokens",
    "user",
    "n",
}


def can_continue(body: Body) -> bool:
    given = {key for key, value in body.items() if value not in (None, False, [], {})}
    is_text = all(
        message["role"] in ("system", "user", "assistant")
        and isinstance(message.get("content"), str)
        and not message.get("tool_calls")
        for message in body["messages"]
    )
    return is_text and given <= _UNDERSTOOD | Sampling.model_fields.keys()


async def resampled(
    exchange: Exchange, model: OpenAIModel, publish: Callable[[str], Awaitable[None]] | None = None
) -> Body:
    request, settings, annotate, trace = (
        exchange.request(),
        exchange.settings,
        exchange.annotate,
        Trace(),
    )
    # Without a seed from the client, two equal requests should not get equal replies.
    request = replace(request, sampling=request.sampling.over(Sampling(seed=secrets.randbits(31))))
    name = str(exchange.body.get("model"))
    stream = model.serving(name, exchange.key).stream
    drafts = continuations(stream, request, annotate.rule, with_hints=settings.with_hints)
    try:
        await resample(
            drafts, annotate.judge, Case.of(exchange.record), settings.bounds, trace, publish
        )
    except (CallFailed, ModelUnusable):
        shown = trace.text if publish else ""
        trace.kept = trace.last_whole  # a marked answer is better than an error
        if not trace.kept or not trace.text.startswith(shown):
            raise
        if publish:
            await publish(trace.text.removeprefix(shown))

    report = exchange.report_on(trace)
    message = {"role": "assistant"} | delta_for(
        trace.text, "", splits_reasoning=settings.splits_reasoning
    )
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "length" if report.get("cut_off") else "stop",
    }
    counts = usage(trace.prompt_tokens, trace.tokens)
    return envelope(name) | {
        "object": "chat.completion",
        "choices": [choice],
        "usage": counts,
        "dre": report,
    }


async def resampled_stream(exchange: Exchange, model: OpenAIModel) -> AsyncIterator[Body]:
    """Returns once a segment is accepted, so that an early failure can still be a status."""
    chunks = _chunks(exchange, model)
    first = await anext(chunks)

    async def all_chunks() -> AsyncIterator[Body]:
        async with aclosing(chunks):
            yield first
            async for each in chunks:
                yield each

    return all_chunks()


async def _chunks(exchange: Exchange, model: OpenAIModel) -> AsyncGenerator[Body, None]:
    accepted: asyncio.Queue[str | None] = asyncio.Queue()
    work = asyncio.create_task(resampled(exchange, model, accepted.put))
    work.add_done_callback(lambda _: accepted.put_nowait(None))
    head, before = envelope(str(exchange.body.get("model"))), ""
    try:
        while (text := await accepted.get()) is not None:
            delta = delta_for(text, before, splits_reasoning=exchange.settings.splits_reasoning)
            yield chunk(head, delta if before else {"role": "assistant"} | delta)
            before += text
        for closing in closing_chunks(head, await work, exchange.body):
            yield closing
    finally:
        await cancel([work])
