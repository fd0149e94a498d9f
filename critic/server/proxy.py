"""`/v1/chat/completions`: choose how to answer each request."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from starlette.responses import Response

from critic.server import continuing
from critic.server.briefed_upstream import BriefedUpstream
from critic.server.exchange import CHAT, Exchange
from critic.server.replies import as_chunks, event_stream, json_reply
from critic.server.settings import ServerSettings
from critic.server.upstream import Body, Upstream, UpstreamError, chunks_of
from dre.errors import InputError
from dre.importing.chats import case_fields
from dre.llm import CallFailed, ModelUnusable
from dre.llm.chat_templates import load_tokenizer
from dre.llm.openai_api import OpenAIModel
from dre.llm.strings import parse_model_string
from dre.pipeline.annotate import Annotate
from dre.records import Record

log = logging.getLogger(__name__)


def find_record(body: Body) -> Record | None:
    messages = body.get("messages")
    is_chat = isinstance(messages, list) and all(
        isinstance(m, dict) and "role" in m for m in messages
    )
    fields = case_fields(body["messages"]) if is_chat else None
    return Record.model_validate(fields) if fields else None


class Proxy:
    def __init__(self, url: str, settings: ServerSettings, annotate: Annotate) -> None:
        self._url = parse_model_string(f"openai:upstream@{url}").url or ""
        if not self._url:
            raise InputError("--upstream must be a URL like http://localhost:8000/v1")
        self._settings, self._annotate = settings, annotate
        self.upstream = Upstream(self._url, settings.calls.timeout)
        self._text_model: OpenAIModel | None = None

    async def start(self) -> None:
        """Only the operator or the upstream names the tokenizer, never a client."""
        if self._settings.mode != "resample":
            return
        name = self._settings.tokenizer
        try:
            if name is None:
                listed = await self.upstream.fetch("/models", None, self._settings.upstream_key)
                (model,) = listed["data"]
                name = model.get("root") or model["id"]
            await asyncio.to_thread(load_tokenizer, name)
        except (UpstreamError, LookupError, TypeError, ValueError):
            log.warning(
                "No tokenizer was found, so whole responses are resampled. Give --tokenizer."
            )
            return
        string = parse_model_string(f"openai:upstream@{self._url}?tokenizer={name}")
        calls = self._settings.calls
        self._text_model = OpenAIModel(string, timeout=calls.timeout, retries=calls.retries)

    async def close(self) -> None:
        await self.upstream.close()
        if self._text_model:
            await self._text_model.close()

    async def answer(self, body: Body, record: Record | None, key: str) -> Response:
        is_streamed = bool(body.get("stream"))
        if record is None:
            if is_streamed:
                return event_stream(chunks_of(await self.upstream.open(CHAT, body, key)))
            return json_reply(await self.upstream.fetch(CHAT, body, key))

        briefing = self._settings.briefing
        briefed = briefing and BriefedUpstream(self.upstream, briefing, record.question or "")
        upstream = briefed or self.upstream
        exchange = Exchange(body, record, key, upstream, self._annotate, self._settings)
        # There is no one answer to vote on among several choices, or in a call of a tool.
        if self._settings.mode == "check" or body.get("tools") or (body.get("n") or 1) != 1:
            if is_streamed:
                return event_stream(exchange.check_stream(await upstream.open(CHAT, body, key)))
            return json_reply(await exchange.check())
        if self._text_model and continuing.can_continue(body):
            # If raw completions fail, the client's own request gets an answer or the true error.
            raw = (
                replace(exchange, body=briefed.briefed(body, has_tools=False))
                if briefed
                else exchange
            )
            with suppress(CallFailed, ModelUnusable):
                if is_streamed:
                    return event_stream(await continuing.resampled_stream(raw, self._text_model))
                return json_reply(await continuing.resampled(raw, self._text_model))
        reply = await (
            exchange.vote() if self._settings.mode == "vote" else exchange.resample_whole()
        )
        return event_stream(as_chunks(reply, body)) if is_streamed else json_reply(reply)
