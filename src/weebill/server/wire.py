"""Bodies in and out: JSON, and streams."""

from __future__ import annotations

import contextlib
import json
from collections.abc import AsyncGenerator, Mapping
from typing import Any, TypeVar

import pydantic
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from weebill.server.failures import HttpFailure, bad_request

Body = TypeVar("Body", bound=pydantic.BaseModel)


async def read(request: Request, kind: type[Body]) -> Body:
    """A field that is null counts as left out."""
    try:
        data = json.loads(await request.body(), parse_constant=_not_a_number)
    except (ValueError, RecursionError) as error:
        raise bad_request(f"The body is not JSON: {error}.") from None
    if not isinstance(data, dict):
        raise bad_request("The body must be a JSON object.")
    try:
        return kind.model_validate({key: each for key, each in data.items() if each is not None})
    except pydantic.ValidationError as error:
        # Of a union's alternatives, the one that got furthest is the one that was meant.
        worst = max(error.errors(), key=lambda each: len(each["loc"]))
        place = [str(step) for step in worst["loc"] if str(step).replace("_", "").isalnum()]
        raise bad_request(f"{'.'.join(place)}: {worst['msg']}.", place[0]) from None


def _not_a_number(word: str) -> None:
    raise ValueError(f"{word} is not a number")


def dumps(data: Any) -> str:
    """In ASCII, so that neither half a character nor U+2028 can break a client's reading."""
    return json.dumps(data, separators=(",", ":"))


def json_response(data: Any, status: int = 200, headers: Mapping[str, str] = {}) -> Response:
    return Response(dumps(data), status, headers, "application/json")


def error_response(failure: HttpFailure) -> Response:
    return json_response({"error": failure.to_dict()}, failure.status, failure.headers)


class Stream(Response):
    """It begins with its first piece, so that a failure before that still gets its own status."""

    def __init__(self, pieces: AsyncGenerator[str, None], kind: str = "text/event-stream") -> None:
        self.media_type = kind
        self.init_headers({"cache-control": "no-store", "x-accel-buffering": "no"})
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with contextlib.aclosing(self._pieces) as pieces:
            piece = await anext(pieces, None)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while piece is not None:
                await send(
                    {"type": "http.response.body", "body": piece.encode(), "more_body": True}
                )
                piece = await anext(pieces, None)
        await send({"type": "http.response.body"})
