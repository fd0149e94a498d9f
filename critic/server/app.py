"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critic.server import guardrail
from critic.server.actions import status_headers
from critic.server.apis import APIS, Api
from critic.server.gate import Gate
from critic.server.judging import Judging
from critic.server.metrics import Metrics
from critic.server.passthrough import is_inference
from critic.server.proxy import Proxy
from critic.server.readiness import Readiness
from critic.server.reading import json_reply, read_json
from critic.server.settings import ServerSettings
from critic.server.verdict_log import VerdictLog
from critic.server.wire import Body, ErrorReply
from critic.voting.stage import VoteStage
from dre.errors import InputError, describe_invalid
from dre.judges.loading import load_judge
from dre.llm import Session
from dre.records import Record

_MAX_RESPONSES = 256


class _Server:
    def __init__(self, settings: ServerSettings) -> None:
        self.metrics, self._session = Metrics(), Session(settings.calls)
        judge = load_judge(settings.judge, self._session)
        self._judging = judging = Judging(judge, self.metrics, settings.judge_timeout)
        self._log = log = VerdictLog(settings.log)
        self._proxy = Proxy(url, settings, judging, log) if (url := settings.upstream) else None
        self._readiness = Readiness(judging, self._proxy.upstream if self._proxy else None)
        self.guardrail = guardrail.Guardrail(settings, judging, log)

    @asynccontextmanager
    async def lifespan(self, _app: Starlette) -> AsyncIterator[None]:
        async with self._session:
            yield
            if self._proxy:
                await self._proxy.close()

    async def health(self, _request: Request) -> Response:
        return json_reply({"status": "ok"})

    async def ready(self, _request: Request) -> Response:
        parts = await self._readiness.parts()
        reply = json_reply({"status": "ok" if all(parts.values()) else "unavailable", **parts})
        reply.status_code = 200 if all(parts.values()) else 503
        return reply

    async def prometheus(self, _request: Request) -> Response:
        return Response(self.metrics.text(), media_type=CONTENT_TYPE_LATEST)

    async def check(self, request: Request) -> Response:
        body, record = await read_json(request, _record)
        await self._judging.for_request(with_gold=True)(record)
        await self._log.add(record)
        fields = record.responses[0].to_dict() if "response" in body else _without_tables(record)
        return json_reply(fields, status_headers(record.responses))

    async def vote(self, request: Request) -> Response:
        body, record = await read_json(request, _record)
        annotate = self._judging.for_request()
        await VoteStage(annotate, rule="lazy" if body.get("lazy") else "filtered")(record)
        if not body.get("lazy"):  # which leaves no verdicts
            await self._log.add(record)
        return json_reply(_without_tables(record))

    async def proxy(self, api: Api, request: Request) -> Response:
        return await self._upstream_side().answer(api, request)

    async def other(self, request: Request) -> Response:
        if not is_inference(request.method, request.scope["path"]):
            raise ErrorReply.of(404, f"there is no route {request.method} {request.scope['path']}")
        return await self._upstream_side().pass_through(request)

    def _upstream_side(self) -> Proxy:
        if self._proxy is None:
            raise ErrorReply.of(404, "this server was started without --upstream")
        return self._proxy


def build_app(settings: ServerSettings) -> Starlette:
    server = _Server(settings)
    routes = [
        Route("/health", server.health),
        Route("/ready", server.ready),
        Route("/metrics", server.prometheus),
        Route("/v1/check", server.check, methods=["POST"]),
        Route("/v1/vote", server.vote, methods=["POST"]),
        Route(guardrail.PATH, server.guardrail.answer, methods=["POST"]),
        *(Route(api.path, partial(server.proxy, api), methods=["POST"]) for api in APIS),
        Route("/v1/models", server.other),
    ]
    named = {route.path for route in routes} - {"/metrics"}
    middleware = [Middleware(Gate, settings=settings, metrics=server.metrics, routes=named)]
    if origins := settings.allowed_origins:
        anything = dict.fromkeys(("allow_methods", "allow_headers", "expose_headers"), ("*",))
        middleware.insert(0, Middleware(CORSMiddleware, allow_origins=origins, **anything))  # type: ignore[arg-type]
    return Starlette(
        routes=[*routes, Route("/{path:path}", server.other, methods=["GET", "POST", "DELETE"])],
        middleware=middleware,
        exception_handlers=dict.fromkeys((InputError, ValidationError, ErrorReply), _refuse),
        lifespan=server.lifespan,
    )


def _record(body: Body) -> Record:
    fields = {key: value for key, value in body.items() if key not in ("response", "lazy")}
    record = Record.model_validate(
        fields | ({"responses": [body["response"]]} if "response" in body else {})
    )
    if not 0 < len(record.responses) <= _MAX_RESPONSES:
        raise InputError(f"give a 'response', or from 1 to {_MAX_RESPONSES} 'responses'")
    return record


def _without_tables(record: Record) -> dict[str, Any]:
    return record.model_dump(exclude_unset=True, exclude={"table", "context", "history"})


async def _refuse(_request: Request, error: Exception) -> Response:
    if not isinstance(error, ErrorReply):
        cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        error = ErrorReply.of(400, cause)
    return error.response()
