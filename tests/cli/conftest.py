import io
import json
import sys
from typing import NamedTuple

import pytest

from weebill.cli import main

# Its model does what the last message tells it to.
DESK = '''
import pathlib, time
from weebill import Agent, chain, tool
from weebill.testing import Delayed, ScriptedModel, call

def find_order(id: str) -> str:
    """Look up an order."""
    print("noise from the tool")
    return "shipped" if id == "A-1" else "\\x1b]0;owned\\x07\\x1b[2Jlost"

@tool(confirm=True)
def refund(id: str) -> str:
    """Refund an order."""
    with open("refunds", "a") as file:
        file.write(id)
    return "refunded"

def nap(id: str) -> str:
    """Wait for an order."""
    time.sleep(600)

def play(request):
    last = request.messages[-1]
    asked = [each.content for each in request.messages if each.role == "user"]
    if last.role == "tool":
        return f"It is {last.content}."
    verb, _, rest = last.content.partition(" ")
    if verb in ("find_order", "refund", "nap"):
        return call(verb, id=rest)
    if verb == "recite":
        return list(pathlib.Path(rest).read_text())
    if verb == "stall":
        return ["Let me see. ", Delayed(600)]
    return "Heard: " + " | ".join(asked)

agent = Agent(model=ScriptedModel(play), tools=[find_order, refund, nap], name="desk")
flow = chain(agent, str.upper)
'''


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, and a working folder with `desk.py`."""
    monkeypatch.setenv("WEEBILL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "desk.py").write_text(DESK)
    yield tmp_path / "home"
    sys.modules.pop("desk", None)


@pytest.fixture
def weebill(capsys, monkeypatch):
    """Runs a command line in this process."""

    def run(*words, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return Ran(main(words), *capsys.readouterr())

    return run


@pytest.fixture
def desk(weebill):
    return lambda *words, stdin="": weebill("run", "--agent", "desk.py", *words, stdin=stdin)
