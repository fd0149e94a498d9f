"""The GPUs that a run was given, found without torch."""

import os
import subprocess
from typing import NamedTuple


class Gpu(NamedTuple):
    name: str  # as CUDA_VISIBLE_DEVICES takes it
    total_bytes: float
    used_bytes: float = 0


def visible_gpus() -> list[Gpu]:
    query = "--query-gpu=index,uuid,memory.total,memory.used"
    command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
        rows = [line.split(", ") for line in listing.stdout.splitlines()]
        sizes = [[float(each) * 2**20 for each in row[2:4]] for row in rows]
    except (OSError, subprocess.SubprocessError, ValueError):
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(row[0] for row in rows))
    return [
        Gpu(name, *size)
        for name in map(str.strip, visible.split(","))
        for row, size in zip(rows, sizes, strict=True)
        if name == row[0] or (name.startswith("GPU-") and row[1].startswith(name))
    ]


def only(gpus: list[Gpu]) -> dict[str, str]:
    """The environment that keeps a process to these GPUs."""
    return {"CUDA_VISIBLE_DEVICES": ",".join(gpu.name for gpu in gpus)} if gpus else {}
