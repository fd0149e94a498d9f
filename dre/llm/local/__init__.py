"""Models that run in this process: transformers and vLLM's offline engine, in batches."""
