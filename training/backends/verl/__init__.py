"""GRPO through verl, which runs in an environment of its own. Nothing here imports it."""
