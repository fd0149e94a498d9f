"""The command that starts a stage's trainer, and the running of it."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder

_PAUSE_SECONDS = 20
_FSDP = [
    *("--use_fsdp", "--fsdp_version", "2"),
    *("--fsdp_auto_wrap_policy", "TRANSFORMER_BASED_WRAP"),
    *("--fsdp_reshard_after_forward", "true"),
    *("--fsdp_state_dict_type", "FULL_STATE_DICT"),
    *("--fsdp_cpu_ram_efficient_loading", "false"),
    *("--mixed_precision", "bf16", "--dynamo_backend", "no"),
]
# glibc hands each large tensor back to the system, and faulting it in again slows each step.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 33), "MALLOC_MMAP_THRESHOLD_": str(1 << 30)}


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    environment: dict[str, str]

    def __str__(self) -> str:
        settings = (f"{name}={shlex.quote(value)}" for name, value in self.environment.items())
        return " ".join([*settings, shlex.join(self.arguments)])

    def run(self, meanwhile: Callable[[], None] = lambda: None) -> int:
        """Its output goes to stderr. A scheduler's SIGTERM reaches it, so none is left behind."""
        with subprocess.Popen(self.arguments, env=os.environ | self.environment, stdout=2) as child:
            previous = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
            try:
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        return child.wait(_PAUSE_SECONDS)
                    meanwhile()
            finally:
                child.terminate()
                signal.signal(signal.SIGTERM, previous)


def trl_command(recipe: Recipe, folder: StageFolder) -> Command:
    processes = recipe.processes or 1
    program = [f"training.backends.trl.{folder.name}", str(folder.recipe_file)]
    environment = {"TENSORBOARD_LOGGING_DIR": str(folder.path / "tensorboard")}
    if recipe.device == "cpu":
        environment |= _KEEP_MEMORY
    if processes == 1:
        if recipe.device == "gpu":  # or transformers would spread the batch over all that it sees
            visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
            environment["CUDA_VISIBLE_DEVICES"] = visible.partition(",")[0]
        launcher = ["-m"]
    elif recipe.device == "cpu":  # `accelerate launch --cpu` would start only one
        launcher = ["-m", "torch.distributed.run", "--nproc-per-node", str(processes)]
        launcher += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
        launcher += ["--local-addr", "127.0.0.1", "-m"]
    else:
        launcher = ["-m", "accelerate.commands.launch", "--num_processes", str(processes)]
        launcher += ["--num_machines", "1", *_FSDP, "--module"]
    return Command([sys.executable, *launcher, *program], environment)
