"""Measure `dre serve` on loopback, with `cells` as the judge and an upstream that answers at once.

Usage, from the repository's root:
    python -m scripts.benchmark_server latency FILE   what `check` adds to the responses of FILE
    python -m scripts.benchmark_server workers FILE   /v1/check with one worker, and with two
    python -m scripts.benchmark_server load           200 clients, and then a huge table too
    python -m scripts.benchmark_server health         /health beside a very long response
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from dre.records import Record
from dre.records.files import random_sample, read_records
from dre.tables import Table, render_table
from tests.processes import free_port, serving
from tests.support import CREWS

CLIENTS, SECONDS, HUGE_ROWS, QUESTIONS = 200, 20, 100_000, 300
RESPONSE = "Heron has 16 wins and Marlin has 14 wins. Tern has 9 wins.\n" * 5
CHAT = "/v1/chat/completions"


class Call(NamedTuple):
    start: float
    end: float
    status: int
    reply: Any

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Client:
    """A bare socket, which leaves the cores to the server."""

    async def connect(self, port: int) -> "Client":
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def call(self, data: bytes) -> Call:
        start = time.perf_counter()
        self._writer.write(data)
        head, body = await asyncio.wait_for(read_message(self._reader), 300)
        return Call(start, time.perf_counter(), int(head.split()[1]), json.loads(body))


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await reader.readuntil(b"\r\n\r\n")
    length = int(head.lower().split(b"content-length:")[1].split()[0])
    return head, await reader.readexactly(length)


def message(first_line: str, fields: object) -> bytes:
    body = json.dumps(fields).encode()
    head = f"{first_line}\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def post(path: str, **fields: object) -> bytes:
    return message(f"POST {path} HTTP/1.1", fields)


def chat(table: Table, question: str, answer: str) -> bytes:
    """The upstream gives back the request's `user` as its answer."""
    messages = [{"role": "user", "content": f"{render_table(table)}\n\nQuestion: {question}"}]
    return post(CHAT, model="m", messages=messages, user=answer)


async def start_upstream() -> int:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            while True:
                said = {"content": json.loads((await read_message(reader))[1])["user"]}
                choice = {"index": 0, "message": said, "finish_reason": "stop"}
                writer.write(message("HTTP/1.1 200 OK", {"choices": [choice]}))

    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=1024)
    return int(server.sockets[0].getsockname()[1])


@contextmanager
def dre_serve(*flags: object) -> Iterator[int]:
    port = free_port()
    command = [sys.executable, "-m", "dre", "serve", "--port", port, *flags]
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(command, f"http://127.0.0.1:{port}/health", Path(folder, "log")),
    ):
        yield port


def spread(seconds: list[float]) -> str:
    cuts = quantiles([1000 * each for each in seconds], n=100, method="inclusive")
    longest = 1000 * max(seconds)
    return f"median {cuts[49]:.1f} ms, 90% {cuts[89]:.1f}, 99% {cuts[98]:.1f}, max {longest:.1f}"


def questions(path: str) -> list[Record]:
    """One response for each table, so that no index is found in a cache."""
    by_table = {record.table.digest(): record for record in read_records(path)}
    records = random_sample(list(by_table.values()), QUESTIONS)
    cells, length = (
        median(r.size for r in records),
        median(len(r.responses[0].text) for r in records),
    )
    print(f"{len(records)} tables; medians: {cells:.0f} cells, {length:.0f} characters")
    return records


async def latency(path: str) -> None:
    upstream, added, statuses = await start_upstream(), [], Counter[str]()
    with dre_serve("--upstream", f"http://127.0.0.1:{upstream}/v1") as port:
        direct, proxied = await Client().connect(upstream), await Client().connect(port)
        for record in questions(path):
            data = chat(record.table, record.question or "", record.responses[0].text)
            alone, checked = await direct.call(data), await proxied.call(data)
            added.append(checked.seconds - alone.seconds)
            statuses[checked.reply.get("dre", {}).get("status", "unchecked")] += 1
    print(f"added by check: {spread(added)}; {dict(statuses)}")


