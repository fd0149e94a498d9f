"""Benchmarks as records, from their official releases."""

from dre.benchmarks.loading import BENCHMARKS, load_benchmark

__all__ = ["BENCHMARKS", "load_benchmark"]
