"""Load a base model's tokenizer so that it takes the critic's prompt, and encode examples."""

from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from dre.errors import InputError
from dre.text.reasoning import open_tag

Messages = list[dict[str, str]]

_PROBE = [{"role": "system", "content": "SYSTEM-TEXT"}, {"role": "user", "content": "USER-TEXT"}]
# It is saved with the checkpoints, so verl, vLLM and llama.cpp all render what was trained on.
_SYSTEM_AS_USER = (
    "{%- if messages[0]['role'] == 'system' %}{%- set messages = [{'role': 'user', 'content': "
    "messages[0]['content'] + '\\n\\n' + messages[1]['content']}] + messages[2:] %}{%- endif %}"
)


@lru_cache(maxsize=4)
def load_tokenizer(model: str) -> Any:
    """A template with no system role, such as Gemma 2's, gets that text in the user's turn."""
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(model)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{model}: cannot load its tokenizer ({cause})") from None
    if not tokenizer.chat_template:
        raise InputError(f"{model}: it has no chat template; use an instruction-tuned model")
    if not _rendered_probe(tokenizer):
        tokenizer.chat_template = _SYSTEM_AS_USER + tokenizer.get_chat_template()
    if not (rendered := _rendered_probe(tokenizer)):
        raise InputError(f"{model}: its chat template cannot render a user's message")
    if tag := open_tag(rendered):
        raise InputError(
            f"{model}: its chat template opens {tag}; use a model that replies at once"
        )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def prompt_ids(tokenizer: Any, messages: Messages) -> list[int]:
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))


def reply_ids(tokenizer: Any, reply: str) -> list[int]:
    """Not through the template: Qwen3's would put an empty `<think>` before a finished reply."""
    ids = tokenizer.encode(reply, add_special_tokens=False, verbose=False)
    return [*ids, tokenizer.eos_token_id]


def _rendered_probe(tokenizer: Any) -> str | None:
    """None if the template refuses a system message, or drops it."""
    try:
        text = str(
            tokenizer.apply_chat_template(_PROBE, tokenize=False, add_generation_prompt=True)
        )
    except TemplateError:
        return None
    return text if all(each["content"] in text for each in _PROBE) else None
