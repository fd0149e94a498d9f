"""An upstream whose model is briefed, for one request. The client sees none of it."""

from dataclasses import dataclass

import httpx2

from critic.server.upstream import Body, Upstream, UpstreamError
from dre.llm.briefing import MOST_ROUNDS, Briefing, result_of
from dre.llm.http_errors import says_no_tools
from dre.llm.openai_replies import calls_in, message_text, replayed


@dataclass
class BriefedUpstream:
    upstream: Upstream
    briefing: Briefing
    question: str

    def briefed(self, body: Body, *, has_tools: bool) -> Body:
        """Many chat templates take only one system message, so the client's is extended."""
        text = self.briefing.instructions(self.question, has_tools=has_tools)
        first, *rest = body["messages"]
        if first["role"] in ("system", "developer"):
            messages = [
                first | {"content": f"{message_text(first.get('content'))}\n\n{text}"},
                *rest,
            ]
        else:
            messages = [{"role": "system", "content": text}, first, *rest]
        tools = {"tools": [tool.for_openai() for tool in self.briefing.tools]} if has_tools else {}
        return body | {"messages": messages} | tools

    async def open(self, path: str, body: Body, key: str) -> httpx2.Response:
        """A stream is relayed at once, so there is no turn in which to answer a tool call."""
        return await self.upstream.open(path, self.briefed(body, has_tools=False), key)

    async def fetch(self, path: str, body: Body, key: str) -> Body:
        is_free = not body.get("tools") and (body.get("n") or 1) == 1
        asked = self.briefed(body, has_tools=True)
        spent = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        for _ in range(MOST_ROUNDS if is_free and self.upstream.tools.is_on else 0):
            try:
                reply = await self.upstream.fetch(path, asked, key)
            except UpstreamError as error:
                if not says_no_tools(error.status, str(error.content)):
                    raise
                self.upstream.tools.note_refusal(str(error.content))
                break
            self.upstream.tools.has_worked = True
            used = reply.get("usage") or {}
            spent = {name: count + (used.get(name) or 0) for name, count in spent.items()}
            message = (reply.get("choices") or [{}])[0].get("message") or {}
            if not (calls := calls_in(message)):
                return reply | {"usage": used | spent}
            results = [result_of(call, self.briefing).for_openai() for call in calls]
            asked["messages"] = [*asked["messages"], replayed(message), *results]
        return await self.upstream.fetch(path, self.briefed(body, has_tools=False), key)
