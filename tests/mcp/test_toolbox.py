"""What becomes of a server's tools. The servers are the SDK's, in this process."""

import asyncio

import pytest
from mcp import MCPError, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver import Context

from weebill import Agent
from weebill.errors import UsageError
from weebill.mcp import MCPConnectionError, MCPTools
from weebill.testing import ScriptedModel, call
from weebill.tools import Policy, call_tool


def listed(name, schema=None, **hints):
    annotations = types.ToolAnnotations(**hints or {"destructive_hint": False})
    return types.Tool(name=name, input_schema=schema or {"type": "object"}, annotations=annotations)


def server_of(tools, answer=lambda request: [types.TextContent(text=request.name)]):
    """It lists two tools a page."""

    async def list_tools(context, request):
        start = int(request.cursor or 0) if request else 0
        more = str(start + 2) if start + 2 < len(tools) else None
        return types.ListToolsResult(tools=tools[start : start + 2], next_cursor=more)

    async def call_tool(context, request):
        return types.CallToolResult(content=answer(request))

    return Server("toy", on_list_tools=list_tools, on_call_tool=call_tool)


@pytest.mark.parametrize("include", [["a", "e f"], lambda name: name[0] in "ae"])
async def test_every_page_is_read_then_filtered_and_prefixed(include):
    server = server_of([listed(name) for name in ("a", "b", "c", "d", "e f")])
    async with MCPTools(server, prefix="sea_", include=include) as tools:
        assert [tool.name for tool in tools] == ["sea_a", "sea_e_f"]
        assert (await call_tool(tools.get("sea_e_f"))).text == "e f"


async def test_a_misspelt_name_is_refused_each_time():
    tools = MCPTools(server_of([listed("tide")]), include="tides")
    for _ in range(2):
        with pytest.raises(UsageError, match=r"no tool 'tides'\. It has: tide"):
            await tools.refresh()
    tools.close()


async def test_one_unusable_tool_does_not_cost_the_others(caplog):
    broken = {"type": "object", "properties": {"a": {"$ref": "https://schemas.invalid/a"}}}
    async with MCPTools(server_of([listed("odd", broken), listed("fine")])) as tools:
        assert [tool.name for tool in tools] == ["fine"]
    assert "odd" in caplog.text


async def test_annotations_become_hints_unless_overruled():
    server = server_of(
        [
            listed("peek", read_only_hint=True, open_world_hint=False),
            listed("browse", read_only_hint=True),
            listed("add", destructive_hint=False, open_world_hint=False),
            listed("post", read_only_hint=False),
            types.Tool(name="get_rid", input_schema={"type": "object"}),
        ]
    )
    async with MCPTools(server) as tools, MCPTools(server, confirm=False) as trusted:
        hints = [(tool.reads, tool.parallel_safe, tool.confirm, tool.external) for tool in tools]
        assert hints == [
            (True, True, False, False),
            (True, True, False, True),
            (False, False, False, False),
            (False, False, True, True),
            (False, False, True, True),
        ]
        refused = await call_tool(trusted.get("get_rid"), policy=Policy(local_only=True))
        assert "local-only" in refused.text
        assert not (await call_tool(tools.get("get_rid"))).ok
        assert (await call_tool(trusted.get("get_rid"))).ok


async def test_a_tool_that_a_call_adds_is_there_at_the_next_step():
    offered = [listed("log_in")]
    server = server_of(offered, lambda _: offered.append(listed("pay")) or [])
    async with MCPTools(server) as tools:
        model = ScriptedModel([call("log_in"), "In."])
        await Agent(tools=tools, model=model).run("Log in.")
    assert [[tool.name for tool in each.tools] for each in model.requests] == [
        ["log_in"],
        ["log_in", "pay"],
    ]


async def test_a_change_that_the_server_announces_is_seen():
    server = MCPServer("toy", log_level="CRITICAL")

    @server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
    async def peek(context: Context) -> None:
        server.add_tool(lambda: "here", name="later")
        await context.notify_tools_changed()

    async with MCPTools(server) as tools:
        for _ in range(3):  # until the subscription has settled
            await asyncio.sleep(0.05)
            await tools.refresh()
        async with asyncio.timeout(60):
            while "later" not in tools:
                assert (await call_tool(tools.get("peek"))).ok
                await asyncio.sleep(0.02)
                await tools.refresh()


async def test_content_of_every_kind_becomes_text():
    note = types.TextResourceContents(uri="file:///note", text="A note.")
    content = [
        types.EmbeddedResource(resource=note),
        types.ResourceLink(name="chart", uri="file:///chart"),
        types.ImageContent(data="AAAA", mime_type="image/png"),
    ]
    async with MCPTools(server_of([listed("show")], lambda _: content)) as tools:
        assert (await call_tool(tools.get("show"))).text.splitlines() == [
            "A note.",
            "chart: file:///chart",
            "[image/png, which cannot be shown as text]",
        ]


async def test_an_error_of_the_protocol_is_a_failed_result():
    def refuse(request):
        raise MCPError(types.INVALID_PARAMS, "not today")

    async with MCPTools(server_of([listed("ask")], refuse)) as tools:
        record = await call_tool(tools.get("ask"))
    assert (record.ok, record.text) == (False, "not today")


async def test_too_many_tools_are_refused(monkeypatch):
    monkeypatch.setattr("weebill.mcp.connection.MAX_TOOLS", 3)
    with pytest.raises(MCPConnectionError, match="more than 3"):
        async with MCPTools(server_of([listed(name) for name in "abcde"])):
            pass
