"""Parse `provider:name@url?key=value`."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dre.errors import InputError, describe_invalid
from dre.llm.calls import Sampling

PROVIDERS = ("openai", "anthropic", "hf", "vllm")
FORMS = "openai:MODEL@URL, openai:MODEL, anthropic:MODEL, hf:NAME_OR_PATH or vllm:NAME_OR_PATH"
SERVER_KEY = "DRE_API_KEY"


class ModelOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    context: int | None = Field(default=None, ge=1)
    tokenizer: str | None = None
    thinking: bool | None = None
    reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]+$")
    tools: bool = True
    batch_size: int = Field(default=8, ge=1)
    tensor_parallel_size: int = Field(default=1, ge=1)


@dataclass(frozen=True)
class ModelString:
    provider: str
    name: str
    url: str | None
    options: ModelOptions
    sampling: Sampling

    @property
    def is_hosted(self) -> bool:
        is_openai = self.url is None or self.url.startswith("https://api.openai.com/")
        return self.provider == "anthropic" or (self.provider == "openai" and is_openai)

    def template_arguments(self) -> dict[str, Any]:
        given = {
            "enable_thinking": self.options.thinking,
            "reasoning_effort": self.options.reasoning_effort,
        }
        return {name: value for name, value in given.items() if value is not None}

    def reasoning_fields(self) -> dict[str, Any]:
        """The same, as the fields of a chat request."""
        fields = self.template_arguments()
        if "enable_thinking" in fields:
            fields["chat_template_kwargs"] = {"enable_thinking": fields.pop("enable_thinking")}
        return fields


def parse_model_string(string: str) -> ModelString:
    main, _, query = string.strip().partition("?")
    provider, _, rest = main.partition(":")
    if re.search(r"://[^/]*@", rest):
        # The string is written into records, so it must hold no secret, even in an error.
        raise InputError(f"a model's URL must not hold a password; put the key in {SERVER_KEY}")
    if provider not in PROVIDERS or not rest:
        raise InputError(f"{main!r} is not a model; write {FORMS}")
    name, url = rest, None
    if provider in ("openai", "anthropic") and (
        at := re.search(r"@(?=\w+://|[\w.-]+[:/]|localhost|\d+\.\d+\.)", rest)
    ):
        name, url = rest[: at.start()], _checked_url(rest[at.end() :], provider)
    values = dict(parse_qsl(query, keep_blank_values=True))
    if provider == "anthropic" and "thinking" in values:
        raise InputError(f"{main}: the option 'thinking' is for open models; use reasoning_effort")
    sampling = {key: values.pop(key) for key in list(values) if key in Sampling.model_fields}
    try:
        options = ModelOptions.model_validate(values)
        return ModelString(provider, name, url, options, Sampling.model_validate(sampling))
    except ValidationError as error:
        raise InputError(
            f"{main}: {describe_invalid(error).replace('field', 'option', 1)}"
        ) from None


def is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _checked_url(url: str, provider: str) -> str:
    if not is_url(url):
        raise InputError(f"{url!r} is not a URL like http://localhost:8000/v1")
    url = url.rstrip("/").removesuffix("/chat/completions")
    if provider == "anthropic":
        return url.removesuffix("/messages").removesuffix("/v1")  # its SDK adds these
    return url if urlsplit(url).path else f"{url}/v1"
