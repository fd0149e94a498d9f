"""Prometheus metrics, summed over all workers."""

import os
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # the library reads it when it is imported


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter("dre_requests", "Requests", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "dre_request_seconds", "Time to reply", ["route"], registry=registry
        )
        self.in_flight = Gauge(
            "dre_requests_in_flight",
            "Requests being served",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self.verdicts = Counter("dre_verdicts", "Segments judged", ["status"], registry=registry)
        self.replies = Counter(
            "dre_replies", "Replies checked", ["mode", "status", "action"], registry=registry
        )

    def text(self) -> bytes:
        if not (folder := os.environ.get(FOLDER_VARIABLE)):
            return generate_latest(self._registry)
        for path in Path(folder).glob("gauge_livesum_*.db"):
            if not _is_alive(process := int(path.stem.rpartition("_")[2])):
                mark_process_dead(process, folder)  # type: ignore[no-untyped-call]
        registry = CollectorRegistry()
        MultiProcessCollector(registry, folder)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


def _is_alive(process: int) -> bool:
    try:
        if os.name == "posix":  # elsewhere, signal 0 is no mere test
            os.kill(process, 0)
    except OSError:
        return False
    return True
