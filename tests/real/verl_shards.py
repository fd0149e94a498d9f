"""Run by torchrun in verl's environment: save a sharded LoRA model with verl's own manager."""

import json
import sys
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from transformers import AutoModelForCausalLM, AutoTokenizer
from verl.utils.checkpoint.fsdp_checkpoint_manager import FSDPCheckpointManager

base, actor = sys.argv[1], Path(sys.argv[2])
torch.distributed.init_process_group("gloo")
torch.manual_seed(0)
lora = LoraConfig(
    task_type="CAUSAL_LM", r=2, lora_alpha=8, target_modules="all-linear", init_lora_weights=False
)
model = get_peft_model(AutoModelForCausalLM.from_pretrained(base), lora)
logits = model(torch.arange(9)[None]).logits.tolist()
fully_shard(model, mesh=init_device_mesh("cpu", (2,), mesh_dim_names=("fsdp",)))
manager = FSDPCheckpointManager(
    model,
    processing_class=AutoTokenizer.from_pretrained(base),
    checkpoint_config={"save_contents": ["model"], "load_contents": ["model"]},
)
manager.save_checkpoint(str(actor))
if torch.distributed.get_rank() == 0:
    (actor.parent / "logits.json").write_text(json.dumps(logits))
torch.distributed.destroy_process_group()
