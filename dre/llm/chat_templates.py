"""Render a chat with its model's own template, and continue a reply after it."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from dre.errors import install_line
from dre.llm.calls import CallFailed, ModelUnusable, Request, system_as_user
from dre.llm.strings import ModelString
from dre.text.reasoning import open_tag

_LOADING = threading.Lock()  # transformers' lazy imports are not safe across threads


@dataclass(frozen=True)
class RawPrompt:
    text: str
    written: str  # the end of `text` that the model wrote, which counts toward max_tokens
    lead: str  # belongs to the reply, but the template wrote it
    repeats_space: bool  # the prefix's last space was left for the model to write

    def reply(self, generated: str) -> str:
        """The first generated text, as it joins the prefix."""
        return self.lead + (generated.removeprefix(" ") if self.repeats_space else generated)


def render_chat(tokenizer: Any, request: Request, string: ModelString) -> str:
    if not tokenizer.chat_template:
        raise ModelUnusable(
            f"{string.name}: it has no chat template; use an instruction-tuned model"
        )

    def render(messages: list[dict[str, Any]]) -> str:
        options = {"tokenize": False, "add_generation_prompt": True}
        return str(
            tokenizer.apply_chat_template(messages, **options, **string.template_arguments())
        )

    try:
        with suppress(TemplateError):
            return render(request.chat())
        return render(system_as_user(request.chat()))
    except TemplateError as error:
        raise CallFailed(f"the chat template refuses these messages ({error})") from None


def raw_prompt(chat: str, prefix: str | None) -> RawPrompt:
    """The prefix is appended as text: given as a message, templates would drop its reasoning."""
    prefix, lead = prefix or "", ""
    # Some templates open the reasoning themselves. Without the tag, cut reasoning looks finished.
    if tag := open_tag(chat):
        opened = tag + chat[len(chat.rstrip()) :]
        prefix, lead = prefix.removeprefix(opened), "" if prefix else opened
    # Tokens begin with their space, so a prompt that ends in one is unlike any training text.
    written = prefix.removesuffix(" ")
    return RawPrompt(chat + written, written, lead, prefix.endswith(" "))


def count_tokens(tokenizer: Any, text: str) -> int:
    return len(tokenizer.encode(text, add_special_tokens=False, verbose=False))


@lru_cache(maxsize=4)
def load_tokenizer(name: str) -> Any:
    try:
        with _LOADING:
            from transformers import AutoTokenizer

            return AutoTokenizer.from_pretrained(name)
    except ImportError:
        raise ModelUnusable(
            f"continuing text needs the model's tokenizer. Run: {install_line('resample')}; "
            "or resample whole responses (--whole)"
        ) from None
    except (OSError, ValueError):
        raise ModelUnusable(
            f"{name}: cannot load this tokenizer. Name the model's Hub name or folder with "
            "the option tokenizer, or resample whole responses"
        ) from None
