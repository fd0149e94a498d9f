"""LiteLLM's generic guardrail API.

LiteLLM sends the conversation before the model's call and the answer after it, joined only by an
id. So the tables of the first request are kept for the second.
"""

import json
import logging
import sqlite3
import time
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from critic.server.actions import action_for, explanation, status_headers, warning
from critic.server.apis import Choice
from critic.server.apis.protocol import field_of, objects
from critic.server.judging import Judging, judge_choice
from critic.server.reading import json_reply, read_json
from critic.server.request_options import RequestOptions
from critic.server.settings import ServerSettings
from critic.server.structured import parsed
from critic.server.verdict_log import VerdictLog
from critic.server.wire import Body
from dre.concurrency import gather
from dre.errors import InputError
from dre.io.limits import MEGABYTE
from dre.records import Record

PATH = "/beta/litellm_basic_guardrail_api"

_KEPT_SECONDS = 3600
_KEPT_BYTES = 256 * MEGABYTE

log = logging.getLogger(__name__)


class Guardrail:
    def __init__(self, settings: ServerSettings, judging: Judging, verdicts: VerdictLog) -> None:
        self._settings, self._judging, self._log = settings, judging, verdicts
        self._calls = _Calls(settings.shared_folder)
        self._has_warned = False

    async def answer(self, request: Request) -> Response:
        body, record = await read_json(request, self._record)
        call = str(body.get("litellm_call_id") or "")
        if body["input_type"] == "request":
            if call:
                self._calls.put(call, record.to_line() if record else b"")
            return _passed("unchecked")
        if record is None:
            if (line := self._calls.get(call)) is None:
                return self._unheard_of()
            if not line:
                return _passed("unchecked")
            record = Record.model_validate(json.loads(line))
        record.id, record.model = call, body.get("model") and str(body["model"])
        return await self._judged(record, body)

    def _record(self, body: Body) -> Record | None:
        if body.get("input_type") not in ("request", "response"):
            raise InputError("field 'input_type': it must be 'request' or 'response'")
        texts = body["texts"] = body.get("texts") or []
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise InputError("field 'texts': it must be a list of strings")
        messages = objects(body.get("structured_messages"))
        if body["input_type"] == "request":
            messages = messages or [{"role": "user", "content": text} for text in texts]
        elif messages and messages[-1].get("role") == "assistant":
            messages.pop()  # the answer itself
        extra = body.get("additional_provider_specific_params")
        options = RequestOptions.read(field_of(extra, "dre"), self._settings)
        return options.record(messages)

    async def _judged(self, record: Record, body: Body) -> Response:
        settings, annotate = self._settings, self._judging.for_request()
        texts, case = body["texts"], annotate.case(record)
        calls_tool = bool(body.get("tool_calls"))
        choices = [Choice.of(text, "stop", calls_tool=calls_tool) for text in texts or [""]]
        await gather(judge_choice(choice, annotate, case) for choice in choices)
        actions = [action_for(choice, settings) for choice in choices]
        record.responses = responses = [choice.response for choice in choices]
        for response, action in zip(responses, actions, strict=True):
            self._judging.metrics.replies.labels("guardrail", response.status, action).inc()
        annotate.sign(record)
        if not calls_tool:
            await self._log.add(record)

        fields: Body = {"action": "NONE", "dre": [response.to_dict() for response in responses]}
        warned = [
            text + warning(choice.response, settings) * (action == "warn" and parsed(text) is None)
            for text, choice, action in zip(texts, choices, actions, strict=False)
        ]
        if "block" in actions:
            reason = explanation(responses[actions.index("block")], settings)
            fields |= {"action": "BLOCKED", "blocked_reason": f"Blocked: {reason}"}
        elif warned != texts:
            fields |= {"action": "GUARDRAIL_INTERVENED", "texts": warned}
        return json_reply(fields, status_headers(responses))

    def _unheard_of(self) -> Response:
        cause = "its request was not seen; give the guardrail the mode [pre_call, post_call]"
        if not self._has_warned:
            self._has_warned = True
            log.warning("An answer from LiteLLM could not be checked: %s", cause)
        if self._settings.on_unknown != "block":
            return _passed("unknown")
        reason = f"Blocked: this answer could not be checked, since {cause}"
        return json_reply(
            {"action": "BLOCKED", "blocked_reason": reason}, {"x-dre-status": "unknown"}
        )


def _passed(status: str) -> Response:
    return json_reply({"action": "NONE"}, {"x-dre-status": status})


class _Calls:
    """Recent requests by their ids: in memory, or in a file if several workers must share them."""

    def __init__(self, folder: Path | None) -> None:
        place = folder / "guardrail.sqlite" if folder else ":memory:"
        self._db = sqlite3.connect(place, timeout=30, isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS calls (id TEXT UNIQUE, at REAL, upto INTEGER, line BLOB)"
        )
        for column in ("at", "upto"):
            self._db.execute(f"CREATE INDEX IF NOT EXISTS by_{column} ON calls ({column})")

    def put(self, call: str, line: bytes) -> None:
        """`upto` is the total size of all calls so far, so the oldest are dropped by one test."""
        (total,) = self._db.execute("SELECT coalesce(max(upto), 0) FROM calls").fetchone()
        now, total = time.time(), total + len(line) + len(call)
        self._db.execute("REPLACE INTO calls VALUES (?, ?, ?, ?)", (ascii(call), now, total, line))
        limits = now - _KEPT_SECONDS, total - _KEPT_BYTES
        self._db.execute("DELETE FROM calls WHERE at < ? OR upto < ?", limits)

    def get(self, call: str) -> bytes | None:
        row = self._db.execute("SELECT line FROM calls WHERE id = ?", (ascii(call),)).fetchone()
        return bytes(row[0]) if row else None
