"""Who may ask, how much, and what a request can never do."""

import asyncio
import json
import socket
import threading

import httpx2
import openai
import pytest
from fastapi import FastAPI
from server.talk import ask, cashier, echo, reply, user

from weebill import Agent, ToolContext, chain, step
from weebill.errors import ModelError, UsageError
from weebill.events import Usage
from weebill.models.contract import Finish
from weebill.server import asgi_app
from weebill.storage import MemoryStore, memory_tools
from weebill.testing import Delayed, ScriptedModel, call
from weebill.tools import ask_in_terminal
from weebill.workflows import preferred_language

HELLO = {"model": "agent", "messages": [user("Hi")]}
PRIVATE = ["v1/chat/completions", "v1/responses", "v1/embeddings", "v1/models", "mcp", "chat/run"]
PATIENCE = 60


def test_a_key_guards_all_but_the_pages_files(serve):
    with httpx2.Client(base_url=serve(echo(), api_key="sesame")) as http:
        for given in ("", "Bearer wrong", "Basic sesame", "Bearer sésame"):
            headers = {"authorization": given.encode()}
            refusals = [http.post(path, json=HELLO, headers=headers) for path in PRIVATE]
            assert {each.json()["error"]["code"] for each in refusals} == {"invalid_api_key"}
            assert {each.status_code for each in refusals} == {401}
        assert http.post(
            PRIVATE[0], json=HELLO, headers={"authorization": "Bearer sesame"}
        ).is_success
        assert "frame-ancestors 'none'" in http.get("/").headers["content-security-policy"]
        assert http.get("/weebill/%2e%2e/service.py").status_code == 404


@pytest.mark.parametrize("key", [None, "sesame"])
def test_a_web_page_cannot_drive_it(serve, key):
    agent = echo()
    url = serve(agent, api_key=key)
    with httpx2.Client(base_url=url, headers={"authorization": "Bearer sesame"}) as http:
        for headers in (
            {"origin": "https://shop.example"},
            {"origin": "null"},
            {"origin": "http://127.0.0.1:1"},
            {"host": "shop.example", "origin": "http://shop.example"},
            {"host": "127.0.0.1.shop.example"},
            {"host": "[::"},
        ):
            statuses = {
                http.post(path, json=HELLO, headers=headers).status_code for path in PRIVATE
            }
            assert statuses == {403}, headers
        assert agent.model.requests == []
        for headers in ({"origin": url}, {"host": "localhost:80"}, {"host": "[::1]:80"}):
            assert http.post(PRIVATE[0], json=HELLO, headers=headers).is_success


def test_a_host_and_an_origin_can_be_allowed(serve):
    page = "https://shop.example"
    url = serve(echo(), api_key="sesame", hosts=["ai.example"], origins=[page])
    with httpx2.Client(base_url=url, headers={"origin": page, "host": "ai.example"}) as http:
        asking = {"access-control-request-method": "POST"}
        asking["access-control-request-headers"] = "authorization"
        answers = [
            http.options(PRIVATE[0], headers=asking),
            http.post(PRIVATE[0], json=HELLO, headers={"authorization": "Bearer sesame"}),
        ]
    assert [(a.status_code, a.headers["access-control-allow-origin"]) for a in answers] == [
        (200, page)
    ] * 2


@pytest.mark.parametrize(("key", "status"), [(None, 403), ("sesame", 200)])
@pytest.mark.parametrize("reached_at", ["http://192.0.2.1", "http://127.0.0.1"])
async def test_another_machine_needs_a_key_however_the_app_is_hosted(key, status, reached_at):
    # In memory: no packet goes to these addresses.
    transport = httpx2.ASGITransport(asgi_app(echo(), api_key=key), client=("192.0.2.2", 1))
    async with httpx2.AsyncClient(transport=transport, base_url=reached_at) as http:
        answer = await http.get("/v1/models", headers={"authorization": "Bearer sesame"})
    assert answer.status_code == status


@pytest.mark.parametrize(
    ("apps", "options", "cause"),
    [
        (echo().session(), {}, "every client would share"),
        (chain(step(str), preferred_language(echo().session())), {}, "every client would share"),
        (Agent(tools=[echo(name="inner").session()]), {}, "every client would share"),
        ([echo(), echo()], {}, "same name"),
        (print, {}, "An agent or a workflow"),
        ((), {"api_key": ""}, "not empty"),
        ((), {"hosts": ["ai.example"]}, "needs an API key"),
        ((), {"origins": ["*"]}, "no origin"),
    ],
)
def test_an_unsafe_set_up_is_refused(apps, options, cause):
    with pytest.raises(UsageError, match=cause):
        asgi_app(apps, **options)


