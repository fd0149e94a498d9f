"""Replays a strong model's replies. With `-rP`, it prints the figures of docs/writing.md."""

import json
import re

import pytest

from dre import cli
from tests.scripted_writer import scripted
from tests.support import ROOT


@pytest.mark.parametrize("name", ["grocer", "hospital"])
def test_most_numbers_of_a_correct_report_are_traced(name, server, tmp_path, capsys):
    replies = json.loads((ROOT / f"data/replies/{name}.json").read_bytes())
    task, report = replies.pop("task"), tmp_path / "report.md"
    server.script = scripted(**replies)
    tables = sorted((ROOT / "data/reports" / name).glob("*.csv"))
    flags = "--table", *tables, "--model", server.model, "-o", report
    code = cli.run(["write", task, *map(str, flags)])
    printed = capsys.readouterr().out
    findings = {path.read_text() for path in tmp_path.glob("*/*/*.findings-*")} - {"None.\n"}
    print(name, f"{len(server.bodies)} calls", *findings, printed, sep="\n")
    traced, _, untraced, wrong = map(int, re.findall(r"\d+", re.search("Numbers: .*", printed)[0]))
    assert traced >= 35 and untraced + wrong <= 6 and code == bool(wrong)
    assert len(list((tmp_path / "report.figures").glob("*.png"))) == 3
