"""Benchmarks as records, from their makers' files."""

from dre.benchmarks.loading import BENCHMARKS, load_benchmark

__all__ = ["BENCHMARKS", "load_benchmark"]
