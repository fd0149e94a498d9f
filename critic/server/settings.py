from dataclasses import dataclass, field
from typing import Literal

from critic.resampling.segments import Bounds
from dre.io.limits import MEGABYTE
from dre.llm import CallOptions
from dre.llm.briefing import Briefing

ProxyMode = Literal["check", "vote", "resample"]


@dataclass(frozen=True)
class ServerSettings:
    judge: str = "cells"
    mode: ProxyMode = "check"
    upstream: str | None = None
    tokenizer: str | None = None
    samples: int = 8
    briefing: Briefing | None = None
    bounds: Bounds = field(default_factory=Bounds)
    with_hints: bool = False
    splits_reasoning: bool = False
    most_bytes: int = 16 * MEGABYTE
    most_requests: int = 512
    calls: CallOptions = field(default_factory=lambda: CallOptions(no_cache=True))
    api_key: str = field(default="", repr=False)
    upstream_key: str = field(default="", repr=False)
