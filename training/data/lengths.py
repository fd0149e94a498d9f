"""Count an example's tokens, with the model's tokenizer or without."""

import logging
import re
from importlib.util import find_spec
from typing import Any

from dre.errors import InputError
from training.data.tokenizing import Messages, load_tokenizer, prompt_ids, reply_ids

log = logging.getLogger(__name__)

# Qwen and SmolLM give each digit a token; long words and other scripts take several.
_PIECE = re.compile(r"[A-Za-z]{1,6}|[^\s\w]{1,2}|\n|\S")
_TEMPLATE_TOKENS = 16


class Lengths:
    def __init__(self, tokenizer: Any = None) -> None:
        self._tokenizer = tokenizer

    @classmethod
    def of_model(cls, model: str | None) -> "Lengths":
        """By the model's tokenizer, or by estimate if that is not at hand."""
        try:
            if model and find_spec("transformers"):
                return cls(load_tokenizer(model))
        except InputError as error:
            log.warning("%s. Lengths are estimates until training.", error)
        return cls()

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
