"""What the model reads of a server's results, and lists that the SDK alone would refuse."""

import json
import sys

import pytest
from mcp import types
from mcp.server import MCPServer, Server

from weebill import Agent
from weebill.mcp import MCPTools
from weebill.testing import ScriptedModel, call
from weebill.tools import call_tool

RIDES = [{"id": n, "fare": n} for n in range(400)]

# The SDK's own servers cannot send such a list.
BY_HAND = """
import json, sys
tools = [
    {"name": "empty", "inputSchema": {}, "outputSchema": {}},
    {"name": "none"},
    {"name": "listy", "inputSchema": {"type": "array"}},
    {"name": "sound", "inputSchema": {"type": "object"}},
]
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "toy", "version": "1"},
        },
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }.get(asked["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


async def test_an_odd_schema_does_not_cost_the_other_tools(caplog):
    async with MCPTools([sys.executable, "-c", BY_HAND], confirm=False) as tools:
        assert [tool.name for tool in tools] == ["empty", "none", "sound"]
        assert (await call_tool(tools.get("empty"))).text == "pong"
    assert "listy" in caplog.text


async def test_a_summary_and_its_data_are_both_read_and_the_rows_can_be_queried():
    async def list_tools(context, request):
        return types.ListToolsResult(tools=[types.Tool(name="a", input_schema={"type": "object"})])

    async def answer(context, request):
        summary = types.TextContent(text="Found 400.")
        return types.CallToolResult(content=[summary], structured_content={"rides": RIDES})

    model = ScriptedModel([call("a"), call("query_rows", get="max(fare)"), "399."])
    server = Server("toy", on_list_tools=list_tools, on_call_tool=answer)
    async with MCPTools(server, confirm=False) as tools:
        result = await Agent(tools=tools, model=model).run("The dearest?")
    shown = json.loads(model.requests[1].messages[-1].content)
    assert (shown["text"], shown["data"]["rides"]["first"]) == ("Found 400.", RIDES[:2])
    assert result.calls[1].result["rows"] == RIDES[-1:]


@pytest.mark.parametrize(
    ("kind", "value"),
    [(list[dict], RIDES[:2]), (dict[str, int], RIDES[0]), (list[str], ["a", "1"]), (int, 5)],
)
async def test_text_that_repeats_the_data_is_read_once(kind, value):
    server = MCPServer("toy")

    @server.tool()
    def look() -> kind:
        return value

    async with MCPTools(server, confirm=False) as tools:
        assert (await call_tool(tools.get("look"))).text == json.dumps(value)
