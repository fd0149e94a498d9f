"""Measure `dre generate` against a local server with a fixed latency.

Usage, from the repository's root: python -m scripts.benchmark_calls
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.fake_server import FakeServer
from tests.support import record, write_jsonl

CALLS, CONCURRENCY = 1920, 64


def main() -> None:
    for latency in (1.0, 0.5):
        with FakeServer(latency=latency) as server, tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            source = write_jsonl(folder / "in", [record(question=f"Q{n}?") for n in range(CALLS)])
            command = [sys.executable, "-m", "dre", "generate", source, "-o", folder / "out"]
            command += ["--model", server.model, "--cache", folder / "cache"]
            started = time.perf_counter()
            subprocess.run(
                [*command, f"--concurrency={CONCURRENCY}"], check=True, capture_output=True
            )
            seconds = time.perf_counter() - started
        ideal = CALLS * latency / CONCURRENCY
        print(
            f"{latency} s a call: {seconds:.1f} s with start-up, {ideal / seconds:.0%} of the ideal"
        )


if __name__ == "__main__":
    main()
