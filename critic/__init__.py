"""Use a critic to get better answers from an unchanged model."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critic.api import resample, sample_and_vote, summarize_resampling, summarize_votes, vote

__all__ = ["resample", "sample_and_vote", "summarize_resampling", "summarize_votes", "vote"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `dre --help` stays quick.
        if name not in __all__:
            raise AttributeError(f"module 'critic' has no attribute {name!r}")
        from critic import api

        return getattr(api, name)
