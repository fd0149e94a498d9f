"""Answer one request that has a table: check, vote or resample, then act on the verdict."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from critic.resampling.resampler import Publish, Resampler, response_of
from critic.resampling.segments import Trace
from critic.resampling.whole import UnusableSample
from critic.server.actions import action_for, explanation, status_headers, warning
from critic.server.apis import CHAT, Choice
from critic.server.apis.chat import chunk, new_head
from critic.server.apis.protocol import Warnings
from critic.server.continuing import Continuation, ProxyGenerator
from critic.server.judging import judge_choice, mark_unchecked
from critic.server.metrics import Metrics
from critic.server.request_options import RequestOptions
from critic.server.samples import Samples, well_formed
from critic.server.settings import ServerSettings
from critic.server.structured import parsed
from critic.server.upstream import Reply
from critic.server.usage import total_usage
from critic.server.verdict_log import VerdictLog
from critic.server.voting import vote
from critic.server.wire import Body, ErrorReply, Event
from dre.answers import grade
from dre.concurrency import cancel, gather, off_loop
from dre.errors import InputError
from dre.importing.messages import hosted_results
from dre.llm.calls import CannotContinue
from dre.pipeline.annotate import Annotate
from dre.records import Record, Response

_HIDDEN_WHEN_BLOCKED = ("text", "answer", "answers", "attempts", "other_choices")


@dataclass
class Outcome:
    """The reply to give, with its choices judged."""

    reply: Reply
    choices: list[Choice]
    details: Body = field(default_factory=dict)  # for the report


@dataclass
class Exchange:
    samples: Samples
    record: Record
    options: RequestOptions
    annotate: Annotate
    settings: ServerSettings
    continuation: Continuation
    metrics: Metrics
    log: VerdictLog

    def __post_init__(self) -> None:
        self._api, self._request = self.samples.api, self.samples.request
        self._case = self.annotate.case(self.record)
        self._head = new_head(str(self._request.get("model")))  # of a reply that we write
        wanted = self.options.mode or self.settings.mode
        self._mode = (
            wanted if wanted != "check" and self._api.can_sample(self._request) else "check"
        )
        self.headers = self.samples.headers  # filled in as they become known
        self.headers["x-dre-status"] = "pending"

    async def answer(self) -> Body:
        outcome = await self._outcome()
        fields, warnings = await self._act(outcome)
        with well_formed():
            self._api.warn(outcome.reply.body, warnings)
        return outcome.reply.body | fields

    async def events(self) -> AsyncGenerator[Event, None]:
        # What may be blocked cannot be shown before its verdict.
        is_live = "block" not in (self.settings.on_dre, self.settings.on_unknown)
        if is_live and self._mode == "check":
            events = self._relayed()
        else:
            events = self._chosen(publishes=is_live)
        async with aclosing(events):
            async for event in events:
                yield event

    async def _relayed(self) -> AsyncGenerator[Event, None]:
        """Relay events at once, but hold back those that end the reply, to carry the verdict."""
        seen: list[Event] = []
        held: list[Event] = []
        async with aclosing(self.samples.stream()) as events:
            async for event in events:
                seen.append(event)
                with well_formed():
                    is_closing = self._api.is_closing(event)
                if is_closing or (held and event.name == "ping"):
                    held.append(event)
                    continue
                while held and not self._api.interleaves:
                    yield held.pop(0)
                yield event
        for event in await self._amended(held, await self._checked(self.samples.assembled(seen))):
            yield event

    async def _chosen(self, *, publishes: bool) -> AsyncGenerator[Event, None]:
        """Give each resampled segment once it is accepted, and any other reply when it is whole."""
        accepted: asyncio.Queue[str | None] = asyncio.Queue()
        work = asyncio.create_task(self._outcome(accepted.put if publishes else None))
        work.add_done_callback(lambda _: accepted.put_nowait(None))
        shown = ""
        try:
            while (text := await accepted.get()) is not None:
                delta = await self.continuation.delta(text, shown, self.samples)
                yield Event(chunk(self._head, delta if shown else {"role": "assistant"} | delta))
                shown += text
            outcome = await work
        finally:
            await cancel([work])
        with well_formed():
            rest = CHAT.closing_events if shown else CHAT.events_of
            events = outcome.reply.events or rest(outcome.reply.body, self._request)
        for event in await self._amended(events, outcome):
            yield event

    async def _amended(self, events: list[Event], outcome: Outcome) -> list[Event]:
        fields, warnings = await self._act(outcome)
        with well_formed():
            return self._api.amend(events, fields, warnings)

    async def _outcome(self, publish: Publish | None = None) -> Outcome:
        if self._mode == "vote":
            return await self._voted()
        if self._mode == "resample":
            return await self._resampled(publish)
        return await self._checked(await self.samples.get(is_only=True))

    async def _checked(self, reply: Reply) -> Outcome:
        choices = self.samples.choices(reply)
        if await self._add_hosted_results(reply):
            await gather(judge_choice(choice, self.annotate, self._case) for choice in choices)
        else:
            for choice in choices:
                choice.response.status = "unknown"
        await self._grade([choice.response for choice in choices])
        return Outcome(reply, choices)

    async def _add_hosted_results(self, reply: Reply) -> bool:
        """Add what the upstream's own tools returned to the sources. False if it cannot be read."""
        if not (results := hosted_results(reply.body)):
            return True
        messages, record = [*self._api.conversation(self._request), *results], None
        with suppress(InputError, ValidationError):
            record = await asyncio.to_thread(self.options.record, messages)
        if record:
            self.record, self._case = record, self.annotate.case(record)
        return record is not None

    async def _voted(self) -> Outcome:
        record, count = self.record.model_copy(), self.options.n or self.settings.samples
        winner = await vote(self.samples, record, self.annotate, count, self.options.answer_field)
        outcome = await self._checked(self.samples.replies[winner])
        response = outcome.choices[0].response
        if record.vote is None:  # one sample was enough
            outcome.details["answers"] = [response.answer]
        else:
            outcome.details["answers"] = [each.answer for each in record.responses]
            response.answer = record.responses[winner].answer
        return outcome

    async def _resampled(self, publish: Publish | None) -> Outcome:
        resampler = Resampler(self.settings.bounds, self.settings.with_hints)
        generator = ProxyGenerator(self.samples, self.continuation)
        judge, rule = self.annotate.judge, self.annotate.rule
        try:
            trace = await resampler.run(generator, judge, self._case, rule, publish)
        except UnusableSample:  # the first reply called a tool, or was no answer
            return await self._checked(self.samples.replies[0])
        except CannotContinue as failure:  # after some of the text was shown
            raise ErrorReply.upstream_failed(str(failure)) from None
        response = response_of(trace)
        if trace.is_whole:
            reply = self.samples.replies[trace.kept_call]
        else:
            reply = await self._raw_reply(trace, response)
        outcome = Outcome(reply, [Choice(response)])
        mark_unchecked(outcome.choices[0])
        await self._grade([response])
        return outcome

    async def _raw_reply(self, trace: Trace, response: Response) -> Reply:
        message = {"role": "assistant"} | await self.continuation.delta(
            trace.text, "", self.samples
        )
        finish = "length" if response.cut_off else "stop"
        counts = {"prompt_tokens": trace.prompt_tokens, "completion_tokens": trace.tokens}
        body = {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": counts | {"total_tokens": sum(counts.values())},
        }
        return Reply(self._head | body)

    async def _grade(self, responses: list[Response]) -> None:
        self.record.responses = responses
        await off_loop(self.record.work, lambda: grade(self.record))
        for response in responses:
            if response.failure:  # a fragment has no answer
                response.answer = None

    async def _act(self, outcome: Outcome) -> tuple[Body, Warnings]:
        """The fields and the text to add to the reply. A blocked one is raised as an error."""
        choices, settings = outcome.choices, self.settings
        actions = [action_for(choice, settings) for choice in choices]
        # Rate limits are the latest reply's. The request id names the reply that is given.
        self.headers |= {k: v for k, v in outcome.reply.headers.items() if "request-id" in k}
        self.headers |= status_headers([choice.response for choice in choices])
        first, *others = map(self._report, choices, actions)
        report = first | outcome.details | ({"other_choices": others} if others else {})
        for choice, action in zip(choices, actions, strict=True):
            self.metrics.replies.labels(self._mode, choice.response.status, action).inc()
        await self._log(outcome)

        if "block" in actions:
            response = choices[actions.index("block")].response
            shown = {k: v for k, v in report.items() if k not in _HIDDEN_WHEN_BLOCKED}
            message = f"Blocked: {explanation(response, settings)}"
            raise ErrorReply.of(422, message, "dre_blocked", dre=shown)
        is_structured = self._api.is_structured(self._request)
        warnings = {
            at: warning(choice.response, settings)
            for at, choice in enumerate(choices)
            if actions[at] == "warn" and not is_structured and parsed(choice.content) is None
        }
        replies = self.samples.replies.values()
        usage = total_usage(each.body.get("usage") for each in replies) if len(replies) > 1 else {}
        return {"dre": report} | ({"usage": usage} if usage else {}), warnings

    def _report(self, choice: Choice, action: str) -> Body:
        """Offsets count into `text`, which has the reasoning too."""
        response, tables = choice.response, self.record.tables
        return {
            "judge": self.annotate.judge.name,
            **response.to_dict(),
            "findings": [finding.to_dict() for finding in response.findings],
            "tables": [{"title": table.title, "header": table.header} for table in tables],
            "table_header": tables[-1].header,
            "mode": self._mode,
            "action": action,
            **({"tool_call": True} if choice.calls_tool else {}),
        }

    async def _log(self, outcome: Outcome) -> None:
        record, model = self.record, self._request.get("model")
        record.responses = [each.response for each in outcome.choices if not each.calls_tool]
        record.id = str(outcome.reply.body.get("id") or uuid.uuid4().hex)
        record.model = model if isinstance(model, str) else None
        if self._mode != "check":
            record.method = self._mode
        self.annotate.sign(record)
        if record.responses:
            await self.log.add(record)
