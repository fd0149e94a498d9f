"""Run by torchrun: our SFT program under FSDP2 on gloo. accelerate offers FSDP only on GPUs."""

import sys

from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import DistributedType
from torch.distributed.fsdp import FSDPModule

from training.backends.trl import setup, sft

_initialize, _train_and_save = AcceleratorState.__init__, setup.train_and_save


def initialize(self, *arguments, fsdp_plugin=None, **options):
    _initialize(self, *arguments, fsdp_plugin=fsdp_plugin, **options)
    if fsdp_plugin and self.distributed_type == DistributedType.MULTI_CPU:
        self.fsdp_plugin, self.distributed_type = fsdp_plugin, DistributedType.FSDP
        PartialState._shared_state["distributed_type"] = DistributedType.FSDP


def train_and_save(trainer, *arguments):
    _train_and_save(trainer, *arguments)
    if not isinstance(trainer.model, FSDPModule):
        sys.exit("the model was not sharded")


if __name__ == "__main__":
    AcceleratorState.__init__, setup.train_and_save = initialize, train_and_save
    setup.run_program(sft.train)
