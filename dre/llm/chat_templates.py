"""Render a chat with its model's own template, and continue a reply after it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dre.errors import install_line
from dre.llm.calls import ModelUnusable, Request
from dre.llm.strings import ModelString

_OPENED = "<think>\n"


@dataclass(frozen=True)
class RawPrompt:
    text: str
    lead: str  # belongs to the reply, but the template wrote it
    repeats_space: bool  # the prefix's last space was left for the model to write

    def reply(self, generated: str) -> str:
        """The first generated text, as it joins the prefix."""
        return self.lead + (generated.removeprefix(" ") if self.repeats_space else generated)


def raw_prompt(tokenizer: Any, request: Request, string: ModelString) -> RawPrompt:
    """The prefix is appended as text: given as a message, templates would drop its reasoning."""
    if not tokenizer.chat_template:
        raise ModelUnusable(
            f"{string.name}: it has no chat template; use an instruction-tuned model"
        )
    thinking = string.options.thinking
    options = {} if thinking is None else {"enable_thinking": thinking}
    chat: str = tokenizer.apply_chat_template(
        request.chat(), tokenize=False, add_generation_prompt=True, **options
    )
    prefix, lead = request.prefix or "", ""
    # Some templates open `<think>` themselves. Without the tag, cut reasoning looks finished.
    if chat.rstrip().endswith("<think>"):
        prefix, lead = prefix.removeprefix(_OPENED), "" if prefix else _OPENED
    # Tokens begin with their space, so a prompt that ends in one is unlike any training text.
    return RawPrompt(chat + prefix.removesuffix(" "), lead, prefix.endswith(" "))


def count_tokens(tokenizer: Any, text: str | None) -> int:
    return len(tokenizer.encode(text or "", add_special_tokens=False, verbose=False))


@lru_cache(maxsize=4)
def load_tokenizer(name: str) -> Any:
    try:
        from transformers import AutoTokenizer
    except ImportError:
        raise ModelUnusable(
            f"continuing text needs the model's tokenizer. Run: {install_line('resample')}; "
            "or resample whole responses (--whole)"
        ) from None
    try:
        return AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError):
        raise ModelUnusable(
            f"{name}: cannot load this tokenizer. Name the model's Hub name or folder with "
            "the option tokenizer, or resample whole responses"
        ) from None
