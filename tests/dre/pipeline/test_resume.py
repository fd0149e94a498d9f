import asyncio
import gzip
import resource
import signal
import subprocess
import time

import pytest
from filelock import FileLock

from dre import InputError
from dre.pipeline import run_stage
from tests.support import DRE, dre, read_jsonl, record, write_jsonl


class Stamp:
    is_cpu_bound = False

    def __init__(self, name="a", fails_at=None):
        self.settings, self.fails_at, self.seen = {"name": name}, fails_at, []

    async def __call__(self, record):
        if record.id == self.fails_at:
            raise KeyError("stopped")
        self.seen.append(record.id)
        record.model = self.settings["name"]


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", [record("text") for _ in range(5)])


def run(stage, source, name="out.jsonl", **options):
    asyncio.run(run_stage(stage, source, source.parent / name, ahead=1, **options))
    return stage.seen


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_a_run_resumes_after_a_torn_line_and_then_has_nothing_to_do(source, name):
    with pytest.raises(KeyError):
        run(Stamp(fails_at="4"), source, name)
    partial = source.parent / f"{name}.partial"
    assert not (source.parent / name).exists()
    partial.write_bytes(partial.read_bytes()[:-9])

    assert run(Stamp(), source, name) == ["3", "4", "5"]
    assert run(Stamp(), source, name) == []
    run(Stamp(), source, "whole.jsonl")
    written = (source.parent / name).read_bytes()
    unpacked = gzip.decompress(written) if name.endswith(".gz") else written
    assert unpacked == (source.parent / "whole.jsonl").read_bytes()
    assert {path.name for path in source.parent.iterdir()} == {"in.jsonl", name, "whole.jsonl"}


def test_only_new_lines_are_worked_on(source):
    run(Stamp(), source)
    write_jsonl(source, [record("text") for _ in range(6)])
    assert run(Stamp(), source) == ["6"]


def test_results_of_other_settings_or_input_are_never_mixed_or_lost(source):
    run(Stamp(), source)
    before = (source.parent / "out.jsonl").read_bytes()
    with pytest.raises(InputError, match="another input or other settings"):
        run(Stamp("b"), source)
    write_jsonl(source, [record("text")])
    with pytest.raises(InputError, match="--overwrite"):
        run(Stamp(), source)
    assert (source.parent / "out.jsonl").read_bytes() == before
    run(Stamp("b"), source, existing="overwrite")
    assert [line["model"] for line in read_jsonl(source.parent / "out.jsonl")] == ["b"]


def test_the_input_is_never_the_output(source):
    (source.parent / "link.jsonl").symlink_to(source)
    with pytest.raises(InputError, match="is an input"):
        run(Stamp(), source, "link.jsonl", existing="overwrite")


def test_two_runs_cannot_share_an_output(source):
    with FileLock(source.parent / "out.jsonl.lock"), pytest.raises(InputError, match="another run"):
        run(Stamp(), source)


def test_work_before_a_bad_line_is_kept(source):
    good = source.read_text()
    source.write_text(good + "{oops\n")
    with pytest.raises(InputError, match="line 6"):
        run(Stamp(), source)
    source.write_text(good)
    assert run(Stamp(), source) == []


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_parallel_run_resumes_to_the_same_bytes(tmp_path, stop):
    lines = [record(f"Tern has {n} wins. " * 20) for n in range(600)]
    source, output = write_jsonl(tmp_path / "in.jsonl", lines), tmp_path / "out.jsonl"
    partial = tmp_path / "out.jsonl.partial"
    with subprocess.Popen([*DRE, "annotate", source, "-o", output, "--jobs", "2"]) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode in (-signal.SIGKILL, 130)
    assert not output.exists()
    dre("annotate", source, "-o", output, "--jobs", "2")
    dre("annotate", source, "-o", tmp_path / "whole.jsonl", "--jobs", "1")
    assert output.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_a_full_disk_keeps_the_finished_records(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [record(f"Tern has {n} wins.") for n in range(20)])
    output, whole = tmp_path / "out.jsonl", tmp_path / "whole.jsonl"

    def allow_five_kilobytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    stopped = dre("annotate", source, "-o", output, expect=2, preexec_fn=allow_five_kilobytes)
    assert "out.jsonl: cannot be written" in stopped.stderr
    assert "the same command resumes" in stopped.stderr
    assert not output.exists()
    dre("annotate", source, "-o", output)
    dre("annotate", source, "-o", whole)
    assert output.read_bytes() == whole.read_bytes()