def test_mounted_in_a_service_it_keeps_that_services_users_apart(host):
    def whoami(context: ToolContext) -> str:
        """Who is asking."""
        return f"{context.namespace} at {context.deps}"

    def play(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else call("whoami")

    service, agent = FastAPI(), Agent(tools=[whoami], model=ScriptedModel(play))
    service.mount("/ai", asgi_app(agent, user=lambda r: r.headers.get("x-user"), deps="the shop"))
    url = f"{host(service)}/ai"
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        said = reply(client, "?", model="agent", user="bo", extra_headers={"x-user": "ada"})
        assert said.content == "ada at the shop"
        with pytest.raises(openai.AuthenticationError):
            ask(client, "?", model="agent", user="ada")
    assert "<weebill-chat>" in httpx2.get(url, follow_redirects=True).text


def remembering(store):
    def play(request):
        last = request.messages[-1]
        if last.role == "tool":
            return last.content
        key, _, value = last.content.partition(": ")
        return call("remember", key=key, value=value) if value else call("list_memories")

    return Agent(tools=memory_tools(store), model=ScriptedModel(play))


def test_clients_that_share_a_key_share_no_memory(connect):
    agent = remembering(MemoryStore(embedder=False))
    agent.run_sync("The owner's city: Oslo")
    client = connect(agent, api_key="sesame")

    def said(text, **who):
        return reply(client, text, model="agent", **who).content

    assert "must send a `user`" in said("A stranger's city: Lima")
    assert "must send a `user`" in said("List.")
    assert said("Ada's city: Perth", user="ada") == "Saved."
    assert said("List.", extra_headers={"weebill-user": "ada"}) == "Ada's city: Perth"
    assert said("List.", user="bo") == "Memory is empty."
    assert reply(connect(agent), "List.", model="agent").content == "The owner's city: Oslo"


def test_nameless_clients_of_a_shared_server_meet_in_no_namespace(connect):
    seen = []

    def look(context: ToolContext) -> None:
        """Look."""
        seen.append(context.namespace)

    agent = Agent(tools=[look], model=ScriptedModel([call("look"), "Seen."] * 4))
    client = connect(agent, chain(agent, name="flow"), api_key="sesame")
    for name in ("agent", "flow") * 2:
        ask(client, "Look.", model=name)
    assert len(set(seen) - {None}) == 4


@pytest.mark.parametrize("approve", [None, "pause", ask_in_terminal])
def test_a_confirm_tool_does_not_run_through_the_api(connect, approve):
    paid = []
    client = connect(cashier(paid, lambda _: call("pay", amount=5), approve=approve))
    said = reply(client, "Pay 5.", model="agent")
    assert "cannot ask for an approval" in said.content
    ask(client, "Pay 5.", said, "yes", model="agent")
    assert paid == []


def test_the_agents_own_approver_decides_and_a_failure_does_not_pay_again(connect):
    paid, turns = [], [call("pay", amount=5), ModelError("It died.")] * 3
    client = connect(cashier(paid, turns, approve=lambda request: True))
    with pytest.raises(openai.InternalServerError, match="had been called: pay"):
        ask(client.with_options(max_retries=2), "Pay 5.", model="agent")
    assert paid == [5]


def test_the_applications_own_error_stays_in_the_log(connect, caplog):
    def broken(text):
        raise KeyError("ada's address")

    with pytest.raises(openai.InternalServerError) as failed:
        ask(connect(step(broken)), "Hi", model="broken")
    assert "address" not in str(failed.value) and "ada's address" in caplog.text


def test_a_request_starts_no_download_and_names_no_file_or_address(connect, monkeypatch, tmp_path):
    from weebill.engine.downloads import repository_files

    looked_up = []
    monkeypatch.setattr(repository_files, "look_up", looked_up.append)
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path))
    monkeypatch.setenv("WEEBILL_DOWNLOAD", "yes")
    (file := tmp_path / "private.gguf").write_bytes(b"GGUF")
    client = connect(Agent(model="smollm2-135m", download=True), models=None)
    for name in ("agent", "smollm2-135m"):
        with pytest.raises(openai.NotFoundError, match="weebill pull smollm2-135m"):
            ask(client, "Hi", model=name)
    for name in (str(file), "hf:owner/repo", str(client.base_url)):
        with pytest.raises(openai.NotFoundError, match="There is no model"):
            ask(client, "Hi", model=name)
    with pytest.raises(openai.NotFoundError, match="weebill pull minilm"):
        client.embeddings.create(model="minilm", input="Hi")
    assert looked_up == []


