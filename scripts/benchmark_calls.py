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
            arrivals: list[float] = []
            server.script = lambda _, times=arrivals: times.append(time.perf_counter()) or "7"
            started = time.perf_counter()
            subprocess.run(
                [*command, f"--concurrency={CONCURRENCY}"], check=True, capture_output=True
            )
            seconds = time.perf_counter() - started
        ideal, calling = CALLS * latency / CONCURRENCY, arrivals[-1] - arrivals[0] + latency
        print(
            f"{latency} s: {ideal / calling:.0%} of the ideal; {ideal / seconds:.0%} with start-up"
        )


if __name__ == "__main__":
    main()
