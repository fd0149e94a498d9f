"""The GPUs at hand, found without torch."""

import os
import subprocess


def gpu_memories() -> list[float]:
    """The bytes of each GPU that this process may use."""
    command = ["nvidia-smi", "--query-gpu=index,uuid,memory.total", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
        cards = [line.split(", ") for line in listing.stdout.splitlines()]
        sizes = {name: float(card[2]) * 2**20 for card in cards for name in card[:2]}
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(card[0] for card in cards))
    return [sizes[name.strip()] for name in visible.split(",") if name.strip() in sizes]
