"""Write replies and event streams as OpenAI's API does."""

import json
import time
import uuid
from collections.abc import AsyncIterator, Iterator

from starlette.responses import Response, StreamingResponse

from critic.server.upstream import Body, UpstreamError
from dre.errors import InputError
from dre.llm import CallFailed


def json_reply(fields: object) -> Response:
    return Response(json.dumps(fields), media_type="application/json")


def event_stream(chunks: AsyncIterator[Body]) -> StreamingResponse:
    async def events() -> AsyncIterator[str]:
        try:
            async for chunk in chunks:
                yield f"data: {json.dumps(chunk)}\n\n"
        except UpstreamError as error:
            message = error.content.decode(errors="replace")
            yield f"data: {json.dumps({'error': {'message': message}})}\n\n"
        except (CallFailed, InputError) as error:
            yield f"data: {json.dumps({'error': {'message': str(error)}})}\n\n"
        yield "data: [DONE]\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


def envelope(model: str) -> Body:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}


def chunk(head: Body, delta: Body, finish: str | None = None) -> Body:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return head | {"object": "chat.completion.chunk", "choices": [choice]}


def closing_chunks(head: Body, reply: Body, request: Body) -> Iterator[Body]:
    yield chunk(head, {}, reply["choices"][0].get("finish_reason") or "stop") | {
        "dre": reply["dre"]
    }
    options = request.get("stream_options")
    if isinstance(options, dict) and options.get("include_usage"):
        yield chunk(head, {}) | {"choices": [], "usage": reply.get("usage")}


async def as_chunks(reply: Body, request: Body) -> AsyncIterator[Body]:
    """A finished reply, for a client that asked for a stream."""
    head = {key: reply.get(key) for key in ("id", "created", "model")}
    yield chunk(head, reply["choices"][0]["message"])
    for closing in closing_chunks(head, reply, request):
        yield closing


def usage(prompt_tokens: int, completion_tokens: int) -> Body:
    counts = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return counts | {"total_tokens": prompt_tokens + completion_tokens}


def delta_for(text: str, before: str, *, splits_reasoning: bool) -> Body:
    """Text that follows `before`, with any reasoning in a field of its own if that is wanted."""
    is_reasoning = (before + text).lstrip().startswith("<think>") and "</think>" not in before
    if not (splits_reasoning and is_reasoning):
        return {"content": text}
    reasoning, _, content = text.replace("<think>", "", 1).partition("</think>")
    return {"reasoning": reasoning, "content": content}
