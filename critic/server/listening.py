"""Listen on a port, in one process or several."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.applications import Starlette
from uvicorn.supervisors import Multiprocess

from critic.server.app import build_app
from critic.server.metrics import FOLDER_VARIABLE
from critic.server.settings import ServerSettings
from critic.server.sockets import SocketPerWorker, bind
from critic.server.verdict_log import VerdictLog
from dre.llm.chat_templates import load_tokenizer

_IDLE_SECONDS = 75  # longer than load balancers keep an idle connection, so they close it first


def listen(settings: ServerSettings, port: int) -> None:
    # Wrong settings are the user's error here, and a crash in a worker.
    app = _worker_app(settings)
    if settings.tokenizer:
        load_tokenizer(settings.tokenizer)
    VerdictLog(settings.log).check()
    configure = partial(
        uvicorn.Config,
        log_level="warning",
        timeout_graceful_shutdown=settings.grace,
        timeout_keep_alive=_IDLE_SECONDS,
    )
    with bind(settings.host, port) as listener:
        print(f"Listening on http://{settings.host}:{port}", file=sys.stderr)
        if settings.workers == 1:
            uvicorn.Server(configure(app)).run([listener])
            return
        sockets: list[Any] = [listener]
        if sys.platform == "linux":
            listener.close()  # it has shown that the port is free
            sockets = [SocketPerWorker(settings.host, port)]
        with TemporaryDirectory(prefix="dre-serve-") as folder:
            os.environ[FOLDER_VARIABLE] = folder
            factory = partial(_worker_app, replace(settings, shared_folder=Path(folder)))
            config = configure(factory, factory=True, workers=settings.workers)
            Multiprocess(config, sockets=sockets).run()


def _worker_app(settings: ServerSettings) -> Starlette:
    # While a thread indexes a large table, small requests get the interpreter back sooner.
    sys.setswitchinterval(0.0005)
    return build_app(settings)
