"""Run one step over a file of records: in order, in parallel, and resumably."""

from dre.pipeline.runner import Stage, run_stage

__all__ = ["Stage", "run_stage"]
