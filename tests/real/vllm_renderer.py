"""Runs in vLLM's environment: `vllm launch render`, its HTTP server without an engine."""

import sys

from vllm.entrypoints.cli.main import main
from vllm.platforms.cpu import CpuPlatform

if __name__ == "__main__":
    # This sets up the engine's CPU kernels, which the wheel lacks and a renderer never runs.
    CpuPlatform.check_and_update_config = classmethod(lambda *_: None)
    sys.argv[1:1] = ["launch", "render"]
    main()
