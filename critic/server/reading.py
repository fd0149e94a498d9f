"""JSON in a request, and in a reply."""

import json
from collections.abc import Callable, Mapping
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from critic.server.wire import Body
from dre.concurrency import off_loop
from dre.errors import InputError
from dre.io.files import decode, parse_json

_Parsed = TypeVar("_Parsed")
_BYTES_PER_CELL = 10


async def read_json(request: Request, convert: Callable[[Body], _Parsed]) -> tuple[Body, _Parsed]:
    """The body, and what `convert` makes of it. A large one is read off the event loop."""
    data = await request.body()

    def parse() -> tuple[Body, _Parsed]:
        body = parse_json(decode(data))
        if not isinstance(body, dict):
            raise InputError("the body must be a JSON object")
        return body, convert(body)

    return await off_loop(len(data) // _BYTES_PER_CELL, parse)


def json_reply(fields: object, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(fields), headers=headers, media_type="application/json")
