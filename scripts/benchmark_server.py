"""Load `dre serve` on loopback with 200 clients for a minute, with one huge table in the middle.

Usage, from the repository's root: python -m scripts.benchmark_server
"""

import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import quantiles

from tests.processes import free_port, serving
from tests.support import CREWS

CLIENTS, SECONDS, HUGE_ROWS = 200, 60, 100_000
RESPONSE = "Heron has 16 wins and Marlin has 14 wins. Tern has 9 wins.\n" * 5


def request(table: object) -> bytes:
    body = json.dumps({"table": table, "response": RESPONSE}).encode()
    return b"POST /v1/check HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


async def client(port: int, data: bytes, until: float) -> list[tuple[float, float, str]]:
    """Each call's start, end and outcome. A bare socket leaves the cores to the server."""
    calls = []
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while not calls or time.perf_counter() < until:
        started = time.perf_counter()
        writer.write(data)
        head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 5 * SECONDS)
        length = int(head.lower().split(b"content-length:")[1].split()[0])
        reply = json.loads(await reader.readexactly(length))
        calls.append(
            (started, time.perf_counter(), f"{head.split()[1].decode()} {reply.get('status')}")
        )
    writer.close()
    return calls


async def load(port: int) -> None:
    rows = [
        [str(n), f"Crew {n}", f"Club {n % 97}", str(n % 50), str(7 * n), "", ""]
        for n in range(HUGE_ROWS)
    ]
    huge = request(CREWS | {"rows": CREWS["rows"] + rows})
    until = time.perf_counter() + SECONDS
    small = asyncio.gather(*(client(port, request(CREWS), until) for _ in range(CLIENTS)))
    await asyncio.sleep(SECONDS / 3)
    ((start, end, outcome),) = await client(port, huge, 0)
    calls = [call for calls in await small for call in calls]
    print(f"{len(calls):,} requests: {dict(Counter(call[2] for call in calls))}")
    print(f"the huge table: {outcome}, in {end - start:.1f} s")
    for name, is_during in (("alone", False), ("beside it", True)):
        times = [b - a for a, b, _ in calls if (a < end and b > start) == is_during]
        cuts = quantiles(times, n=100)
        print(f"{name}: median {cuts[49]:.2f} s, 99% {cuts[98]:.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    port = free_port()
    command = [sys.executable, "-m", "dre", "serve", "--port", port]
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(command, f"http://127.0.0.1:{port}/health", Path(folder, "log")),
    ):
        asyncio.run(load(port))
