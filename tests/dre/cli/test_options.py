import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from dre.cli import options
from dre.llm import CallOptions, Sampling
from dre.records.segments import REFLECTION_TOKENS, SplitRule


def run(decorator, *arguments):
    app, received = typer.Typer(rich_markup_mode=None), []

    @app.command()
    @decorator
    @options.sampling_flags
    @options.segment_flags
    def command(
        source: options.Input,
        *,
        sampling: "Sampling",
        rule: "SplitRule",
        calls: CallOptions,
        as_json: options.AsJson = False,
    ) -> None:
        """What it does."""
        received.extend([source, sampling, rule, calls, as_json])

    return CliRunner().invoke(app, ["in.jsonl", *arguments]), received


def test_without_flags_a_command_gets_the_defaults():
    _, received = run(options.call_flags())
    assert received == [Path("in.jsonl"), Sampling(), SplitRule(), CallOptions(), False]


def test_flags_reach_the_command_as_objects():
    flags = "--top-k 5 --segments paper --retries 0 --no-cache --dry-run --json"
    _, (_, sampling, rule, calls, as_json) = run(options.call_flags(dry_run=True), *flags.split())
    assert sampling == Sampling(top_k=5)
    assert rule == SplitRule(REFLECTION_TOKENS, None)
    assert calls == CallOptions(retries=0, no_cache=True, dry_run=True)
    assert as_json


@pytest.mark.parametrize("flag", ["--dry-run", "--retries=2"])
def test_a_command_can_leave_flags_out_and_change_defaults(flag):
    own = CallOptions(concurrency=64, retries=1)
    decorator = options.call_flags(without=["retries"], defaults=own)
    assert run(decorator)[1][3] == own
    assert run(decorator, flag)[0].exit_code == 2
    assert "What it does." in run(decorator, "--help")[0].output
    assert "default: 64" in run(decorator, "--help")[0].output


def test_declaring_the_flags_imports_nothing_heavy():
    code = "import sys, dre.cli.options; sys.exit(bool({'pydantic', 'asyncio'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
