"""How far resampling may go. It imports nothing heavy, since the command line reads it."""

from dataclasses import dataclass

from dre.errors import InputError


@dataclass(frozen=True)
class Bounds:
    retries: int = 8  # for each segment, as in the paper
    segments: int | None = None  # a longer response is cut off
    tokens: int = 65536  # over all attempts; past it, DREs are kept and marked

    def __post_init__(self) -> None:
        if self.retries < 0 or self.tokens < 1 or (self.segments is not None and self.segments < 1):
            raise InputError("max_resamples must be 0 or more; the other bounds, 1 or more")
