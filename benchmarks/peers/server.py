"""The embedded engine as an OpenAI endpoint, which the frameworks reach with their own client."""

import contextlib
import json
import time
from collections.abc import AsyncIterator
from pathlib import Path

import httpx2
import openai

from benchmarks.peers.base import Log
from benchmarks.peers.card import card_prompt
from benchmarks.peers.text_calls import TextCalls
from weebill.engine import EmbeddedModel
from weebill.events import Usage

_WINDOW = 8192  # all that SmolLM2 has, since the peers list every tool


def with_tools(model: str) -> EmbeddedModel:
    """The model under a template that shows it the tools. Only SmolLM2's own lacks one."""
    if "smollm2" not in model.lower():
        return EmbeddedModel(model)  # the very engine that weebill runs on
    lines = card_prompt().splitlines()
    heading = next(lines[n - 1] for n, line in enumerate(lines) if line.startswith("<tools>"))
    template = Path(__file__).with_name("tools.jinja").read_text(encoding="utf-8")
    template = template.replace("CARD_OPENING", lines[0].partition(". ")[0] + ".")
    template = template.replace("CARD_TOOLS_HEADING", heading)
    return EmbeddedModel(model, window=_WINDOW, chat_template=template)


@contextlib.asynccontextmanager
async def client_for(model: EmbeddedModel, log: Log) -> AsyncIterator[openai.AsyncOpenAI]:
    loaded = await model._load()
    engine = await loaded.link.engine()
    # Without `verify`, loading certificates would add to every case's time.
    transport = httpx2.AsyncHTTPTransport(uds=engine.socket, verify=False)
    reading = TextCalls(transport, loaded.adapter._props)
    async with logged_client(reading, engine.port or 80, engine.api_key, log) as client:
        yield client


@contextlib.asynccontextmanager
async def logged_client(
    transport: httpx2.AsyncBaseTransport, port: int, api_key: str, log: Log
) -> AsyncIterator[openai.AsyncOpenAI]:
    started = 0.0

    async def sending(_: httpx2.Request) -> None:
        nonlocal started
        await log.before_request()
        started = time.perf_counter()

    async def received(response: httpx2.Response) -> None:
        if response.is_success:
            body = json.loads(await response.aread())
            counts = body["usage"]
            cached = counts.get("prompt_tokens_details", {}).get("cached_tokens", 0)
            usage = Usage(counts["prompt_tokens"], cached, counts["completion_tokens"])
            request, seconds = json.loads(response.request.content), time.perf_counter() - started
            log.asked(request, body["choices"][0]["message"], usage, seconds)

    async with httpx2.AsyncClient(
        transport=transport,
        event_hooks={"request": [sending], "response": [received]},
        trust_env=False,
    ) as http:
        yield openai.AsyncOpenAI(
            base_url=f"http://127.0.0.1:{port}/v1",
            api_key=api_key,
            http_client=http,
            timeout=None,
            max_retries=0,
        )
