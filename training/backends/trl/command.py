"""The command that starts SFT or GRPO through TRL."""

import sys

from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder
from training.stages.launching import Command
from training.stages.preflight.hardware import Gpu, only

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


def trl_command(recipe: Recipe, folder: StageFolder, gpus: list[Gpu]) -> Command:
    processes = recipe.processes or 1
    program = [f"training.backends.trl.{folder.name}", str(folder.recipe_file)]
    environment = {"TENSORBOARD_LOGGING_DIR": str(folder.path / "tensorboard")}
    # transformers would spread the batch over every GPU that it sees.
    environment |= _KEEP_MEMORY if recipe.device == "cpu" else only(gpus[:processes])
    if processes == 1:
        launcher = ["-m"]
    elif recipe.device == "cpu":  # `accelerate launch --cpu` would start only one
        launcher = ["-m", "torch.distributed.run", "--nproc-per-node", str(processes)]
        launcher += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
        launcher += ["--local-addr", "127.0.0.1", "-m"]
    else:
        launcher = ["-m", "accelerate.commands.launch", "--num_processes", str(processes)]
        launcher += ["--num_machines", "1", *_FSDP]
        if visible := environment.get("CUDA_VISIBLE_DEVICES"):  # or a saved config would choose
            launcher += ["--gpu_ids", visible]
        launcher += ["--module"]
    return Command([sys.executable, *launcher, *program], environment)
