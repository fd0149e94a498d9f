"""Serve a real small model with llama.cpp's server."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.processes import free_port, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def server_program():
    return shutil.which(os.environ.get("DRE_LLAMA_SERVER", "llama-server"))


def model_folder():
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors", "*.txt"]))


def convert(folder, target):
    """Write the model as 8-bit GGUF. The conda package of llama.cpp ships no converter."""
    import gguf
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    config, writer = model.config, gguf.GGUFWriter(target, "llama")
    for setting, value in {
        "block_count": config.num_hidden_layers,
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "feed_forward_length": config.intermediate_size,
        "head_count": config.num_attention_heads,
        "head_count_kv": config.num_key_value_heads,
        "rope_freq_base": float(config.rope_parameters["rope_theta"]),
        "layer_norm_rms_eps": config.rms_norm_eps,
        **_vocabulary(AutoTokenizer.from_pretrained(folder), folder, gguf.TokenType),
    }.items():
        getattr(writer, f"add_{setting}")(value)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weights = parameter.detach().numpy()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head; transformers, rows half a head apart.
            rows = [
                head + half + row
                for head in range(0, len(weights), config.head_dim)
                for row in range(config.head_dim // 2)
                for half in (0, config.head_dim // 2)
            ]
            weights = weights[rows]
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        short_name = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(short_name, gguf.quantize(weights, kind), raw_dtype=kind)
    for part in ("header", "kv_data", "tensors"):
        getattr(writer, f"write_{part}_to_file")()
    writer.close()


def _vocabulary(tokenizer, folder, types):
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    merges = json.loads((folder / "tokenizer.json").read_bytes())["model"]["merges"]
    special = tokenizer.get_added_vocab()
    return {
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": tokens,
        "token_types": [types.CONTROL if token in special else types.NORMAL for token in tokens],
        "token_merges": [each if isinstance(each, str) else " ".join(each) for each in merges],
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "add_bos_token": False,
        "chat_template": tokenizer.chat_template,
    }


@contextmanager
def llama_server(folder, slots=2, context=4096, port=None, flags=()):
    """Yields the base URL. `context` is each slot's."""
    weights, port = folder / "model.gguf", port or free_port()
    if not weights.exists():
        convert(model_folder(), weights)
    threads = os.environ.get("OMP_NUM_THREADS", min(os.cpu_count(), 4))
    command = [server_program(), "-m", weights, "--host", "127.0.0.1", "--port", port]
    command += ["-np", slots, "-c", slots * context, "-t", threads, *flags]
    with serving(command, f"http://127.0.0.1:{port}/health", folder / f"server-{port}.log"):
        yield f"http://127.0.0.1:{port}/v1"
