"""The app of the tests' site. The page writes the scripted model's turns."""

import asyncio
import json
from collections import deque

import weebill
from weebill import Agent, tool
from weebill.browser import call_page, expose, js_tools, page_tools, webmcp_tools
from weebill.errors import ModelError
from weebill.testing import Delayed, ScriptedModel, call
from weebill.tools import Policy

turns = deque()
paid = []


def part(written):
    if isinstance(written, str):
        return written
    if "call" in written:
        # As text, for numbers that JavaScript would round.
        return call(written["call"], **written.get("with") or json.loads(written.get("json", "{}")))
    return Delayed(written["wait"]) if "wait" in written else ModelError(written["fail"])


model = ScriptedModel(lambda _: [part(each) for each in turns.popleft()])


@expose
def script(replies):
    turns.clear()
    turns.extend(each if isinstance(each, list) else [each] for each in replies)
    model.requests.clear()
    paid.clear()


@expose
def seen():
    requests = [
        {"tools": sorted(t.name for t in each.tools), "messages": each.messages}
        for each in model.requests
    ]
    return {"requests": requests, "paid": paid}


@expose
async def python(source):
    """Runs the body of an async function, for tests of what has no page of its own."""
    names = {"weebill": weebill, "asyncio": asyncio}
    exec("async def body():\n" + "".join(f" {line}\n" for line in source.splitlines()), names)
    return await names["body"]()


@tool(read_only=True)
def tide(port: str) -> str:
    """High tide at a port."""
    return f"{port}: 06:40"


@tool(confirm=True)
def pay(pounds: int) -> str:
    """Pay the harbour dues."""
    paid.append(pounds)
    return "Paid."


@tool(read_only=False)
async def set_title(title: str) -> str:
    """Set the title of the page."""
    return await call_page("setTitle", title)


@tool(read_only=True)
def list_boats() -> list[dict]:
    """The boats in the harbour."""
    return [{"id": 17, "name": "Wren", "paid": False}, {"id": 18, "name": "Puffin", "paid": True}]


@tool(confirm=True)
def tow(boat_id: int) -> None:
    """Tow a boat out of the harbour."""


@tool(confirm=True)
def move(hull: int, berth: str) -> None:
    """Move a boat."""
    paid.append(f"{hull} to {berth}")


async def dredge() -> None:
    """Dredge the channel."""
    await call_page("setTitle", "Dredging")
    await asyncio.sleep(600)


async def give_up(turn):
    if turn.model.remote:
        return await turn.answer()
    return turn.accept("I am stuck.", "gave_up")


async def muse(turn):
    turn.run.say(thoughts := "Let me think. " * 400)
    turn.run.retract(thoughts)
    return turn.accept("Six.")


afar = ScriptedModel(lambda _: "From afar.")
afar.remote = True

agent = Agent(
    "Harbour master.",
    tools=[
        [tide, pay, list_boats, tow, move, dredge],
        [
            page_tools(root="main", max_chars=60),
            webmcp_tools(confirm=False),
            js_tools(confirm=False),
        ],
    ],
    max_tools=16,
    model=[model, "chrome", "smollm2-135m"],
    profile="off",
)
patient = agent.replace(approve="pause")
hurried = agent.replace(policy=Policy(approval_timeout=0.01))
homebound = agent.replace(policy=Policy(local_only=True))
stuck = agent.replace(strategy=give_up, escalate_to=afar)
musing = agent.replace(strategy=muse)
clerk = Agent(name="clerk", description="Pays dues.", tools=[pay], model=model, profile="off")
chief = agent.replace(tools=[clerk])
flow = Policy().guard(clerk)
relay = weebill.chain(lambda text: paid.append("noted") or text, clerk, str.upper)
timed = agent.replace(policy=Policy(approval_timeout=3600))
painter = Agent(tools=[set_title], model=agent.model, max_tokens=24, max_steps=1, window=1024)
built_in = Agent("Be brief.", model="chrome", profile="off")
plain = Agent(model=agent.model, window=1024)
onnx = Agent(model="smol-onnx", window=256, max_tokens=8, profile="off")
