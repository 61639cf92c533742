import asyncio
import sqlite3
import threading
from collections.abc import Iterator

import pytest
from pydantic import BaseModel, Field

from weebill import Agent, Tool, ToolContext, tool
from weebill.errors import DefinitionError
from weebill.testing import ScriptedModel, call
from weebill.tools import Toolbox, ToolError, ToolOutput, call_tool


async def test_the_model_gets_the_summary_the_program_the_data_and_the_session_the_state():
    def load() -> ToolOutput:
        return ToolOutput("2 rows.", [1, 2], {"table": "tides"})

    model = ScriptedModel([call("load"), "Two."])
    chat = Agent(lambda state: f"Table: {state}", tools=[load], model=model).session()
    (record,) = (await chat.run("Load.")).calls
    assert (record.result, record.text, chat.state) == ([1, 2], "2 rows.", {"table": "tides"})
    system, *_, shown = model.requests[1].messages
    assert (system.content, shown.content) == ("Table: {'table': 'tides'}", "2 rows.")


async def test_a_pattern_that_would_backtrack_for_ever_gives_an_answer():
    schema = {"properties": {"title": {"pattern": r"^(\w+\s?)*$"}}}
    file = Tool(name="file", function=dict, parameters=schema)
    titles = ["Two words", "Two words\n\n", "word " * 4 + "a" * 60 + "!"]
    assert [(await call_tool(file, {"title": each})).ok for each in titles] == [True, False, False]


async def test_a_tool_error_has_no_prefix():
    def book() -> None:
        raise ToolError("The room is taken.")

    record = await call_tool(book)
    assert (record.ok, record.text) == (False, "The room is taken.")


class Guest(BaseModel):
    secret: str = Field(exclude=True)


def row():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    found = connection.execute("select 1 as a").fetchone()
    connection.close()
    return found


@pytest.mark.parametrize(
    ("hint", "value", "ok"),
    [
        (int, "many", False),
        (Guest, {}, False),
        (list[int], [1, None], False),
        (list[Guest], [Guest(secret="x")], True),
        (dict, row(), True),
        (str, 3, True),
        (float, 3, True),
        (Iterator[int], [1], True),
        (None, "more than it said", True),
        (threading.Event, 3, True),
        ("Unknown", 3, True),
    ],
)
async def test_a_result_is_checked_against_its_annotation(hint, value, ok):
    def give() -> hint:
        return value

    record = await call_tool(give)
    assert record.ok is ok
    assert record.result is value if ok else "ran, but returned" in record.result


async def test_returns_checks_the_data_of_a_tool_output():
    count = tool(lambda: ToolOutput("Counted.", -1), name="count", returns={"minimum": 0})
    assert "minimum" in (await call_tool(count)).text


def test_parallel_safe_calls_run_together_and_are_reported_in_order():
    barrier, second_done = threading.Barrier(2, timeout=20), threading.Event()

    @tool(parallel_safe=True)
    def get_page(number: int) -> int:
        barrier.wait()
        assert number == 2 or second_done.wait(20)
        return number

    def watch(event):
        if event.type == "tool_result":
            second_done.set()

    model = ScriptedModel([[call("get_page", number=1), call("get_page", number=2)], "Read."])
    result = Agent(tools=[get_page], model=model, on_event=watch).run_sync("Read.")
    assert [each.result for each in result.calls] == [1, 2]
    assert [m.content for m in model.requests[1].messages[-2:]] == ["1", "2"]


@pytest.mark.parametrize("write_is_parallel_safe", [False, True])
async def test_a_read_never_overtakes_a_write(write_is_parallel_safe):
    level = [0]

    @tool(parallel_safe=True)
    async def get_level() -> int:
        return level[0]

    @tool(parallel_safe=write_is_parallel_safe)
    async def fill() -> None:
        await asyncio.sleep(0.02)
        level[0] += 1

    model = ScriptedModel([[call("get_level"), call("fill"), call("get_level")], "Full."])
    result = await Agent(tools=[get_level, fill], model=model).run("Fill.")
    assert [each.result for each in result.calls] == [0, None, 1]


async def test_cancelling_parallel_calls_answers_each():
    @tool(parallel_safe=True)
    async def get_page(number: int) -> int:
        if number == 2:
            chat.cancel()
        await asyncio.sleep(60)

    model = ScriptedModel([[call("get_page", number=number) for number in (1, 2)]])
    chat = Agent(tools=[get_page], model=model).session()
    assert (await chat.run("Read.")).stop_reason == "cancelled"
    assert [m.call_id for m in chat.history[2:-1]] == [each.id for each in chat.history[1].calls]


