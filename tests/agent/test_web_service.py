"""examples/web_service.py, under uvicorn with two workers."""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import pytest

from weebill import Agent, local_memory
from weebill.testing import Delayed, FakeServer

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
WORKERS = 2


@contextlib.contextmanager
def serving(model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"-m uvicorn web_service:app --port {port} --workers {WORKERS} --no-access-log"
    with subprocess.Popen(
        [sys.executable, *command.split(), "--timeout-worker-healthcheck", "120"],
        cwd=EXAMPLES,
        env={**os.environ, "WEEBILL_MODEL": model},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        log = []
        reader = threading.Thread(target=lambda: log.extend(server.stderr))
        try:
            while "".join(log).count("startup complete") < WORKERS:
                log.append(server.stderr.readline())
                assert log[-1], "".join(log)
            reader.start()
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
        reader.join()
    assert "Traceback" not in "".join(log)


def reply(request):
    said = [message["content"] for message in request["messages"] if message["role"] == "user"]
    return ["Once", Delayed(600)] if said == ["Tell a long story."] else " ".join(said)


@pytest.fixture(scope="module")
def address():
    with FakeServer(reply) as model, serving(model.url) as address:
        yield address


@contextlib.asynccontextmanager
async def lines(address, user, text):
    async with (  # a connection of its own, so that either worker may take it
        httpx2.AsyncClient(base_url=address, trust_env=False, timeout=300) as client,
        client.stream("POST", "/chats/a", json={"text": text}, headers={"X-User": user}) as sent,
    ):
        yield sent.aiter_lines()


async def ask(address, user, text):
    async with lines(address, user, text) as stream:
        *pieces, end = [json.loads(line) async for line in stream]
    assert "stop_reason" in end, end
    return "".join(piece["text"] for piece in pieces)


async def test_each_user_keeps_a_conversation_of_their_own(address):
    users = [f"user{number}" for number in range(8)]
    await asyncio.gather(*(ask(address, user, f"I am {user}.") for user in users))
    answers = await asyncio.gather(*(ask(address, user, "Who am I?") for user in users))
    assert answers == [f"I am {user}. Who am I?" for user in users]


async def test_text_streams_and_a_disconnect_cancels_the_run(address):
    async with lines(address, "leaver", "Tell a long story.") as stream:
        assert json.loads(await anext(stream)) == {"text": "Once"}
    chat = Agent().session(id="a", store=local_memory("example-chats"), namespace="leaver")
    async with asyncio.timeout(120):
        while len((await chat.load()).history) < 2:
            await asyncio.sleep(0.05)
    assert chat.history[-1].content == "Once (Cancelled.)"
    assert (await ask(address, "leaver", "Go on.")).endswith("Go on.")


@pytest.mark.real_model
async def test_the_workers_serve_a_real_model(tiny_model):
    with serving(tiny_model) as address:
        questions = {
            f"of-{land}": f"What is the capital of {land}?" for land in ("France", "Italy")
        }
        answers = await asyncio.gather(*(ask(address, *each) for each in questions.items()))
    assert "Paris" in answers[0]
    assert "Rome" in answers[1]
