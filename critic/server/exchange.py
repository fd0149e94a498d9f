"""One chat request with a table in it, and the proxy's ways to answer it."""

from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

import httpx2

from critic.resampling.drafting import attempts_of, next_request, response_of
from critic.resampling.segments import Trace
from critic.resampling.whole import resample_whole
from critic.server.briefed_upstream import BriefedUpstream
from critic.server.replies import usage
from critic.server.settings import ServerSettings
from critic.server.upstream import Body, Upstream, UpstreamError, chunks_of
from critic.voting.stage import VoteStage, ballots_of
from dre.answers import grade
from dre.judges import Case
from dre.llm import CallFailed, Completion, Message, Request, Sampling
from dre.llm.calls import with_reasoning
from dre.llm.openai_replies import message_text, read_chat_completion
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import to_response
from dre.records import Record, Response

CHAT = "/chat/completions"
_LASTING_ERRORS = (400, 401, 403, 404, 422)


@dataclass
class Exchange:
    body: Body
    record: Record
    key: str
    upstream: Upstream | BriefedUpstream
    annotate: Annotate
    settings: ServerSettings
    _replies: dict[int, Body] = field(default_factory=dict)

    def request(self) -> Request:
        """The client's messages and sampling, as our own type."""
        messages = (
            Message(m["role"], message_text(m.get("content"))) for m in self.body["messages"]
        )
        values = {key: self.body.get(key) for key in Sampling.model_fields}
        values["max_tokens"] = self.body.get("max_completion_tokens") or values["max_tokens"]
        if values["top_k"] == -1:  # vLLM's older way to turn it off
            values["top_k"] = 0
        return Request(tuple(messages), Sampling.model_validate(values))

    def report(self, response: Response, **more: object) -> Body:
        """The reply's extra field. Offsets count into `text`, which has the reasoning too."""
        fields = response.to_dict() | {"findings": [f.to_dict() for f in response.findings]}
        fields["table_header"] = self.record.table.header  # a prompt may hold several tables
        return {"judge": self.annotate.judge.name, **fields, **more}

    async def check(self) -> Body:
        reply = await self.upstream.fetch(CHAT, self.body, self.key)
        responses = [_response(reply, at) for at in range(len(reply.get("choices") or []))]
        return reply | {"dre": await self._checked(responses)}

    async def check_stream(self, reply: httpx2.Response) -> AsyncIterator[Body]:
        """Relay chunks at once, but hold back those that end the reply, to carry the findings."""
        said: dict[int, dict[str, str]] = defaultdict(lambda: defaultdict(str))
        held: list[Body] = []
        async for chunk in chunks_of(reply):
            choices = chunk.get("choices") or []
            for choice in choices:
                parts, delta = said[choice.get("index", 0)], choice.get("delta") or {}
                parts["content"] += message_text(delta.get("content"))
                parts["reasoning"] += delta.get("reasoning") or delta.get("reasoning_content") or ""
                parts["finish"] += choice.get("finish_reason") or ""
            if any(choice.get("finish_reason") for choice in choices) or (held and not choices):
                held.append(chunk)
            else:
                yield chunk
        if not held:
            raise UpstreamError.failed("the stream broke off")
        responses = [
            Response(
                text=with_reasoning(p["reasoning"], p["content"]), cut_off=p["finish"] == "length"
            )
            for _, p in sorted(said.items())
        ]
        held[0]["dre"] = await self._checked(responses)
        for chunk in held:
            yield chunk

    async def vote(self) -> Body:
        request = self.request()

        async def draw(sample: int) -> Response:
            try:
                return _response(await self._draw(sample, replace(request, sample=sample)), 0)
            except UpstreamError as error:
                failures.append(error)
                if error.status in _LASTING_ERRORS and not self._replies:
                    raise
                return Response(text="", failure=f"HTTP {error.status}")

        failures: list[UpstreamError] = []
        record = self.record
        samples = 1 if request.sampling.temperature == 0 else self.settings.samples
        winner = await VoteStage(self.annotate).sample_and_vote(record, draw, samples)
        if not self._replies:
            raise failures[0]
        if winner is None:  # no sample has an answer, so the least faulty one stands
            await self.annotate(record)
            ballots = ballots_of(record)
            winner = min(sorted(self._replies), key=lambda sample: ballots[sample].rank)
        response = record.responses[winner]
        if response.status is None:  # the vote did not need its verdicts, but the client does
            await self.annotate.label(Case.of(record), response)
        answers = [each.answer for each in record.responses]
        return self._chosen(winner, self.report(response, mode="vote", answers=answers))

    async def resample_whole(self) -> Body:
        request, trace, texts = self.request(), Trace(), []

        async def draw(trace: Trace) -> Completion:
            asked = next_request(request, trace, with_hints=self.settings.with_hints)
            response = _response(await self._draw(asked.attempt, asked), 0)
            texts.append(response.text)
            used = (response.model_extra or {}).get("tokens", {}).get("completion", 0)
            return Completion(response.text, "length" if response.cut_off else "stop", 0, used)

        judge, rule, case = self.annotate.judge, self.annotate.rule, Case.of(self.record)
        try:
            await resample_whole(draw, judge, case, self.settings.bounds, trace, rule)
        except UpstreamError:
            if not texts:  # else the best attempt so far is better than an error
                raise
        return self._chosen(texts.index(trace.text), self.report_on(trace))

    def report_on(self, trace: Trace) -> Body:
        self.record.responses = [response_of(trace)]
        grade(self.record)
        return self.report(self.record.responses[0], mode="resample", attempts=attempts_of(trace))

    async def _checked(self, responses: list[Response]) -> Body:
        self.record.responses = responses or [
            Response(text="", failure="the reply held no message")
        ]
        await self.annotate(self.record)
        first, *others = (self.report(each, mode="check") for each in self.record.responses)
        return first | ({"other_choices": others} if others else {})

    async def _draw(self, number: int, request: Request) -> Body:
        """Forward the client's own body, changing only the seed and any hint."""
        body = {
            key: value
            for key, value in self.body.items()
            if key not in ("stream", "stream_options")
        }
        if number and "seed" in (parameters := request.parameters()):
            body["seed"] = parameters["seed"]
        if request.sampling.temperature is not None:
            body["temperature"] = request.sampling.temperature
        *earlier, last = body["messages"]
        content = last.get("content") or ""
        if hint := request.messages[-1].content.removeprefix(message_text(content)):
            part = {"type": "text", "text": hint}
            hinted = [*content, part] if isinstance(content, list) else content + hint
            body["messages"] = [*earlier, last | {"content": hinted}]
        reply = await self.upstream.fetch(CHAT, body, self.key)
        if not reply.get("choices"):
            raise UpstreamError.failed("its reply held no message")
        self._replies[number] = reply
        return reply

    def _chosen(self, number: int, report: Body) -> Body:
        spent = [reply.get("usage") or {} for reply in self._replies.values()]
        counts = (
            sum(each.get(key) or 0 for each in spent)
            for key in ("prompt_tokens", "completion_tokens")
        )
        return self._replies[number] | {"usage": usage(*counts), "dre": report}


def _response(reply: Body, choice: int) -> Response:
    try:
        return to_response(read_chat_completion(reply, choice))
    except CallFailed as failure:
        return Response(text="", failure=str(failure))
