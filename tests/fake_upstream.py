"""A scripted upstream that speaks chat completions, Responses and Messages, for the proxy's tests.

It is for faults and control flow. No quality figure uses it.
"""

import asyncio
import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from dre.llm.continuation.probing import PROBE_TEXT

DIE = object()  # in a stream: the connection is cut here
ARGUMENTS = '{"crew": "Tern", "wins": 9}'


@dataclass
class Said:
    """An answer, which is given in the form that the request asks for."""

    text: str = ""
    finish: str = "stop"
    reasoning: str = ""
    calls_tool: bool = False
    delay: float = 0
    headers: dict = field(default_factory=dict)


@contextmanager
def in_thread(app):
    """Serve an ASGI app on loopback, and yield its URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    listener = socket.create_server(("127.0.0.1", 0))  # the server closes it
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        time.sleep(0.002)
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True  # it stops by itself, while the next test runs


def events(*items):
    """A stream of objects, raw bytes, pauses in seconds and `DIE`."""

    async def data():
        for item in items:
            if item is DIE:
                raise ConnectionAbortedError
            if isinstance(item, float):
                await asyncio.sleep(item)
            elif isinstance(item, bytes):
                yield item
            else:
                name = f"event: {item['type']}\n" if "type" in item else ""
                yield f"{name}data: {json.dumps(item, ensure_ascii=False)}\n\n".encode()

    return StreamingResponse(data(), media_type="text/event-stream")


def error(status, message, **headers):
    return JSONResponse({"error": {"message": message}}, status, headers)


def chunk(content=None, finish=None, **delta):
    delta = delta | ({} if content is None else {"content": content})
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return head | {"choices": [choice]}


class FakeUpstream:
    """`script(body)` returns a text, a `Said` or a whole HTTP reply."""

    def __init__(self):
        self.script, self.requests, self.bodies = lambda body: "Hello", [], []
        self.lists_models = False  # if so, that route is scripted too
        methods = ["GET", "POST", "DELETE"]
        self.app = Starlette(routes=[Route("/{path:path}", self._answer, methods=methods)])

    def says(self, *replies):
        """Give these in turn, and then the last for ever."""
        waiting = list(replies)
        self.script = lambda body: waiting.pop(0) if waiting[1:] else waiting[0]
        self.requests, self.bodies = [], []

    async def _answer(self, request):
        path, raw = request.url.path, await request.body()
        is_probe = path == "/v1/models" and not self.lists_models
        if is_probe or path in ("/tokenize", "/apply-template") or PROBE_TEXT.encode() in raw:
            return error(404, "no such route")  # so raw text cannot be continued
        body = json.loads(raw) if raw.startswith(b"{") else raw
        self.requests.append(request)
        self.bodies.append(body)
        said = self.script(body)
        if isinstance(said, Response):
            return said
        said = Said(said) if isinstance(said, str) else said
        await asyncio.sleep(said.delay)
        whole, pieces = _FORMS[path.rpartition("/")[2]](said, body)
        reply = events(*pieces) if body.get("stream") else JSONResponse(whole)
        reply.headers.update(said.headers)
        return reply


def _chat(said, body):
    call = {"id": "c1", "type": "function", "function": {"name": "save", "arguments": ARGUMENTS}}
    others = {"tool_calls": [call]} if said.calls_tool else {}
    others |= {"reasoning": said.reasoning} if said.reasoning else {}
    finish = "tool_calls" if said.calls_tool else said.finish
    usage = {"prompt_tokens": 11, "completion_tokens": 5, "total_tokens": 16}
    usage |= {"prompt_tokens_details": {"cached_tokens": 8}}
    usage |= {"completion_tokens_details": {"reasoning_tokens": 2}}
    message = {"role": "assistant", "content": said.text, **others}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    if body.get("logprobs"):
        choice["logprobs"] = {"content": [{"token": "T", "logprob": -0.5, "top_logprobs": []}]}
    whole = chunk() | {"object": "chat.completion", "choices": [choice], "usage": usage}
    others |= {"tool_calls": [call | {"index": 0}]} if said.calls_tool else {}
    pieces = [chunk("", role="assistant", **others), chunk(said.text[:7]), chunk(said.text[7:])]
    pieces.append(chunk(finish=finish))
    if body.get("stream_options"):
        pieces.append(chunk() | {"choices": [], "usage": usage})
    return whole, [*pieces, b"data: [DONE]\n\n"]


def _messages(said, body):
    blocks = [{"type": "thinking", "thinking": said.reasoning, "signature": "s"}] * bool(
        said.reasoning
    )
    blocks += [{"type": "text", "text": said.text}] * bool(said.text)
    blocks += [{"type": "tool_use", "id": "c1", "name": "save", "input": {}}] * said.calls_tool
    reasons = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
    reason = "tool_use" if said.calls_tool else reasons.get(said.finish, said.finish)
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
    usage = {"input_tokens": 11, "output_tokens": 5, "cache_read_input_tokens": 8}
    start = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    pieces = [{"type": "message_start", "message": start}]
    for index, block in enumerate(blocks):
        kind = block["type"]
        empty = block | ({kind: ""} if kind in block else {})
        pieces.append({"type": "content_block_start", "index": index, "content_block": empty})
        if kind in block:
            delta = {"type": f"{kind}_delta", kind: block[kind]}
            pieces.append({"type": "content_block_delta", "index": index, "delta": delta})
        pieces += [{"type": "content_block_stop", "index": index}, {"type": "ping"}]
    ending = {
        "type": "message_delta",
        "delta": {"stop_reason": reason},
        "usage": {"output_tokens": 5},
    }
    whole = head | {"content": blocks, "stop_reason": reason, "usage": usage}
    return whole, [*pieces, ending, {"type": "message_stop"}]


def _responses(said, body):
    part = {"type": "output_text", "text": said.text, "annotations": []}
    summary = [{"type": "summary_text", "text": said.reasoning}]
    items = [{"type": "reasoning", "id": "r1", "summary": summary}] * bool(said.reasoning)
    items += [{"type": "message", "id": "m1", "role": "assistant", "content": [part]}] * bool(
        said.text
    )
    call = {"type": "function_call", "call_id": "c1", "name": "save", "arguments": ARGUMENTS}
    items += [call] * said.calls_tool
    status = "completed" if said.finish == "stop" else "incomplete"
    why = {"stop": None, "length": {"reason": "max_output_tokens"}}.get(
        said.finish, {"reason": said.finish}
    )
    usage = {"input_tokens": 11, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 8}}
    head = {"id": "resp_1", "object": "response", "model": "m", "error": None}
    whole = head | {"status": status, "incomplete_details": why, "output": items, "usage": usage}
    pieces = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}}
    ]
    for index, item in enumerate(items):
        is_text, place = item["type"] == "message", {"output_index": index}
        empty = item | ({"content": []} if is_text else {})
        pieces.append({"type": "response.output_item.added", "item": empty, **place})
        inner = place | {"item_id": "m1", "content_index": 0}
        pieces += is_text * [
            {"type": "response.content_part.added", "part": part | {"text": ""}, **inner},
            {"type": "response.output_text.delta", "delta": said.text, "logprobs": [], **inner},
            {"type": "response.output_text.done", "text": said.text, "logprobs": [], **inner},
            {"type": "response.content_part.done", "part": part, **inner},
        ]
        pieces.append({"type": "response.output_item.done", "item": item, **place})
    pieces.append({"type": f"response.{status}", "response": whole})
    return whole, [each | {"sequence_number": number} for number, each in enumerate(pieces)]


_FORMS = {"completions": _chat, "messages": _messages, "responses": _responses}
