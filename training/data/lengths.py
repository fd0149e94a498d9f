"""Count an example's tokens, with the model's tokenizer or without."""

import re
from typing import Any

Messages = list[dict[str, str]]

# Qwen and SmolLM give each digit a token; long words and other scripts take several.
_PIECE = re.compile(r"[A-Za-z]{1,6}|[^\s\w]{1,2}|\n|\S")
_TEMPLATE_TOKENS = 16


class Lengths:
    def __init__(self, tokenizer: Any = None) -> None:
        self._tokenizer = tokenizer

    @property
    def method(self) -> str:
        return self._tokenizer.name_or_path if self._tokenizer else "estimate"

    def of_prompt(self, messages: Messages) -> int:
        if self._tokenizer:
            return len(prompt_ids(self._tokenizer, messages))
        return _TEMPLATE_TOKENS + sum(len(_PIECE.findall(each["content"])) for each in messages)

    def of_reply(self, reply: str) -> int:
        if self._tokenizer:
            return len(reply_ids(self._tokenizer, reply))
        return len(_PIECE.findall(reply)) + 1


def prompt_ids(tokenizer: Any, messages: Messages) -> list[int]:
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))


def reply_ids(tokenizer: Any, reply: str) -> list[int]:
    """Not through the template: Qwen3's would put an empty `<think>` before a finished reply."""
    ids = tokenizer.encode(reply, add_special_tokens=False, verbose=False)
    return [*ids, tokenizer.eos_token_id]
