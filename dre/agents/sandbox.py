"""Run a model's query or chart in a process of its own, within a time and a memory limit.

Neither library can be stopped from inside: DuckDB's own limits miss its scalar functions.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_SECONDS = 30
MAX_MEGABYTES = 1024

_WORKER = str(Path(__file__).with_name("worker.py"))
_SLOTS = threading.BoundedSemaphore(min(4, os.cpu_count() or 1))
# No key reaches the worker.
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "SYSTEMROOT")


class ToolError(Exception):
    """A query or chart was refused or failed. The message is written for the model."""


def run_isolated(job: str, **arguments: object) -> Any:
    """What the function `job` of `worker.py` returns. It blocks, so call it in a thread."""
    command = [sys.executable, "-P", _WORKER, job, str(2 * MAX_SECONDS)]
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    pipe, sent = subprocess.PIPE, json.dumps(arguments).encode()
    with _SLOTS, subprocess.Popen(command, -1, None, pipe, pipe, pipe, env=environment) as worker:
        exceeded: list[str] = []
        threading.Thread(target=_watch, args=(worker, exceeded), daemon=True).start()
        try:
            output, _ = worker.communicate(sent)
        finally:
            worker.kill()
    if exceeded:
        raise ToolError(f"the {job} was stopped at the limit of {exceeded[0]}")
    if worker.returncode:
        raise ToolError(f"the {job} crashed, with status {worker.returncode}")
    reply = json.loads(output)
    if "error" in reply:
        raise ToolError(reply["error"])
    return reply["result"]


def _watch(worker: "subprocess.Popen[bytes]", exceeded: list[str]) -> None:
    import psutil

    # Polled, because V8 reserves far more address space than an rlimit could allow.
    deadline = time.monotonic() + MAX_SECONDS
    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        while worker.returncode is None and not exceeded:
            if time.monotonic() > deadline:
                exceeded.append(f"{MAX_SECONDS} seconds")
            elif process.memory_info().rss >> 20 > MAX_MEGABYTES:
                exceeded.append(f"{MAX_MEGABYTES} MB of memory")
            else:
                time.sleep(0.01)
        worker.kill()
