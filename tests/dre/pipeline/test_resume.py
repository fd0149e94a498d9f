import asyncio
import gzip
import resource
import signal
import subprocess
import time

import psutil
import pytest
from filelock import FileLock

from dre import InputError, Verdict
from dre.pipeline import run_stage
from dre.pipeline.annotate import Annotate
from dre.records.segments import SplitRule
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


@pytest.mark.parametrize("name", ["link.jsonl", "new/../in.jsonl"])
def test_the_input_is_never_the_output(source, name):
    (source.parent / "link.jsonl").symlink_to(source)
    with pytest.raises(InputError, match="is an input"):
        run(Stamp(), source, name, existing="overwrite")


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


def test_overwrite_drops_an_interrupted_runs_work(source):
    with pytest.raises(KeyError):
        run(Stamp(fails_at="4"), source)
    assert run(Stamp(), source, existing="overwrite") == ["1", "2", "3", "4", "5"]


@pytest.mark.parametrize("existing", ["resume", "refresh"])
@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.partial", "out.jsonl.lock"])
def test_a_users_own_file_is_never_replaced(source, name, existing):
    (source.parent / name).write_text("my notes")
    with pytest.raises(InputError, match=name):
        run(Stamp(), source, existing=existing)
    assert (source.parent / name).read_text() == "my notes"


def test_a_refresh_replaces_other_results_but_never_with_fewer(source):
    run(Stamp(), source)
    assert len(run(Stamp("b"), source, existing="refresh")) == 5
    write_jsonl(source, [record("text")])
    with pytest.raises(InputError, match="holds 5 finished records, and this run has 1"):
        run(Stamp("b"), source, existing="refresh")


def test_a_private_output_stays_private_and_a_link_stays_a_link(source):
    output, link = source.parent / "out.jsonl", source.parent / "link.jsonl"
    run(Stamp(), source)
    output.chmod(0o600)
    link.symlink_to(output)
    with pytest.raises(KeyError):
        run(Stamp("b", fails_at="4"), source, link.name, existing="overwrite")
    assert (source.parent / "out.jsonl.partial").stat().st_mode & 0o777 == 0o600
    run(Stamp("b"), source, link.name, existing="overwrite")
    assert (link.is_symlink(), output.stat().st_mode & 0o777) == (True, 0o600)
    assert read_jsonl(output)[0]["model"] == "b"


def test_verdicts_of_other_weights_are_not_resumed(source):
    class Judge:
        name, version, origin = "mine", "1", ("old weights",)

        async def judge(self, case, before, segment, last):
            return Verdict("clean")

    stage = Annotate(Judge(), SplitRule())
    asyncio.run(run_stage(stage, source, source.parent / "out.jsonl"))
    stage.judge.origin = ("new weights",)
    with pytest.raises(InputError, match="other settings"):
        asyncio.run(run_stage(stage, source, source.parent / "out.jsonl"))


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """An input long enough for a pool, and its output from one process."""
    folder = tmp_path_factory.mktemp("long")
    source = write_jsonl(folder / "in.jsonl", [record(f"Tern has {n} wins.") for n in range(400)])
    dre("annotate", source, "-o", folder / "whole.jsonl", "--jobs", "1")
    return source, (folder / "whole.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("victim", "stop", "code", "message"),
    [
        ("parent", signal.SIGKILL, -signal.SIGKILL, ""),
        ("parent", signal.SIGINT, 130, "Interrupted"),
        ("worker", signal.SIGKILL, 3, "a worker was killed by signal 9"),
    ],
)
def test_a_killed_parallel_run_resumes_to_the_same_bytes(
    tmp_path, long_run, victim, stop, code, message
):
    (source, expected), output = long_run, tmp_path / "out.jsonl"
    partial = tmp_path / "out.jsonl.partial"
    command = [*DRE, "annotate", source, "-o", output, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.002)
        parent = psutil.Process(process.pid)
        (parent if victim == "parent" else parent.children()[0]).send_signal(stop)
        _, errors = process.communicate(timeout=60)  # ends only when the workers have too
    assert (process.returncode, output.exists(), "Traceback" in errors) == (code, False, False)
    assert message in errors
    dre("annotate", source, "-o", output, "--jobs", "2" if victim == "worker" else "1")
    assert output.read_bytes() == expected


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
