"""What `weebill serve --http` adds to a request, and whether a crowd's answers get mixed up.

`python -m benchmarks.serving`. The model is scripted, so all of the time is weebill's and HTTP's.
"""

import contextlib
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import click

from weebill.core import bridge
from weebill.core.apps import load_app

_WARM_UP = 20
_APP = """
from weebill import Agent
from weebill.testing import Delayed, ScriptedModel

def echo(request):
    return request.messages[-1].content

agent = Agent(model=ScriptedModel(echo, record=False))
slow = Agent(model=ScriptedModel(lambda r: [Delayed(0.05), echo(r)], record=False), name="slow")
"""


@contextlib.contextmanager
def served(app: Path) -> Iterator[str]:
    """The address of a server in a process of its own."""
    command = [sys.executable, "-m", "weebill", "serve", str(app), "--http", "--port", "0"]
    with subprocess.Popen([*command, "--output", "ndjson"], stdout=subprocess.PIPE) as server:
        try:
            yield urlsplit(json.loads(server.stdout.readline())["url"]).netloc
        finally:
            server.terminate()


def ask(connection: http.client.HTTPConnection, model: str, text: str, stream: bool) -> str:
    body = {"model": model, "messages": [{"role": "user", "content": text}], "stream": stream}
    connection.request("POST", "/v1/chat/completions", json.dumps(body).encode())
    answer = connection.getresponse().read().decode()
    if not stream:
        return json.loads(answer)["choices"][0]["message"]["content"]
    chunks = [json.loads(line[6:]) for line in answer.splitlines() if line.startswith("data: {")]
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)


def milliseconds(request: Callable[[], object], count: int) -> list[float]:
    times = []
    for _ in range(_WARM_UP + count):
        started = time.perf_counter()
        request()
        times.append((time.perf_counter() - started) * 1000)
    return times[_WARM_UP:]


def in_process(app: Path, count: int) -> list[float]:
    agent, times = load_app(app), []

    async def run_all() -> None:
        for _ in range(_WARM_UP + count):
            started = time.perf_counter()
            await agent.run("Hello there")
            times.append((time.perf_counter() - started) * 1000)

    bridge.block(run_all)
    return times[_WARM_UP:]


def wrong_answers(address: str, clients: int, rounds: int) -> int:
    """All clients send at the same moment. Half of them stream."""
    together = threading.Barrier(clients, timeout=60)

    def client(number: int) -> int:
        wrong = 0
        with contextlib.closing(http.client.HTTPConnection(address)) as connection:
            for round in range(rounds):
                text = f"The secret of client {number} in round {round}"
                together.wait()
                wrong += ask(connection, "slow", text, stream=number % 2 == 1) != text
        return wrong

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients)))


@click.command(help=__doc__)
@click.option("--requests", default=500, show_default=True, help="Timed, one after another.")
@click.option("--clients", default=64, show_default=True)
@click.option("--rounds", default=10, show_default=True, help="Requests from each client.")
def main(requests: int, clients: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (app := Path(folder, "echo_app.py")).write_text(_APP)
        direct = statistics.median(in_process(app, requests))
        click.echo(f"In the process: {direct:.2f} ms")
        with served(app) as address:
            connection = http.client.HTTPConnection(address)
            for title, stream in (("Whole", False), ("Streamed", True)):
                times = milliseconds(
                    lambda s=stream: ask(connection, "agent", "Hello there", s), requests
                )
                median, tail = statistics.median(times), statistics.quantiles(times, n=20)[-1]
                click.echo(
                    f"{title}: {median:.2f} ms, so the server adds {median - direct:.2f} ms "
                    f"(95th percentile of the whole request: {tail:.2f} ms)"
                )
            connection.close()
            started = time.perf_counter()
            wrong = wrong_answers(address, clients, rounds)
            seconds = time.perf_counter() - started
    click.echo(
        f"{clients} clients at once, {clients * rounds} requests, {seconds:.1f} s, {wrong} wrong"
    )
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
