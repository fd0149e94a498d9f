import socket
import sys

import uvicorn

from critic.server.app import build_app
from critic.server.settings import ServerSettings
from dre.errors import InputError
from dre.llm.chat_templates import load_tokenizer

_BACKLOG = 2048
_STOPPING_SECONDS = 10


def bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def listen(settings: ServerSettings, host: str, port: int) -> None:
    app = build_app(settings)
    if settings.tokenizer:
        load_tokenizer(settings.tokenizer)  # a wrong name is the user's error, not a crash
    # While a thread indexes a large table, small requests get the interpreter back sooner.
    sys.setswitchinterval(0.0005)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_STOPPING_SECONDS)
    with bind(host, port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"Listening on http://{host}:{port}", file=sys.stderr)
        uvicorn.Server(config).run([listener])
