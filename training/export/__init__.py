"""From a checkpoint to a measured critic that vLLM serves."""