def begin(url, path, body, length=None):
    """A connection on which a request has been sent."""
    data = json.dumps(body).encode()
    connection = socket.create_connection(("127.0.0.1", httpx2.URL(url).port), PATIENCE)
    head = f"POST /{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length or len(data)}"
    connection.sendall(f"{head}\r\n\r\n".encode() + data)
    return connection


def test_a_large_body_is_refused_before_it_is_read(serve):
    url = serve(echo(), max_body=1000)
    with begin(url, PRIVATE[0], HELLO, length=10**9) as connection:
        assert b" 413 " in connection.recv(100)
    unstated = httpx2.post(f"{url}/{PRIVATE[0]}", content=iter([b" " * 600] * 2))
    assert (unstated.status_code, unstated.json()["error"]["code"]) == (413, "request_too_large")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", PRIVATE[:2])
def test_a_full_server_refuses_and_a_disconnect_cancels_the_run(serve, path, stream):
    speaking, ended, endings = threading.Event(), threading.Event(), []

    def observe(event):
        if event.type == "text":
            speaking.set()
        if event.type == "run_end":
            endings.append(event.result.stop_reason)
            ended.set()

    model = ScriptedModel([["Let me ", "think ", Delayed(600)], "Here."])
    url = serve(Agent(model=model, on_event=observe, step_timeout=None), max_requests=1)
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0) as client:
        with begin(url, path, HELLO | {"input": "Hi", "stream": stream}):
            assert speaking.wait(PATIENCE)
            with pytest.raises(openai.RateLimitError) as full:
                ask(client, "Hi", model="agent")
            assert full.value.response.headers["retry-after"] == "1"
        assert ended.wait(PATIENCE) and endings == ["cancelled"]
        assert reply(client.with_options(max_retries=3), "Hi", model="agent").content == "Here."


async def test_clients_at_once_each_get_their_own_answer(serve):
    count, everybody = 64, None

    async def note(text: str, context: ToolContext) -> str:
        """Take a note."""
        nonlocal everybody
        context.state.setdefault("notes", []).append(text)
        everybody = everybody or asyncio.Barrier(count)
        await everybody.wait()
        return " ".join(context.state["notes"])

    def play(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else call("note", text=last.content)

    url = serve(Agent(tools=[note], model=ScriptedModel(play)))
    secrets = [f"secret-{number}" for number in range(count)]
    async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        answers = await asyncio.gather(*(ask(client, each, model="agent") for each in secrets))
    assert [each.choices[0].message.content for each in answers] == secrets


@pytest.mark.parametrize(("options", "cached"), [({}, 4), ({"api_key": "sesame"}, 0)])
def test_a_shared_server_does_not_tell_how_much_of_a_prompt_it_had_seen(connect, options, cached):
    model = ScriptedModel([["Hi.", Finish(usage=Usage(9, 4, 1))]])
    usage = ask(connect(models=model, **options), "Hi").usage
    assert (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens) == (9, cached)


def test_a_clients_system_message_is_not_offered_to_the_cache_on_disk(connect):
    model = ScriptedModel(["Hi."] * 2)
    client = connect(Agent("Be brief.", model=model), models=model)
    for name in ("agent", "scripted"):
        ask(client, {"role": "system", "content": "Ada's address"}, "Hi", model=name)
    assert all("address" in str(each.messages) for each in model.requests)
    assert not any("address" in str(each.opening) for each in model.requests)


def test_nor_is_a_clients_schema(connect):
    model = ScriptedModel(['"Ada"'])
    form = {"type": "json_schema", "json_schema": {"name": "who", "schema": {"enum": ["Ada"]}}}
    ask(connect(Agent("Be brief.", model=model)), "Who?", model="agent", response_format=form)
    (request,) = model.requests
    assert "Ada" in str(request.messages)
    assert [each.content for each in request.opening] == ["Be brief."]