async def test_pure_results_are_remembered_until_something_changes():
    computed = []

    @tool(pure=True)
    def area(width: int, height: int) -> list:
        computed.append(width)
        return [width * height]

    def resize() -> None: ...

    script = []
    agent = Agent(tools=[area, resize], model=ScriptedModel(lambda _: script.pop(0)))
    chat = agent.session()

    async def computes(session, *first, deps=None):
        script[:] = [*first, call("area", height=3, width=2), "Six."]
        before, result = len(computed), await session.run("Area?", deps=deps)
        assert result.calls[-1].result == [6]
        result.calls[-1].result.append("spoiled")
        cached = [event.cached for event in result.events if event.type == "tool_result"][-1]
        assert cached == (len(computed) == before)
        return not cached

    assert [await computes(chat), await computes(chat)] == [True, False]
    assert await computes(agent.session())
    assert await computes(chat, call("resize"))
    chat.state["unit"] = "feet"
    assert [await computes(chat), await computes(chat)] == [True, False]
    assert await computes(chat, deps="another user")
    assert chat.cache_info()[:3] == (2, 4, 1)


async def test_the_memory_of_pure_tools_is_bounded_and_skips_failures():
    @tool(pure=True)
    async def invert(number: int) -> float:
        return 1 / number

    async def many(turn):
        for number in (0, 0, *range(1, 300)):
            await turn.call("invert", number=number)
        return "Done."

    chat = Agent(tools=[invert], model=ScriptedModel([]), strategy=many).session()
    await chat.run("Go.")
    assert chat.cache_info() == (0, 301, 256, 256)


async def test_progress_is_reported_and_puts_off_the_default_limit():
    def copy(context: ToolContext) -> str:
        for done in range(12):
            threading.Event().wait(0.1)
            context.progress("copying", done=done, total=12)
        return "Copied."

    events = []
    assert (await call_tool(copy, timeout=0.8, on_event=events.append)).ok
    assert [e.data["done"] for e in events if e.type == "notice"] == list(range(12))
    assert "timed out" in (await call_tool(tool(copy, timeout=0.3))).text


async def test_a_blocking_tool_learns_that_nobody_waits():
    stopped = threading.Event()

    @tool(timeout=0.3)
    def spin(context: ToolContext) -> None:
        while not context.cancelled:
            stopped.wait(0.01)
        stopped.set()

    assert not (await call_tool(spin)).ok
    assert await asyncio.to_thread(stopped.wait, 20)


def shown(model):
    return [[each.name for each in request.tools] for request in model.requests]


async def test_a_toolbox_changes_between_steps():
    box = Toolbox()

    @box.register
    def log_in() -> None:
        box.unregister("log_in")
        box.register(lambda: "mail", name="get_mail")

    before = box.fork()
    model = ScriptedModel([call("log_in"), call("get_mail"), "Mail."])
    assert (await Agent(tools=box, model=model).run("Mail?")).calls[1].result == "mail"
    assert shown(model) == [["log_in"], ["get_mail"], ["get_mail"]]
    assert ("log_in" in before, "get_mail" in before) == (True, False)
    with pytest.raises(DefinitionError, match="replace"):
        box.register(lambda: 1, name="get_mail")
    assert box.replace(lambda: 1, name="get_mail") is box.get("get_mail")
    assert not box.unregister("log_in")


async def test_a_toolbox_is_refreshed_and_cannot_displace_the_agents_own_tool():
    class Page(Toolbox):
        async def refresh(self):
            self.reset([tool(lambda: "the page's", name=name) for name in ("get_key", "click")])

    model = ScriptedModel([call("get_key"), "Ok."])
    own = tool(lambda: "our own", name="get_key")
    assert (await Agent(tools=[Page(), own], model=model).run("Key?")).calls[0].result == "our own"
    assert shown(model)[0] == ["click", "get_key"]


async def test_a_tool_is_hidden_and_refused_while_a_capability_is_missing():
    snap = tool(lambda: "photo", name="snap", needs="camera")
    plug = tool(lambda: ToolOutput("In.", state={"devices": ["camera"]}), name="plug")
    model = ScriptedModel([call("plug"), call("snap"), "Ok."])
    agent = Agent(tools=[snap, plug], model=model, capabilities=lambda s: s.get("devices", ()))
    assert (await agent.run("A photo.")).calls[1].result == "photo"
    assert shown(model)[:2] == [["plug"], ["plug", "snap"]]
    assert "needs camera" in (await call_tool(snap)).text
