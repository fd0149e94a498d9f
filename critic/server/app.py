"""The routes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.responses import Response

from critic.server.gate import Gate, Metrics, error_reply
from critic.server.proxy import Proxy, find_record
from critic.server.replies import json_reply
from critic.server.settings import ServerSettings
from critic.server.upstream import Body, UpstreamError
from critic.voting.stage import VoteStage
from dre.concurrency import off_loop
from dre.errors import InputError, describe_invalid
from dre.io.files import decode, parse_json
from dre.judges import Case, Judge, Verdict
from dre.judges.loading import load_judge
from dre.llm import Session
from dre.pipeline.annotate import Annotate
from dre.records import Record
from dre.records.segments import SplitRule

_Parsed = TypeVar("_Parsed")
_BYTES_A_CELL = 10
_MOST_RESPONSES = 256


class _Watched:
    """Counts verdicts. A judge that is down gives `unknown`, and the answer still goes out."""

    def __init__(self, judge: Judge, metrics: Metrics) -> None:
        self.name, self.version, self._judge, self._metrics = (
            judge.name,
            judge.version,
            judge,
            metrics,
        )

    async def judge(self, case: Case, before: str, segment: str, last: bool) -> Verdict:
        try:
            verdict = await self._judge.judge(case, before, segment, last)
        except InputError as error:
            verdict = Verdict("unknown", error=str(error))
        self._metrics.verdicts.labels(verdict.status).inc()
        return verdict


def build_app(settings: ServerSettings) -> FastAPI:
    metrics, session = Metrics(), Session(settings.calls)
    annotate = Annotate(_Watched(load_judge(settings.judge, session), metrics), SplitRule())
    proxy = Proxy(settings.upstream, settings, annotate) if settings.upstream else None

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        async with session:
            if proxy:
                await proxy.start()
            yield
            if proxy:
                await proxy.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Gate, settings=settings, metrics=metrics)
    for kind in (InputError, ValidationError, UpstreamError):
        app.add_exception_handler(kind, _refuse)

    def upstream_key(request: Request) -> str:
        """A client's key is the upstream's, unless the server has keys of its own."""
        given = request.headers.get("authorization", "").partition(" ")[2].strip()
        return settings.upstream_key or ("" if settings.api_key or not given.isascii() else given)

    @app.get("/health")
    async def health() -> Response:
        return json_reply({"status": "ok"})

    @app.get("/metrics")
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.post("/v1/check")
    async def check(request: Request) -> Response:
        body, record = await _read(request, _record)
        await annotate(record)
        if "response" in body:
            return json_reply(record.responses[0].to_dict())
        return json_reply(_without_table(record))

    @app.post("/v1/vote")
    async def vote(request: Request) -> Response:
        body, record = await _read(request, _record)
        await VoteStage(annotate, rule="lazy" if body.get("lazy") else "filtered")(record)
        return json_reply(_without_table(record))

    @app.post("/v1/chat/completions")
    async def chat(request: Request) -> Response:
        if proxy is None:
            return error_reply(404, "this server was started without --upstream")
        return await proxy.answer(*await _read(request, find_record), upstream_key(request))

    @app.get("/v1/models")
    async def models(request: Request) -> Response:
        if proxy is None:
            return error_reply(404, "this server was started without --upstream")
        return json_reply(await proxy.upstream.fetch("/models", None, upstream_key(request)))

    return app


async def _read(request: Request, convert: Callable[[Body], _Parsed]) -> tuple[Body, _Parsed]:
    data = await request.body()

    def parse() -> tuple[Body, _Parsed]:
        body = parse_json(decode(data))
        if not isinstance(body, dict):
            raise InputError("the body must be a JSON object")
        return body, convert(body)

    return await off_loop(len(data) // _BYTES_A_CELL, parse)


def _record(body: Body) -> Record:
    fields = {key: value for key, value in body.items() if key not in ("response", "lazy")}
    record = Record.model_validate(
        fields | ({"responses": [body["response"]]} if "response" in body else {})
    )
    if not 0 < len(record.responses) <= _MOST_RESPONSES:
        raise InputError(f"give a 'response', or from 1 to {_MOST_RESPONSES} 'responses'")
    return record


def _without_table(record: Record) -> dict[str, Any]:
    return record.model_dump(exclude_unset=True, exclude={"table", "context"})


async def _refuse(_request: Request, error: Exception) -> Response:
    if isinstance(error, UpstreamError):
        return Response(error.content, error.status, error.headers, "application/json")
    return error_reply(
        400, describe_invalid(error) if isinstance(error, ValidationError) else str(error)
    )
