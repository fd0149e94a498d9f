import json
import os
import subprocess

import pytest

from dre import cli
from tests.support import CREWS, DRE, dre, record, write_jsonl


class Panic(BaseException):
    pass


@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [
        (KeyError("\x1b[2J"), 70, "dre crashed"),
        (EOFError(), 70, "dre crashed"),
        (RecursionError("\x1b[2J"), 70, "dre crashed"),
        (Panic(), 70, "dre crashed"),
        (SystemExit(1), 70, "dre crashed"),
        (SystemExit("a library gave up"), 70, "a library gave up"),
        (MemoryError(), 2, "out of memory"),
        (PermissionError(13, "Permission denied", "f"), 2, "Permission denied: 'f'"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_no_crash_exits_1(monkeypatch, capsys, fault, code, message):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr("dre.tables.read_tables", fail)
    assert cli.run(["check", "t.csv", "r.txt"]) == code
    errors = capsys.readouterr().err
    assert (message in errors, "\x1b" in errors) == (True, False)


def test_a_closed_pipe_is_no_finding(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(CREWS))
    reading, writing = os.pipe()
    os.close(reading)
    command = [*DRE, "check", tmp_path / "t.json", "-"]
    done = subprocess.run(
        command, input=b"Tern has 7 wins.", stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_error_shows_no_escape_character(tmp_path):
    source = write_jsonl(tmp_path / "\x1b]0;x\x07.jsonl", [record(None)])
    errors = dre("annotate", source, "-o", tmp_path / "o", expect=2).stderr
    assert "\ufffd]0;x\ufffd.jsonl: line 1" in errors
