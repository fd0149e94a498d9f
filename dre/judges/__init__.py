"""Judges find DREs in one segment at a time."""

from dre.judges.protocol import Case, Judge, Support, Verdict, judge_in_order

__all__ = ["Case", "Judge", "Support", "Verdict", "judge_in_order"]
