"""Run one step over a file of records: in order, in parallel, and resumably."""

from dre.pipeline.runner import Stage, named, run_stage

__all__ = ["Stage", "named", "run_stage"]
