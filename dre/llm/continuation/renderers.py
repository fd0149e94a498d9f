"""Three ways to get the text that a server makes of a chat: from vLLM, llama.cpp or a tokenizer."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from dre.llm.calls import CallFailed, CannotContinue, Request
from dre.llm.chat_templates import count_tokens, render_chat
from dre.llm.strings import ModelString
from dre.llm.transport import Body, Transport, json_of
from dre.text.reasoning import SPECIAL_TOKENS


class Server(NamedTuple):
    """A model on a server, as one caller reaches it."""

    string: ModelString
    http: Transport

    async def post(self, path: str, *, retry: bool = True, **fields: object) -> Body:
        body = {"model": self.string.name, **fields}
        reply = json_of(await self.http.post(path, body, retry=retry))
        return reply if isinstance(reply, dict) else {}

    async def ask(self, route: str, wanted: str, **fields: object) -> Any:
        """One field of the reply of a route that lies beside `/v1`."""
        return (await self.post(self.beside(route), retry=True, **fields))[wanted]

    def beside(self, route: str) -> str:
        return self.http.endpoint.url.removesuffix("/v1") + route

    def chat_fields(self, request: Request) -> Body:
        return {"messages": request.chat(), **self.string.reasoning_fields()}


class Renderer(Protocol):
    @property
    def context(self) -> int | None:
        """The model's context length, if it is known."""

    @property
    def needs_limit(self) -> bool:
        """Without `max_tokens`, most servers end a raw completion after 16 tokens."""

    @property
    def fields(self) -> Body:
        """What a raw completion needs, to read and write special tokens as the chat does."""

    async def render(self, server: Server, request: Request) -> str: ...

    async def count(self, server: Server, text: str) -> int: ...

    def count_piece(self, text: str) -> int:
        """The tokens in one streamed chunk, since a stream that is cancelled reports no usage."""


# The template has already written any opening token, and reasoning may be marked by special ones.
_VLLM_FIELDS = {
    "add_special_tokens": False,
    "skip_special_tokens": False,
    "spaces_between_special_tokens": False,
}


@dataclass(frozen=True)
class VllmRenderer:
    """`/tokenize` applies the server's own template, with its default arguments."""

    context: int | None = None

    needs_limit = True

    @property
    def fields(self) -> Body:
        return _VLLM_FIELDS

    async def render(self, server: Server, request: Request) -> str:
        tokens = await server.ask("/tokenize", "tokens", **server.chat_fields(request))
        return str(await server.ask("/detokenize", "prompt", tokens=tokens))

    async def count(self, server: Server, text: str) -> int:
        return int(await server.ask("/tokenize", "count", prompt=text, add_special_tokens=False))

    def count_piece(self, text: str) -> int:
        return 1


class LlamaCppRenderer:
    """`/apply-template` leaves out the opening token, which a raw completion then adds."""

    context, needs_limit = None, False

    @property
    def fields(self) -> Body:
        return {"preserved_tokens": list(SPECIAL_TOKENS)}

    async def render(self, server: Server, request: Request) -> str:
        return str(await server.ask("/apply-template", "prompt", **server.chat_fields(request)))

    async def count(self, server: Server, text: str) -> int:
        return len(await server.ask("/tokenize", "tokens", content=text))

    def count_piece(self, text: str) -> int:
        return 1


@dataclass(frozen=True)
class LocalRenderer:
    """The model's tokenizer on this machine, for a server that will not render a chat."""

    tokenizer: Any
    added_by_server: str = ""  # the opening token, if the server adds it whatever we ask

    context, needs_limit = None, True

    @property
    def fields(self) -> Body:
        return _VLLM_FIELDS

    async def render(self, server: Server, request: Request) -> str:
        try:
            chat = render_chat(self.tokenizer, request, server.string)
        except CallFailed as failure:
            raise CannotContinue(f"{server.string.name}: {failure}") from None
        return chat.removeprefix(self.added_by_server)

    async def count(self, server: Server, text: str) -> int:
        return self.count_piece(text)

    def count_piece(self, text: str) -> int:
        return count_tokens(self.tokenizer, text)
