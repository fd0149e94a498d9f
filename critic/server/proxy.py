"""The routes that go upstream: find the tables, and choose how to answer."""

import json
from dataclasses import replace

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response

from critic.model.memo import Memo
from critic.server.apis import Api
from critic.server.apis.chat import without_our_fields
from critic.server.continuing import Continuation
from critic.server.exchange import Exchange
from critic.server.judging import Judging
from critic.server.lessons import Lessons
from critic.server.passthrough import relay
from critic.server.reading import json_reply, read_json
from critic.server.request_options import RequestOptions
from critic.server.samples import Samples
from critic.server.settings import ServerSettings
from critic.server.streaming import EventStream
from critic.server.upstream import Caller, Upstream
from critic.server.verdict_log import VerdictLog
from critic.server.wire import Body, ErrorReply
from dre.errors import InputError
from dre.llm.briefing import load_briefing
from dre.records import Record


class Proxy:
    def __init__(
        self, url: str, settings: ServerSettings, judging: Judging, log: VerdictLog
    ) -> None:
        self._settings, self._judging, self._log = settings, judging, log
        self.upstream = Upstream(url, settings)
        self._continuation = Continuation(self.upstream, settings)
        pack = load_briefing(settings.lessons)
        self._lessons = Lessons(pack, self.upstream) if pack else None

    async def close(self) -> None:
        await self.upstream.close()
        await self._continuation.close()

    async def pass_through(self, request: Request) -> Response:
        path, kind = request.url.path, request.headers.get("content-type", "application/json")
        caller, content = self._caller(request), await request.body()
        reply = await self.upstream.open(request.method, path, caller, content, kind)
        return await relay(reply, {"x-dre-status": "unchecked"})

    async def answer(self, api: Api, request: Request) -> Response:
        settings, caller = self._settings, self._caller(request)
        given, (options, record, status) = await read_json(request, lambda b: self._read(api, b))
        body = without_our_fields({key: value for key, value in given.items() if key != "dre"})
        if record is None:
            content = await request.body() if body == given else json.dumps(body).encode()
            reply = await self.upstream.open("POST", api.path, caller, content)
            return await relay(reply, {"x-dre-status": status}, api.error_event)

        annotate = self._judging.for_request()
        exchange = Exchange(
            Samples(api, body, caller, self.upstream, self._lessons, record.question or ""),
            record,
            options,
            replace(annotate, judge=Memo(annotate.judge)),
            settings,
            self._continuation,
            self._judging.metrics,
            self._log,
        )
        if body.get("stream"):
            events = exchange.events()
            return EventStream(events, exchange.headers, api.error_event, settings.keep_alive)
        try:
            return json_reply(await exchange.answer(), exchange.headers)
        except ErrorReply as error:
            return error.response(exchange.headers)

    def _read(self, api: Api, body: Body) -> tuple[RequestOptions, Record | None, str]:
        """The options and the record; or, with no record, the status of the unchecked reply."""
        options = RequestOptions.read(body.get("dre"), self._settings)
        try:
            return options, options.record(api.conversation(body)), "unchecked"
        except (InputError, ValidationError) as error:
            if options.has_tables:
                raise
            # A table that we cannot take, such as one past the limit, is no fault of the request.
            if self._settings.on_unknown == "block":
                refusal = ErrorReply.of(422, f"Blocked: {error}", "dre_blocked")
                refusal.headers["x-dre-status"] = "unknown"
                raise refusal from None
            return options, None, "unknown"

    def _caller(self, request: Request) -> Caller:
        return self.upstream.caller(request.headers, request.url.query, request.url.path)
