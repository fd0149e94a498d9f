"""Give the upstream's model a pack of lessons. The client sees none of it."""

from critic.server.apis import CHAT, Api
from critic.server.apis.protocol import field_of
from critic.server.upstream import Caller, Reply, Upstream
from critic.server.usage import total_usage
from critic.server.wire import Body, ErrorReply
from dre.llm.briefing import MAX_ROUNDS, Briefing, result_of
from dre.llm.calls import ToolSupport
from dre.llm.http_errors import says_no_tools
from dre.llm.openai_replies import calls_in, replayed


class Lessons:
    def __init__(self, pack: Briefing, upstream: Upstream) -> None:
        self._pack, self._upstream, self._tools = pack, upstream, ToolSupport()

    def in_prompt(self, api: Api, request: Body, question: str) -> Body:
        """For a request that leaves no turn in which to answer a tool call."""
        return api.with_instructions(request, self._pack.instructions(question, has_tools=False))

    async def fetch(self, api: Api, request: Body, question: str, caller: Caller) -> Reply:
        """Let a chat look lessons up with tools, unless it has tools of its own."""
        can_call = api is CHAT and not request.get("tools") and request.get("n") in (None, 1)
        asked = api.with_instructions(request, self._pack.instructions(question, has_tools=True))
        asked["tools"] = [tool.for_openai() for tool in self._pack.tools]
        replies = []
        for _ in range(MAX_ROUNDS if can_call and self._tools.is_on else 0):
            try:
                replies.append(reply := await self._upstream.fetch(api.path, asked, caller))
            except ErrorReply as error:
                if not says_no_tools(error.status, str(error.content)):
                    raise
                self._tools.note_refusal(str(error.content))
                break
            self._tools.has_worked = True
            message = field_of((reply.body.get("choices") or [None])[0], "message") or {}
            if not (calls := calls_in(message)):
                return _with_total(replies)
            results = [result_of(call, self._pack).for_openai() for call in calls]
            asked["messages"] = [*asked["messages"], replayed(message), *results]
        told = self.in_prompt(api, request, question)
        return _with_total([*replies, await self._upstream.fetch(api.path, told, caller)])


def _with_total(replies: list[Reply]) -> Reply:
    if usage := total_usage(reply.body.get("usage") for reply in replies):
        replies[-1].body["usage"] = usage
    return replies[-1]
