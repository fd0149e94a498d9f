import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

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


def dre(*arguments, expect=0, **options):
    command = [*DRE, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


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
