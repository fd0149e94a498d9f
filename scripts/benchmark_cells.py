"""Measure the speed and memory of `dre annotate`, and the start-up of `dre --help`.

Usage: python scripts/benchmark_cells.py RECORDS...   (Linux)
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dre.records.files import read_lines

DRE = str(Path(sys.executable).with_name("dre"))


def measure(*arguments: str | Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes and the output of one command."""
    started = time.perf_counter()
    command = [DRE, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, printed


def main(paths: list[Path]) -> None:
    starts = [measure("--help")[0] for _ in range(9)]
    print(f"dre --help: {statistics.median(starts):.2f} s, the median of 9")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        for every, jobs in ((10, 1), (1, 1), (1, len(os.sched_getaffinity(0)))):
            with source.open("w", encoding="utf-8") as file:
                lines = (line for path in paths for line in read_lines(path))
                file.writelines(f"{line.text}\n" for n, line in enumerate(lines) if n % every == 0)
            seconds, megabytes, printed = measure(
                "annotate", source, "-o", output, "--overwrite", "--json", "--jobs", str(jobs)
            )
            responses = json.loads(printed)["responses"]
            print(
                f"{responses:>7,} responses, {jobs} process(es): "
                f"{responses / seconds:4.0f} a second, {megabytes:4.0f} MB at most"
            )


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__))
