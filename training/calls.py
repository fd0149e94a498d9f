"""How a run calls its generator and annotator, unless it is told otherwise."""

from dre.llm import CallOptions

COLLECTING = CallOptions(concurrency=64)
