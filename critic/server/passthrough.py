"""Relay a request that is not checked, and its reply, byte for byte."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

import httpx2
from starlette.responses import Response, StreamingResponse

from critic.server.upstream import as_bad_gateway, returned_headers
from critic.server.wire import Body, ErrorReply, Event

# Inference only. Files, fine-tuning and vLLM's admin routes are not for whoever can reach us.
_NAME = r"[\w:@+-][\w.:@+-]*"
_ROUTES = {
    "GET": rf"/v1/(?:models(?:/{_NAME})*|responses/{_NAME}(?:/input_items)?)",
    "DELETE": rf"/v1/responses/{_NAME}",
    "POST": r"/v1/(?:completions|moderations|messages/count_tokens"
    r"|audio/(?:transcriptions|translations|speech)|images/(?:generations|edits|variations)"
    rf"|responses/(?:input_tokens|compact|{_NAME}/cancel))"
    r"|(?:/v[12])?/(?:embeddings|embed|rerank|reranking|score|classify|pooling|(?:de)?tokenize)",
}


def is_inference(method: str, path: str) -> bool:
    return method in _ROUTES and bool(re.fullmatch(_ROUTES[method], path, re.ASCII))


async def relay(
    reply: httpx2.Response, headers: dict[str, str], error_event: Callable[[Body], Event] = Event
) -> Response:
    kind = reply.headers.get("content-type", "application/json")
    headers = returned_headers(reply) | {"content-type": kind} | headers
    if not kind.startswith("text/event-stream"):
        async with aclosing(reply):
            with as_bad_gateway():
                return Response(await reply.aread(), reply.status_code, headers)

    async def data() -> AsyncIterator[bytes]:
        try:
            async with aclosing(reply):
                with as_bad_gateway():
                    async for each in reply.aiter_bytes():
                        yield each
        except ErrorReply as error:
            yield b"\n\n" + error_event(error.fields()).encode()

    return StreamingResponse(data(), reply.status_code, headers)
