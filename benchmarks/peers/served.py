"""The same pydantic-ai program, with weebill's server in the place of the bare engine."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import httpx2
import openai
import pydantic_ai

from benchmarks.peers.base import Log
from benchmarks.peers.pydantic_agent import PydanticAI
from benchmarks.peers.server import logged_client
from weebill import Model
from weebill.engine import EmbeddedModel
from weebill.server import asgi_app
from weebill.server.served_models import listed_name


@dataclass(frozen=True, kw_only=True)
class Served(PydanticAI):
    transport: httpx2.ASGITransport
    listed_as: str

    @property
    def model_name(self) -> str:
        return self.listed_as

    def client(self, log: Log) -> AbstractAsyncContextManager[openai.AsyncOpenAI]:
        return logged_client(self.transport, 80, "unused", log)


def make(model: str | Model) -> Served:
    """The server runs in this process, without a socket. `benchmarks.serving` times the socket."""
    served = EmbeddedModel(model) if isinstance(model, str) else model
    return Served(
        name="pydantic-ai-served",
        release=pydantic_ai.__version__,
        model=served,
        transport=httpx2.ASGITransport(asgi_app(models=served)),
        listed_as=listed_name(served),
    )
