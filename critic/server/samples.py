"""Send one client's request upstream, once or several times."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field

from critic.resampling.resampler import RETRY_TEMPERATURE
from critic.server.apis import CHAT, Api, Choice
from critic.server.lessons import Lessons
from critic.server.upstream import Caller, Reply, Upstream, returned_headers
from critic.server.wire import Body, ErrorReply, Event
from dre.llm import Request, Sampling


@dataclass
class Samples:
    api: Api
    request: Body
    caller: Caller
    upstream: Upstream
    lessons: Lessons | None = None
    question: str = ""
    replies: dict[int, Reply] = field(default_factory=dict)  # by the sample's number
    headers: dict[str, str] = field(default_factory=dict)  # of the latest reply

    @property
    def is_streamed(self) -> bool:
        return bool(self.request.get("stream"))

    @property
    def is_greedy(self) -> bool:
        return (
            0 in map(self.request.get, ("temperature", "top_p")) or self.request.get("top_k") == 1
        )

    def prompt(self, request: Body) -> Body:
        """The request with any lessons in its system prompt."""
        return self.lessons.in_prompt(self.api, request, self.question) if self.lessons else request

    async def stream(
        self, request: Body | None = None, number: int = 0
    ) -> AsyncGenerator[Event, None]:
        caller = self.caller.for_sample(number)
        reply = await self.upstream.post(
            self.api.path, self.prompt(request or self.request), caller
        )
        self.headers |= returned_headers(reply)
        async with aclosing(self.upstream.events(reply, caller)) as events:
            async for event in events:
                yield event

    def assembled(self, events: list[Event]) -> Reply:
        with well_formed():
            if (body := self.api.assemble(events)) is None:
                raise ErrorReply.upstream_failed("the stream broke off")
        return Reply(body, dict(self.headers), events)

    async def get(self, number: int = 0, hint: str = "", *, is_only: bool = False) -> Reply:
        """A finished reply. Sample 0 is the client's own request.

        Args:
            is_only: No other sample will be asked for, so a chat's stream can be kept as it is.
        """
        if number not in self.replies:
            request = self._varied(number, hint)
            if self.is_streamed and (is_only or self.api is not CHAT):
                reply = self.assembled([event async for event in self.stream(request, number)])
            else:
                reply = await self._fetch(request, self.caller.for_sample(number))
            self.replies[number] = reply
            self.headers |= reply.headers
        return self.replies[number]

    def choices(self, reply: Reply) -> list[Choice]:
        with well_formed():
            choices = self.api.choices(reply.body)
        return choices or [Choice.of("", "no choices", calls_tool=False)]

    async def _fetch(self, request: Body, caller: Caller) -> Reply:
        if self.is_streamed:
            request = {k: v for k, v in request.items() if k not in ("stream", "stream_options")}
        if self.lessons:
            return await self.lessons.fetch(self.api, request, self.question, caller)
        return await self.upstream.fetch(self.api.path, request, caller)

    def _varied(self, number: int, hint: str) -> Body:
        """Change only what would make a later sample repeat the first, and add any hint."""
        request = dict(self.request)
        if number and type(seed := request.get("seed")) is int and seed >= 0:
            request |= Request((), Sampling(seed=seed), sample=number).parameters()
        for name, greedy in (("top_p", 0), ("top_k", 1)) if number else ():
            if request.get(name) == greedy:
                del request[name]
        if number and request.get("temperature") == 0:
            request["temperature"] = RETRY_TEMPERATURE
        return self.api.with_hint(request, hint) if hint else request


@contextmanager
def well_formed() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError):
        raise ErrorReply.upstream_failed("its reply does not have this API's shape") from None
