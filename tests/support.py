import asyncio
import io
import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from dre import cli
from tests.processes import free_port, serving

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("DRE_SHARED", ROOT.parent / "shared"))
DRE = [sys.executable, "-m", "dre"]

CREWS = {
    "header": ["Rank", "Crew", "Club", "Wins", "Points", "Rating", "Founded"],
    "rows": [
        ["1", "Heron", "Westwater", "16", "1,310", "0.912", "4 May 1921"],
        ["2", "Marlin", "Port Ash", "14", "1,245", "0.714", "12 October 1930"],
        ["3", "Osprey", "Westwater", "11", "1,092", "0.866", "26 October 1908"],
        ["4", "Petrel", "Lowbridge", "9", "1,027", "0.953", "3 June 1955"],
        ["5", "Tern", "Port Ash", "7", "874", "0.781", "19 October 1962"],
        ["6", "Wigeon", "Westwater", "2", "731", "0.648", "8 March 1974"],
    ],
}


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs {path} in a folder of public data; set DRE_SHARED")
    return SHARED / path


def missing(component):
    """Skip on a laptop that lacks a real component, but fail in CI."""
    if os.environ.get("DRE_REQUIRE_ALL"):
        pytest.fail(f"{component} is required and missing")
    pytest.skip(f"needs {component}")


def dre(*arguments, expect=0, fresh=False, **options):
    """Run a command and return its `CompletedProcess`.

    It runs in this process, which saves a second or more of imports. It gets a process of its own
    if `fresh` is set, or an option of `subprocess.run` other than `cwd`, `env` and `input`.
    """
    arguments = list(map(str, arguments))
    if fresh or options.keys() - {"cwd", "env", "input"} or not _can_run_here():
        command = [*DRE, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    else:
        done = _run_here(arguments, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def _can_run_here():
    """A command needs an event loop of its own, and swaps streams that all threads share."""
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and asyncio._get_running_loop() is None


def _run_here(arguments, cwd=".", env=None, input=""):
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", "backslashreplace", write_through=True)
        for text in (input, "", "")
    )
    with (
        chdir(cwd),
        patch.dict(os.environ, env or {}, clear=env is not None),
        patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr, argv=["dre", *arguments]),
        patch.object(logging.root, "handlers", [logging.StreamHandler(stderr)]),
    ):
        code = cli.run(arguments)
    printed = (stream.buffer.getvalue().decode() for stream in (stdout, stderr))
    return subprocess.CompletedProcess(arguments, code, *printed)


def dre_json(*arguments, **options):
    return json.loads(dre(*arguments, "--json", **options).stdout)


@contextmanager
def dre_server(folder, *arguments):
    """Yields the base URL of a running `dre serve`."""
    port = free_port()
    url, log = f"http://127.0.0.1:{port}", folder / f"serve-{port}.log"
    with serving([*DRE, "serve", "--port", port, *arguments], f"{url}/health", log):
        yield url
    assert "Traceback" not in log.read_text(), log.read_text()


def record(*texts, **fields):
    return {"table": CREWS, "responses": [{"text": text} for text in texts], **fields}


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
