"""What the operator sets. It imports nothing heavy, since the command line reads its defaults."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from critic.resampling.bounds import Bounds
from dre.io.limits import MEGABYTE
from dre.llm import CallOptions

ProxyMode = Literal["check", "vote", "resample"]
Action = Literal["annotate", "warn", "block"]

CALLS = CallOptions(concurrency=64, retries=1, no_cache=True)


@dataclass(frozen=True)
class ServerSettings:
    judge: str = "cells"
    judge_timeout: float = 30  # seconds for one segment
    calls: CallOptions = CALLS

    upstream: str | None = field(default=None, repr=False)  # its query may hold a key
    mode: ProxyMode = "check"
    samples: int = 8
    max_samples: int | None = None  # that a request may ask for; None is `samples`
    locked: frozenset[str] = frozenset()  # options that a request may not set
    lessons: Path | None = None
    tokenizer: str | None = None
    bounds: Bounds = field(default_factory=Bounds)
    with_hints: bool = False
    splits_reasoning: bool | None = None  # None is as the upstream's own chat does

    on_dre: Action = "annotate"
    on_unknown: Action = "annotate"
    min_score: float = 0
    log: Path | None = None

    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    max_bytes: int = 16 * MEGABYTE
    max_in_flight: int = 512
    keep_alive: float = 5  # seconds of silence in a stream
    grace: int = 30  # seconds for requests to finish at shutdown
    workers: int = 1
    shared_folder: Path | None = None  # for what several workers must all see
    api_key: str = field(default="", repr=False)
    upstream_key: str = field(default="", repr=False)
