"""Judges find DREs in one segment at a time."""

from dre.judges.protocol import Case, Judge, Verdict

__all__ = ["Case", "Judge", "Verdict"]
