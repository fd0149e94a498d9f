import os
import re
import subprocess
import threading
import time
from pathlib import Path

import pytest

from dre.tables.in_text import find_tables
from tests.fake_server import completion, prompt_of
from tests.support import CREWS, DRE, dre, dre_json, read_jsonl, record, write_jsonl


def questions(tmp_path, count=1):
    lines = [record(question=f"Question {n}?", gold=["7"]) for n in range(count)]
    return write_jsonl(tmp_path / "in.jsonl", lines)


@pytest.mark.parametrize("table_format", ["json", "csv", "markdown"])
def test_samples_formats_and_the_careful_prompt(server, tmp_path, table_format):
    server.script = lambda body: f"Answer: {body['seed']}"
    options = ("-n", 3, "--table-format", table_format, "--prompt", "careful")
    dre(
        "generate",
        questions(tmp_path),
        "-o",
        tmp_path / "o.jsonl",
        "--model",
        server.model,
        *options,
    )
    (line,) = read_jsonl(tmp_path / "o.jsonl")
    assert len({response["text"] for response in line["responses"]}) == 3
    assert (line["model"], line["table_format"], line["prompt_style"]) == (
        "fake",
        table_format,
        "careful",
    )
    assert line["responses"][0]["tokens"] == {"prompt": 11, "completion": 5}
    prompt = prompt_of(server.bodies[0])
    assert find_tables(prompt)[0].table.rows == CREWS["rows"]
    assert "Copy every value exactly" in prompt


def test_cut_off_is_wrong_but_a_failed_call_is_left_out(server, tmp_path):
    replies = ["Answer: 7", completion("Answer: 7", "length"), (500, {})]
    server.script = lambda body: next(
        r for n, r in enumerate(replies) if f"{n}?" in prompt_of(body)
    )
    generated, annotated = tmp_path / "g.jsonl", tmp_path / "a.jsonl"
    dre("generate", questions(tmp_path, 3), "-o", generated, "--model", server.model, expect=3)
    dre("annotate", generated, "-o", annotated, expect=3)
    (group,) = dre_json("score", annotated)["groups"]
    assert (group["accuracy"]["value"], group["cut_off"], group["failed"]) == (0.5, 1, 1)
    assert [line["responses"][0]["status"] for line in read_jsonl(annotated)][2] == "unknown"


def test_an_empty_reply_at_the_token_limit_is_wrong_cached_and_never_clean(server, tmp_path):
    server.script = lambda body: completion("", "length")
    command = ("generate", questions(tmp_path), "--model", server.model, "--run", "short")
    for name in ("g.jsonl", "again.jsonl"):
        dre(*command, "-o", tmp_path / name)
    dre("annotate", tmp_path / "g.jsonl", "-o", tmp_path / "a.jsonl")
    (line,) = read_jsonl(tmp_path / "a.jsonl")
    (response,) = line["responses"]
    assert (response["cut_off"], response["correct"], response["status"]) == (
        True,
        False,
        "unknown",
    )
    assert (response["tokens"]["completion"], len(server.bodies), line["run"]) == (5, 1, "short")


def test_a_greedy_server_is_noticed(server, tmp_path):
    done = dre(
        "generate", questions(tmp_path), "-o", tmp_path / "o", "--model", server.model, "-n", 2
    )
    assert "all alike" in done.stderr


def test_a_wrong_key_stops_at_once_and_is_written_nowhere(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DRE_API_KEY", "hunter2-key")
    server.script = lambda body: (401, {"error": "hunter2-key is wrong"})
    command = ("generate", questions(tmp_path, 100), "-o", tmp_path / "o", "--model", server.model)
    failed = dre(*command, "--concurrency", 2, expect=2)
    assert "the key was refused" in failed.stderr
    assert len(server.bodies) <= 2
    server.script = lambda body: (500, {"error": "hunter2-key"}) if "1?" in prompt_of(body) else "7"
    logs = failed.stderr + dre(*command, "--retries", 0, expect=3).stderr
    files = [*tmp_path.iterdir(), *Path(os.environ["DRE_CACHE_DIR"]).iterdir()]
    assert b"hunter2" not in logs.encode() + b"".join(path.read_bytes() for path in files)


def test_after_kill_9_no_finished_call_is_repeated(server, tmp_path):
    release = threading.Event()

    def script(body):
        # The first record hangs, so the others are finished but cannot yet be written.
        if any(f"Question {n}?" in prompt_of(body) for n in (0, 29)):
            release.wait()
        return f"{prompt_of(body).count('1')} {body['seed']}"

    server.script = script
    command = ["generate", questions(tmp_path, 30), "--model", server.model, "--concurrency", "2"]
    with subprocess.Popen([*DRE, *command, "-o", tmp_path / "o.jsonl"]) as process:
        while len(server.bodies) < 30 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    release.set()
    dre(*command, "-o", tmp_path / "o.jsonl")
    assert len(server.bodies) == 32
    assert all(re.search(r"Question (0|29)\?", prompt_of(body)) for body in server.bodies[30:])
    dre(*command, "-o", tmp_path / "whole.jsonl", "--no-cache")
    assert (tmp_path / "o.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