async def workers(path: str) -> None:
    requests = [
        post(
            "/v1/check",
            table=r.table.model_dump(),
            question=r.question,
            response=r.responses[0].text,
        )
        for r in questions(path)
    ]

    async def keep_asking(port: int, turns: Iterator[int], until: float) -> list[Call]:
        client, calls = await Client().connect(port), []
        while time.perf_counter() < until:
            calls.append(await client.call(requests[next(turns) % len(requests)]))
        return calls

    for number in (1, 2):
        with dre_serve("--workers", number) as port:
            await asyncio.sleep(5)  # /health shows only that one worker is up
            turns, start = count(), time.perf_counter()
            done = await asyncio.gather(
                *(keep_asking(port, turns, start + SECONDS) for _ in range(32))
            )
            statuses = Counter(call.status for calls in done for call in calls)
            rate = statuses.total() / (time.perf_counter() - start)
        print(f"{number} workers: {rate:.0f} requests/s; {dict(statuses)}")


async def load() -> None:
    """Each reply must be that of its own request, with the right verdict."""

    async def keep_asking(port: int, name: int, until: float) -> list[Call]:
        client, calls = await Client().connect(port), []
        while time.perf_counter() < until:
            wins = (7, 9)[len(calls) % 2]
            answer = f"Reply n{name}x{len(calls)}.\n\nTern has {wins} wins."
            calls.append(call := await client.call(chat(Table(**CREWS), "Tern's wins?", answer)))
            report = call.reply.get("dre", {})
            is_right = (report.get("text"), report.get("status")) == (
                answer,
                "clean" if wins == 7 else "dre",
            )
            outcomes["right" if is_right else f"wrong, HTTP {call.status}"] += 1
        return calls

    rows = [[n, f"Crew {n}", f"Club {n % 97}", n % 50, 7 * n, "", ""] for n in range(HUGE_ROWS)]
    huge = post("/v1/check", table=CREWS | {"rows": [*CREWS["rows"], *rows]}, response=RESPONSE)
    upstream, outcomes = await start_upstream(), Counter[str]()
    with dre_serve("--upstream", f"http://127.0.0.1:{upstream}/v1") as port:
        until = time.perf_counter() + 2 * SECONDS
        small = asyncio.gather(*(keep_asking(port, name, until) for name in range(CLIENTS)))
        await asyncio.sleep(SECONDS)
        large = await (await Client().connect(port)).call(huge)
        calls = [call for calls in await small for call in calls]
    print(f"{len(calls):,} requests: {dict(outcomes)}")
    print(f"the huge table: {large.reply.get('status')}, in {large.seconds:.1f} s")
    print(f"alone: {spread([call.seconds for call in calls if call.end < large.start])}")
    beside = [call.seconds for call in calls if call.end >= large.start and call.start < large.end]
    print(f"beside it: {spread(beside)}")


async def health() -> None:
    with dre_serve() as port:
        busy, probe = await Client().connect(port), await Client().connect(port)
        for name, gap in (("in paragraphs", "\n"), ("as one segment", "")):
            text = ((RESPONSE + gap) * 400)[:100_000]
            work = asyncio.ensure_future(busy.call(post("/v1/check", table=CREWS, response=text)))
            waits = []
            while len(waits) < 2 or not work.done():
                waits.append((await probe.call(message("GET /health HTTP/1.1", {}))).seconds)
                await asyncio.sleep(0.005)
            print(f"{name}: {work.result().seconds:.1f} s; /health: {spread(waits)}")


if __name__ == "__main__":
    jobs: dict[str, Any] = {"latency": latency, "workers": workers, "load": load, "health": health}
    if not sys.argv[1:] or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    print(f"{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}")
    asyncio.run(jobs[sys.argv[1]](*sys.argv[2:]))
