"""`/v1/embeddings`."""

from __future__ import annotations

import base64
import struct
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from weebill.engine.embedder import open_embedder
from weebill.models.catalogue import EMBEDDERS
from weebill.server import wire
from weebill.server.failures import bad_request
from weebill.server.service import ServerState

_MOST_TEXTS = 2048
_LONGEST_TEXT = 32_000


class _Body(BaseModel):
    model: str
    input: str | Annotated[list[Any], Field(min_length=1, max_length=_MOST_TEXTS)]
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None


def route(service: ServerState) -> Route:
    async def embed(request: Request) -> Response:
        body = await wire.read(request, _Body)
        texts = [body.input] if isinstance(body.input, str) else body.input
        if not all(isinstance(text, str) for text in texts):
            raise bad_request(
                "input must be text, since another tokeniser's numbers mean nothing to this model. "
                "In LangChain, pass check_embedding_ctx_length=False.",
                "input",
            )
        if (longest := max(map(len, texts))) > _LONGEST_TEXT:
            told = f"A text has {longest:,} characters, and the most is {_LONGEST_TEXT:,}."
            raise bad_request(f"{told} Split it.", "input")
        service.offer.require(body.model)
        if body.model not in EMBEDDERS:
            raise bad_request(f"Only {' and '.join(EMBEDDERS)} make embeddings.", "model")
        with service.places.one():
            vectors, tokens = await (await open_embedder(body.model)).embed_whole(texts)
        if body.dimensions not in (None, len(vectors[0])):
            raise bad_request(f"{body.model} has {len(vectors[0])} dimensions.", "dimensions")
        encode = _packed if body.encoding_format == "base64" else list
        data = [
            {"object": "embedding", "index": at, "embedding": encode(vector)}
            for at, vector in enumerate(vectors)
        ]
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        answer = {"object": "list", "data": data, "model": body.model, "usage": usage}
        return wire.json_response(answer)

    return Route("/v1/embeddings", embed, methods=["POST"])


def _packed(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
