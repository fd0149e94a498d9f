"""Find a model's files: in a folder, in the Hugging Face cache, or on the Hub."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.io.files import read_json
from training.recipes.architectures import ARCHITECTURES
from training.recipes.recipe import Recipe

_TOY_VOCABULARY = 512
_UNUSED_FILES = ["original/*", "onnx/*", "runs/*", "*.gguf", "*.pth", "*.h5", "*.msgpack"]


def is_folder_name(model: str) -> bool:
    """Whether the name is a path. A Hub name is `owner/name`, with no such folder at hand."""
    path = Path(model)
    return model.count("/") != 1 or not model[0].isalnum() or path.parent.is_dir()


def cached_folder(model: str) -> Path | None:
    """The Hub model's snapshot in the cache, which is named by its revision."""
    if is_folder_name(model) or not find_spec("huggingface_hub"):
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(model, "config.json")
    except ValueError:
        return None
    return Path(found).parent if isinstance(found, str) else None


def local_folder(model: str) -> Path | None:
    return Path(model) if Path(model).is_dir() else cached_folder(model)


def missing_files(folder: Path) -> list[str]:
    """What a model's folder lacks, as after a download that broke off."""
    index = next(folder.glob("*.index.json"), None)
    shards = sorted(set(read_json(index)["weight_map"].values())) if index else []
    missing = [name for name in ["config.json", *shards] if not (folder / name).exists()]
    has_weights = index or any(folder.glob("*.safetensors")) or any(folder.glob("*.bin"))
    return missing + ["weights"] * (not has_weights)


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def fetch_model(model: str) -> None:
    """Download the model unless it is at hand, and verify that its files are all there."""
    folder = local_folder(model)
    if folder is None and is_folder_name(model):
        raise InputError(f"{model}: no such folder")
    if not is_folder_name(model) and (folder is None or missing_files(folder)):
        from huggingface_hub import snapshot_download

        try:
            folder = Path(snapshot_download(model, ignore_patterns=_UNUSED_FILES))
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{model}: it cannot be downloaded ({cause}). On a machine with the internet and "
                "the same HF_HOME, run: dre train run RECIPE --until fetch"
            ) from None
    if folder and (missing := missing_files(folder)):
        raise InputError(f"{model}: it lacks {', '.join(missing)}")


def architecture(recipe: Recipe) -> dict[str, Any] | None:
    """The base model's configuration, if it can be had with no download."""
    if toy := recipe.toy:
        return {
            "model_type": "qwen3",
            "num_hidden_layers": toy.layers,
            "hidden_size": toy.hidden,
            "intermediate_size": toy.intermediate,
            "num_attention_heads": toy.heads,
            "num_key_value_heads": toy.heads,
            "head_dim": toy.hidden // toy.heads,
            "vocab_size": _TOY_VOCABULARY,
            "tie_word_embeddings": True,
            "max_position_embeddings": 4096,
            # Both help so small a model to learn to attend by position.
            "initializer_range": 0.04,
            "rope_parameters": {"rope_type": "default", "rope_theta": 100.0},
        }
    folder = local_folder(recipe.model)
    if folder and (folder / "config.json").exists():
        return dict(read_json(folder / "config.json"))
    return ARCHITECTURES.get(recipe.model)
