"""A scripted server on loopback, for faults and exact control flow. No quality figure uses it."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dre.llm.continuation.probing import PROBE_TEXT

CUT = object()  # closes the connection without a reply


def completion(content, finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"content": content, **message}}
    return {"choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 5}}


def verdict(*findings):
    return json.dumps({"analysis": "Checked.", "findings": list(findings)})


class Events(list):
    """A streamed reply. A number among the events is a pause, in seconds."""


def text_events(*pieces, finish="stop"):
    events = [p if isinstance(p, int | float) else {"choices": [{"text": p}]} for p in pieces]
    return Events([*events, {"choices": [{"text": "", "finish_reason": finish}]}])


def prompt_of(body):
    return body["prompt"] if "prompt" in body else body["messages"][-1]["content"]


class FakeServer(ThreadingHTTPServer):
    """`script(body)` returns a text, a whole reply, `(status, reply)`, `Events` or `CUT`.

    What a client asks about the server itself is not scripted or recorded. It goes to `routes`, a
    function for each path, and by default finds a server with no renderer whose prompts agree.
    """

    request_queue_size = 512
    daemon_threads = True

    def __init__(self, script=lambda body: "Final Answer: 7", latency=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency = script, latency
        self.bodies, self.headers, self.busy, self.most_busy = [], [], 0, 0
        self.routes, self.all_headers = {}, []
        self.abandoned = threading.Event()  # a client left in mid-stream
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.model = f"openai:fake@{self.url}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a client that was killed, or timed out


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def parse_request(self):
        is_valid = super().parse_request()
        self._headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.all_headers.append(self._headers)
        return is_valid

    def do_GET(self):
        if self.headers.get("User-Agent") == "dre" or self.path in self.server.routes:
            self._route(None, (404, {}))
        else:
            self._send(self.server.script(self.path))

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in ("/tokenize", "/detokenize", "/apply-template"):
            self._route(body, (404, {}))
            return
        if PROBE_TEXT in json.dumps(body):
            self._route(body, completion("Yes"))
            return
        with server.lock:
            server.bodies.append(body)
            server.headers.append(self._headers)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        time.sleep(server.latency)
        reply = server.script(body)
        with server.lock:
            server.busy -= 1
        self._send(completion(reply) if isinstance(reply, str) else reply)

    def _route(self, body, default):
        route = self.server.routes.get(self.path)
        self._send(route(body) if route else default)

    def _send(self, reply):
        if reply is CUT:
            self.close_connection = True
            return
        if isinstance(reply, Events):
            self._stream(reply)
            return
        status, reply = reply if isinstance(reply, tuple) else (200, reply)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            if status == 307:
                self.send_header("Location", reply)
            self.end_headers()
            self.wfile.write(data)

    def _stream(self, events):
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        try:
            for event in events:
                if isinstance(event, dict):
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    data = json.dumps(event, ensure_ascii=False)
                    self.wfile.write(f"{name}data: {data}\n\n".encode(errors="backslashreplace"))
                else:
                    time.sleep(event)
        except OSError:
            self.server.abandoned.set()

    def log_message(self, *_):
        pass
