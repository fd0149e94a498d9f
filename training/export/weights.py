"""Turn any checkpoint into one plain Hugging Face folder, and make sure that nothing was lost."""

import tempfile
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig, PeftModel
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM

from dre.errors import InputError
from training.data.tokenizing import load_tokenizer
from training.stages.launching import Command, python_of

_PROBE = "row 1: Heron has 1,310 points."
_MERGING_TOLERANCE = 0.01  # of a logit, in float32


def write_whole_model(source: str, target: Path, dtype: str) -> None:
    """`source` is a model, a LoRA adapter, or the `actor` folder of a verl checkpoint."""
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        base, adapter = source, None
        if Path(source, "fsdp_config.json").exists():
            _merge_shards(source, scratch)
            # verl leaves LoRA weights in a subfolder, where a plain load would ignore them.
            base, adapter = scratch, next(Path(scratch).glob("lora_adapter"), None)
        elif Path(source, "adapter_config.json").exists():
            base, adapter = PeftConfig.from_pretrained(source).base_model_name_or_path, Path(source)
        model, tokenizer = _load(base), load_tokenizer(base)
        if adapter:
            model = _with_adapter(model, adapter, tokenizer(_PROBE, return_tensors="pt"))
        model.config.use_cache = True  # the trainers switch it off, and save that
        model.to(model.dtype if dtype == "auto" else getattr(torch, dtype)).save_pretrained(target)
        tokenizer.save_pretrained(target)


def _load(source: str) -> Any:
    try:
        model, report = AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.float32, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{source}: cannot load this model ({cause})") from None
    # transformers fills a missing weight at random, and only warns.
    if odd := sorted({*report["missing_keys"], *report["unexpected_keys"]}):
        raise InputError(f"{source}: {len(odd)} weights are missing or unknown, such as {odd[0]}")
    return model


@torch.no_grad()
def _with_adapter(model: Any, adapter: Path, probe: Any) -> Any:
    plain = model(probe["input_ids"]).logits
    adapted = PeftModel.from_pretrained(model, adapter).eval()
    expected = adapted(probe["input_ids"]).logits
    if torch.equal(plain, expected):
        raise InputError(f"{adapter}: the adapter changes nothing: it is untrained, or was lost")
    merged = adapted.merge_and_unload()
    if (merged(probe["input_ids"]).logits - expected).abs().max() > _MERGING_TOLERANCE:
        raise InputError(f"{adapter}: the merged model does not answer as the adapter does")
    return merged


def _merge_shards(actor: str, target: str) -> None:
    merger = [python_of("verl"), "-m", "verl.model_merger", "merge", "--backend", "fsdp"]
    command = Command([*merger, "--local_dir", actor, "--target_dir", target])
    try:
        has_failed = command.run().code != 0
    except OSError:
        has_failed = True
    if has_failed:
        raise InputError(
            f"{actor}: verl could not merge these shards with {merger[0]}. "
            "If verl is in another environment, name its Python in DRE_VERL_PYTHON"
        )
