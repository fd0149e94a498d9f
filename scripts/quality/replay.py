"""An OpenAI-compatible server on loopback that answers from a folder of stored replies."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class Replay(ThreadingHTTPServer):
    """Writes each request to KEY.request.json, and answers with the text of KEY.reply.txt.

    The key is a hash of the messages and the schema, so a changed prompt meets no old reply.
    """

    request_queue_size = 128

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.unanswered: set[str] = set()
        self.model = f"openai:replay@http://127.0.0.1:{self.server_port}/v1"

    def reply_to(self, body: dict[str, Any]) -> str:
        request = {name: body.get(name) for name in ("messages", "response_format")}
        text = json.dumps(request, ensure_ascii=False, indent=1)
        key = hashlib.sha256(text.encode()).hexdigest()[:8]
        (self.folder / f"{key}.request.json").write_text(text, encoding="utf-8")
        if (path := self.folder / f"{key}.reply.txt").exists():
            return path.read_text(encoding="utf-8")
        self.unanswered.add(key)
        return "No reply is stored."


class _Handler(BaseHTTPRequestHandler):
    server: Replay

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        choice = {"finish_reason": "stop", "message": {"content": self.server.reply_to(body)}}
        content = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def replaying(folder: Path) -> Iterator[Replay]:
    folder.mkdir(parents=True, exist_ok=True)
    with Replay(folder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
