"""SFT and GRPO through TRL. Each runs in a process of its own; only `command` needs no torch."""
