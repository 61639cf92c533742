"""MCP over streamable HTTP, through the official client, in each version of the protocol."""

import asyncio
import contextlib
import threading

import httpx2
import pytest
from fastapi import FastAPI
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from server.talk import cashier

from weebill import Agent, ToolContext, step
from weebill.mcp import elicitation
from weebill.server import asgi_app
from weebill.storage import MemoryStore, memory_tools
from weebill.testing import ScriptedModel, call


@pytest.fixture(params=["auto", "legacy"])
def client(request):
    @contextlib.asynccontextmanager
    async def client(url, headers=None, **options):
        async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
            transport = streamable_http_client(f"{url}/mcp", http_client=http)
            async with Client(transport, mode=request.param, **options) as connected:
                yield connected

    return client


async def test_a_confirm_tool_runs_after_a_yes_alone(serve, client):
    paid, answers = [], ["decline", "accept"]

    async def elicit(context, form):
        return types.ElicitResult(action=answers.pop(0), content={})

    url = serve(cashier(paid, [call("pay", amount=7), "Paid 7."], name="till"), api_key="sesame")
    key = {"authorization": "Bearer sesame"}
    async with client(url, key) as unable_to_ask:
        assert [each.name for each in (await unable_to_ask.list_tools()).tools] == ["till", "pay"]
        assert (await unable_to_ask.call_tool("pay", {"amount": 5})).is_error
    async with client(url, key, elicitation_callback=elicit) as asking:
        assert (await asking.call_tool("pay", {"amount": 6})).is_error
        assert (await asking.call_tool("till", {"task": "Pay 7."})).content[0].text == "Paid 7."
    assert paid == [7]


async def test_mounted_it_keeps_clients_apart(host, client):
    def note(text: str, context: ToolContext) -> str:
        """Take a note."""
        context.state.setdefault("notes", []).append(text)
        return f"{context.namespace}: {context.state['notes']}"

    service, agent = FastAPI(), Agent(tools=[note], model=ScriptedModel([]))
    service.mount("/ai", asgi_app(agent, user=lambda request: request.headers["x-user"]))
    url = f"{host(service)}/ai"
    for name in ("ada", "bo"):
        async with client(url, {"x-user": name}) as connected:
            result = await connected.call_tool("note", {"text": name.upper()})
        assert result.content[0].text == f"{name}: ['{name.upper()}']"


async def test_clients_that_share_a_key_share_no_memory(serve, client):
    await (store := MemoryStore(embedder=False)).set("city", "Oslo")
    await store.namespace("ada").set("city", "Perth")
    url = serve(Agent(tools=memory_tools(store), model=ScriptedModel([])), api_key="sesame")
    for who, told in (({}, "Weebill-User"), ({"weebill-user": "ada"}, "city: Perth")):
        async with client(url, {"authorization": "Bearer sesame"} | who) as connected:
            assert told in (await connected.call_tool("list_memories", {})).content[0].text


async def test_the_applications_own_error_stays_in_the_log(serve, client, caplog):
    def broken(text):
        raise KeyError("ada's address")

    async with client(serve(step(broken))) as connected:
        told = (await connected.call_tool("broken", {"task": "Hi"})).content[0].text
        blank = (await connected.call_tool("broken", {"task": " "})).content[0].text
    assert "KeyError" in told and "address" not in told and "ada's address" in caplog.text
    assert "The task is empty" in blank


async def test_the_oldest_of_too_many_open_questions_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(elicitation, "_MOST_WAITING", 1)
    paid, first_asked, second_asked = [], asyncio.Event(), asyncio.Event()

    async def elicit(context, form):
        (second_asked if first_asked.is_set() else first_asked).set()
        await second_asked.wait()
        return types.ElicitResult(action="accept", content={})

    async with Client(f"{serve(cashier(paid, []))}/mcp", elicitation_callback=elicit) as asked:
        first = asyncio.create_task(asked.call_tool("pay", {"amount": 1}))
        await first_asked.wait()
        await asked.call_tool("pay", {"amount": 2})
        assert "no longer open" in (await first).content[0].text
    assert paid == [2]


async def test_it_starts_no_download(serve, client, monkeypatch, tmp_path):
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path))
    monkeypatch.setenv("WEEBILL_OFFLINE", "1")  # so that a broken guard fetches nothing either
    async with client(serve(Agent(model="smollm2-135m", download=True))) as connected:
        result = await connected.call_tool("agent", {"task": "Hi"})
    assert result.is_error and "never starts a download" in result.content[0].text


@pytest.fixture
def waiting():
    """An agent whose tool waits until it is cancelled."""
    begun, cancelled = threading.Event(), threading.Event()

    async def wait() -> None:
        """Wait."""
        begun.set()
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    return Agent(tools=[wait], model=ScriptedModel([]), step_timeout=None), begun, cancelled


async def test_a_full_server_refuses_a_call(serve, client, waiting):
    agent, begun, cancelled = waiting
    async with client(serve(agent, max_requests=1)) as connected:
        first = asyncio.create_task(connected.call_tool("wait", {}))
        assert await asyncio.to_thread(begun.wait, 60)
        with pytest.raises(MCPError, match="server is full"):
            await connected.call_tool("wait", {})
        first.cancel()
        assert await asyncio.to_thread(cancelled.wait, 60)


def test_a_dropped_connection_cancels_a_call_of_the_older_protocol(serve, waiting):
    agent, begun, cancelled = waiting
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    accept = {"accept": "application/json, text/event-stream"}
    with httpx2.Client(base_url=serve(agent), headers=accept) as http:
        rpc = {"jsonrpc": "2.0", "id": 1}
        opened = http.post("/mcp", json=rpc | {"method": "initialize", "params": hello})
        http.headers["mcp-session-id"] = opened.headers["mcp-session-id"]
        http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
        asked = rpc | {"id": 2, "method": "tools/call", "params": {"name": "wait"}}
        with http.stream("POST", "/mcp", json=asked):
            assert begun.wait(60) and not cancelled.is_set()
    assert cancelled.wait(60)
