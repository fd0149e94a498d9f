"""What goes to a model, what comes back, and the ways that a call can fail."""

import base64
import hashlib
import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field

from dre.errors import InputError

_CHARACTERS_PER_TOKEN = 3  # tables are mostly digits and punctuation, which tokenise densely


class CallFailed(Exception):
    """One call gave no usable reply. Its response is marked, and the run goes on."""


class PromptTooLong(CallFailed):
    OPENING = "the table and text are too long"

    def __init__(self, model: str, detail: str) -> None:
        super().__init__(f"{self.OPENING} for {model}, and were not cut ({detail})")


class NoTools(CallFailed):
    """The server refused a request because of its tools. The message is the server's."""


class NoImages(CallFailed):
    """The model cannot be shown an image."""

    def __init__(self, model: str, detail: str) -> None:
        super().__init__(f"{model} takes no images ({detail})")


class ModelUnusable(InputError):
    """A wrong key, name or URL: every call would fail, so the run stops."""


class CannotContinue(ModelUnusable):
    """Raw text cannot be continued as the model's own chat would go on. Chat still works."""


class Sampling(BaseModel):
    """None leaves a parameter to its default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    top_k: int | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    seed: int | None = None

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def over(self, defaults: "Sampling") -> Self:
        return self.model_copy(update=defaults.given() | self.given())


MAX_TOKENS = 8192  # where a reply needs a bound and the user set none
# Qwen3's model card: greedy decoding makes reasoning models loop for ever.
OPEN_MODEL_DEFAULTS = Sampling(temperature=0.6, top_p=0.95, top_k=20, seed=0)


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema

    def for_openai(self) -> dict[str, Any]:
        return {"type": "function", "function": self._asdict()}


@dataclass
class ToolSupport:
    """Whether to offer a server tools. One bad call must not change the rest of a run."""

    is_on: bool = True
    has_worked: bool = False

    def note_refusal(self, message: str) -> None:
        self.is_on = self.has_worked or "tool_use_failed" in message


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    shared: int = 0  # leading characters that other calls repeat, which are worth caching
    original: str = ""  # an earlier reply, as JSON in the provider's own form
    call_id: str = ""  # of the call that this message answers
    images: tuple[bytes, ...] = ()  # PNG files, shown after the text of a user's message

    @property
    def encoded_images(self) -> list[str]:
        return [base64.b64encode(image).decode() for image in self.images]

    def for_openai(self) -> dict[str, Any]:
        if self.original:
            return {"role": self.role, **json.loads(self.original)}
        if self.images:
            urls = ({"url": f"data:image/png;base64,{each}"} for each in self.encoded_images)
            parts = ({"type": "image_url", "image_url": url} for url in urls)
            return {"role": self.role, "content": [{"type": "text", "text": self.content}, *parts]}
        answered = {"tool_call_id": self.call_id} if self.call_id else {}
        return {"role": self.role, "content": self.content, **answered}


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    sampling: Sampling = field(default_factory=Sampling)
    schema: dict[str, Any] | None = None  # asked of servers that have structured output
    top_logprobs: int = 0  # how many candidates for the first token to return
    scored_after: str = ""  # then they are for the first token after this text
    prefix: str | None = None  # the start of the reply, to be continued; max_tokens includes it
    sample: int = 0
    attempt: int = 0
    tools: tuple[Tool, ...] = ()
    # Ours, where `sampling` is the user's: a model that refuses them is asked without them.
    defaults: Sampling = field(default_factory=Sampling)

    @property
    def estimated_tokens(self) -> int:
        return sum(len(message.content) for message in self.messages) // _CHARACTERS_PER_TOKEN + 1

    @property
    def has_images(self) -> bool:
        return any(message.images for message in self.messages)

    def chat(self) -> list[dict[str, Any]]:
        return [message.for_openai() for message in self.messages]

    def parameters(self, defaults: Sampling | None = None) -> dict[str, Any]:
        """The sampling parameters, with a seed of its own for each sample and attempt."""
        parameters = self.sampling.over(self.defaults).over(defaults or Sampling()).given()
        if "seed" in parameters:
            sample = f"{parameters['seed']} {self.sample} {self.attempt}".encode()
            parameters["seed"] = int.from_bytes(hashlib.sha256(sample).digest()[:4]) >> 1
        return parameters


@dataclass(frozen=True)
class Completion:
    text: str  # with any reasoning, between think tags; at the token limit it may be empty
    finish: Literal["stop", "length"] = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    first_token: dict[str, float] = field(default_factory=dict)  # log-probabilities
    calls: tuple[ToolCall, ...] = ()
    # Kept with calls, since providers want it back whole, with its reasoning and signatures.
    original: str = ""


class ChatModel(Protocol):
    async def chat(self, request: Request) -> Completion: ...

    async def close(self) -> None: ...


@runtime_checkable
class TextModel(Protocol):
    """Continues raw text, which hosted APIs cannot."""

    def stream(self, request: Request) -> AsyncGenerator[Completion, None]:
        """What follows `request.prefix`, in pieces. The last piece says why it ended."""


def refuse_empty(completion: Completion) -> Completion:
    """An empty reply is a failed call, unless the model spent all its tokens on it."""
    has_content = completion.text.strip() or completion.first_token or completion.calls
    if not has_content and completion.finish != "length":
        raise CallFailed("the reply was empty")
    return completion


def system_as_user(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For a chat template with no system role, such as Gemma 2's."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    if isinstance(first["content"], list):
        opening = {"type": "text", "text": system["content"]}
        return [first | {"content": [opening, *first["content"]]}, *rest]
    return [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]


def joined(pieces: list[Completion]) -> Completion:
    return Completion(
        "".join(piece.text for piece in pieces),
        pieces[-1].finish if pieces else "stop",
        sum(piece.prompt_tokens for piece in pieces),
        sum(piece.completion_tokens for piece in pieces),
    )
