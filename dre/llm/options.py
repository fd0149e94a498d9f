"""How calls are made. It imports nothing heavy, since the command line reads its defaults."""

from dataclasses import dataclass
from pathlib import Path

VLLM_BATCH = 256


@dataclass(frozen=True)
class CallOptions:
    concurrency: int = 16  # calls in flight to each model
    timeout: float = 600  # seconds for one call
    retries: int = 3
    cache: Path | None = None  # None is the default place
    no_cache: bool = False
    dry_run: bool = False

    @property
    def records_ahead(self) -> int:
        """Enough that one slow call at the head of the output does not idle the rest."""
        return max(16 * self.concurrency, 2 * VLLM_BATCH)
