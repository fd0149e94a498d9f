"""The one server that the proxy forwards to."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

import httpx2

from dre.llm.calls import ToolSupport

Body = dict[str, Any]


class UpstreamError(Exception):
    """Carries the upstream's own reply, which the client gets unchanged."""

    def __init__(self, status: int, content: bytes, retry_after: str | None = None) -> None:
        self.status, self.content = status, content
        self.headers = {"Retry-After": retry_after} if retry_after else {}

    @classmethod
    def failed(cls, cause: str) -> "UpstreamError":
        error = {"message": f"the upstream server failed: {cause}", "type": "server_error"}
        return cls(502, json.dumps({"error": error}).encode())


class Upstream:
    def __init__(self, url: str, timeout: float) -> None:
        self.tools = ToolSupport()
        self._client = httpx2.AsyncClient(
            base_url=url,
            timeout=httpx2.Timeout(timeout, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def open(self, path: str, body: Body | None, key: str) -> httpx2.Response:
        """The reply, with its body still unread. The caller closes it."""
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {key}"} if key else {}
        )
        content = None if body is None else json.dumps(body)
        request = self._client.build_request(
            "POST" if content else "GET", path, content=content, headers=headers
        )
        try:
            reply = await self._client.send(request, stream=True)
            if not reply.is_success:
                async with aclosing(reply):
                    said = await reply.aread()
                said = said.replace(key.encode(), b"[key]") if len(key) > 7 else said
                raise UpstreamError(reply.status_code, said, reply.headers.get("retry-after"))
        except httpx2.HTTPError as error:
            raise UpstreamError.failed(type(error).__name__) from None
        return reply

    async def fetch(self, path: str, body: Body | None, key: str) -> Body:
        try:
            async with aclosing(await self.open(path, body, key)) as reply:
                fields = json.loads(await reply.aread())
        except (httpx2.HTTPError, ValueError) as error:
            raise UpstreamError.failed(type(error).__name__) from None
        if not isinstance(fields, dict):
            raise UpstreamError.failed("its reply is not a JSON object")
        return fields


async def chunks_of(reply: httpx2.Response) -> AsyncIterator[Body]:
    """The events of a streamed reply. Some servers never send `[DONE]`."""
    try:
        async with aclosing(reply):
            async for line in reply.aiter_lines():
                data = line.removeprefix("data:").strip()
                if line.startswith("data:") and data != "[DONE]":
                    yield json.loads(data)
    except (httpx2.HTTPError, ValueError) as error:
        raise UpstreamError.failed(type(error).__name__) from None
