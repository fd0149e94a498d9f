"""Render a chat with its model's own template."""

from typing import Any

from dre.llm.calls import ModelUnusable, Request
from dre.llm.strings import ModelString


def render_chat(tokenizer: Any, request: Request, string: ModelString) -> str:
    if not tokenizer.chat_template:
        raise ModelUnusable(
            f"{string.name}: it has no chat template; use an instruction-tuned model"
        )
    thinking = string.options.thinking
    options = {} if thinking is None else {"enable_thinking": thinking}
    return str(
        tokenizer.apply_chat_template(
            request.chat(), tokenize=False, add_generation_prompt=True, **options
        )
    )


def reopened(prompt: str, text: str) -> str:
    """Some templates open `<think>` themselves. Without the tag, cut reasoning looks finished."""
    return f"<think>\n{text}" if prompt.rstrip().endswith("<think>") else text
