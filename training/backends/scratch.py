"""Build a model with random weights, and a tokenizer for it, with no download."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast, set_seed

_PAD, _START, _END = "<|endoftext|>", "<|im_start|>", "<|im_end|>"
_CHAT_ML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def byte_tokenizer(phrases: Iterable[str]) -> Any:
    """A token for each byte, and one for each phrase."""
    alphabet = [_PAD, _START, _END, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({token: at for at, token in enumerate(alphabet)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens([_PAD, _START, _END])
    core.add_tokens(sorted({phrase for phrase in phrases if len(phrase) > 1}))
    return PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token=_PAD, eos_token=_END, chat_template=_CHAT_ML
    )


def save_random_model(
    folder: Path, architecture: dict[str, Any], tokenizer: Any, *, seed: int, dtype: str
) -> None:
    set_seed(seed)
    tokens = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    config = AutoConfig.for_model(**architecture | tokens | {"bos_token_id": None})
    config.vocab_size = max(config.vocab_size, len(tokenizer))
    AutoModelForCausalLM.from_config(config, dtype=dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
