"""`weebill serve --http`, and which of a file's agents it offers."""

import contextlib
import json
import math
import signal
import socket
import subprocess
import sys

import openai
import pytest
from server.talk import TOOLS, ask, calls_in, reply

from weebill.cli import main
from weebill.errors import UsageError
from weebill.server.discovery import apps_in
from weebill.testing import FakeServer, call

APP = """
from weebill import Agent, chain, step
from weebill.tools import Policy

def ask_the_ledger(question: str) -> str:
    return ledger.run_sync(question).text

ledger, vault, _draft = Agent(name="ledger"), Agent(name="vault"), Agent(name="draft")
helper = Agent()
shout = chain(helper, step(str.upper), name="shout")
agent = Agent(name="desk", tools=[ask_the_ledger], policy=Policy(local_only=True))
safe = Policy().guard(vault)
other = Agent()
chat = other.session()
"""


@contextlib.contextmanager
def serving(*words):
    command = [sys.executable, "-m", "weebill", "serve", "--http", "--port", "0", *words]
    with subprocess.Popen([*command, "--output", "ndjson"], stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with openai.OpenAI(base_url=f"{url}/v1", api_key="sesame", max_retries=0) as client:
                yield client
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.fixture
def app(tmp_path):
    (tmp_path / "served_app.py").write_text(APP)
    return str(tmp_path / "served_app.py")


def test_what_is_under_anothers_policy_is_not_offered_by_itself(app):
    apps = apps_in(app)
    assert list(apps) == ["desk", "agent", "shout", "vault", "other"]
    assert apps["vault"] is sys.modules["served_app"].safe
    assert list(apps_in(f"{app}:shout")) == ["shout"]
    with pytest.raises(UsageError, match="defines no 'nobody'"):
        apps_in(f"{app}:nobody")


def test_it_serves_the_file_and_the_model_behind_a_key(app):
    with (
        FakeServer(["Hello.", "Hello.", call("find_order", order_id="A-1")]) as model,
        serving(app, "--model", model.url, "--api-key", "sesame") as client,
    ):
        assert reply(client, "Hi", model="desk").content == "Hello."
        assert reply(client, "Hi", model="shout").content == "HELLO."
        assert calls_in(reply(client, "A-1?", model="fake", tools=TOOLS))[0][0] == "find_order"
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--http", "--host", "0.0.0.0"], "needs a key"),
        (["--http", "--allow-host", "ai.example"], "needs an API key"),
        (["app.py", "--port", "9"], "--port goes with --http"),
        ([], "or pass --http"),
    ],
)
def test_bad_flags_are_refused(words, cause, capsys):
    assert main(["serve", *words]) == 64
    assert cause in capsys.readouterr().err


def test_a_port_that_is_taken_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", "--http", "--port", port]) == 64
    assert f"port {port}" in capsys.readouterr().err


@pytest.mark.real_model
def test_without_a_file_it_serves_the_models_on_this_device(native_model, english_embedder):
    with serving() as client:
        assert {native_model, english_embedder} <= {model.id for model in client.models.list()}
        named = {"type": "function", "function": {"name": "find_order"}}
        for choice in ("auto", named):
            options = {"model": native_model, "tools": TOOLS, "tool_choice": choice}
            said = reply(client, "Where is order A-12?", **options)
            assert calls_in(said) == [("find_order", {"order_id": "A-12"})]

        texts = ["a kitten", "a cat", "a tax return"]
        packed = client.embeddings.create(model=english_embedder, input=texts)
        kitten, cat, tax = (each.embedding for each in packed.data)
        assert math.dist(kitten, cat) < math.dist(kitten, tax) and packed.usage.total_tokens == 13
        plain = client.embeddings.create(
            model=english_embedder, input="a cat", encoding_format="float"
        )
        assert plain.data[0].embedding == pytest.approx(cat, abs=0.01)
        for wrong in ({"input": [[1, 2]]}, {"dimensions": 3}, {"model": native_model}):
            with pytest.raises(openai.BadRequestError):
                client.embeddings.create(**{"model": english_embedder, "input": "a"} | wrong)
        with pytest.raises(openai.BadRequestError, match="cannot chat"):
            ask(client, "Hi", model=english_embedder)
