"""Limits of docs/limits.md, and the promise that a schema never leaves the process."""

import contextlib
import json

import pytest

from weebill import Agent, Tool
from weebill.core.lenient_json import Unreadable, read_value
from weebill.errors import DefinitionError
from weebill.testing import FakeServer, ScriptedModel, call
from weebill.tools import call_tool


@pytest.mark.parametrize(("count", "made"), [(32, 32), (33, 0)])
async def test_a_step_makes_at_most_32_calls(count, made):
    def ring(bell: int) -> str:
        return "rung"

    calls = [call("ring", bell=bell) for bell in range(count)]
    model = ScriptedModel([calls, "Done."])
    result = await Agent(tools=[ring], model=model, profile="off", max_tokens=99).run("Ring.")
    assert len(result.calls) == made
    assert ("at most 32 calls" in str(model.requests[-1].messages)) == (not made)


def test_a_tools_name_has_at_most_128_characters():
    assert len(Tool(name="t" * 128, parameters={}, function=dict).name) == 128
    with pytest.raises(DefinitionError, match="128"):
        Tool(name="t" * 129, parameters={}, function=dict)


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"$ref": "URL/a.json"}}},
        {"properties": {"a": {"$dynamicRef": "URL/a.json#a"}}},
        {"$schema": "URL/draft", "properties": {"a": {"type": "integer"}}},
        # The inner $id makes a reference that looks local point to the server.
        {
            "$defs": {"b": {"$id": "b.json"}},
            "properties": {"a": {"$id": "URL/a.json", "$ref": "b.json"}},
        },
    ],
)
async def test_no_reference_is_fetched_when_a_schema_is_defined_or_checked(schema, monkeypatch):
    with FakeServer([]) as server:
        connections = []
        monkeypatch.setattr("socket.socket.connect", lambda _, to: connections.append(to))
        parameters = json.loads(json.dumps(schema).replace("URL", server.url))
        with contextlib.suppress(DefinitionError):
            tool = Tool(name="take", parameters=parameters, function=lambda a: a)
            assert not (await call_tool(tool, {"a": "text"})).ok
        monkeypatch.undo()
    assert connections == []


def test_loose_punctuation_is_mended_up_to_100_000_characters():
    assert read_value("{text: 'a' size: 1}") == {"text": "a", "size": 1}
    with pytest.raises(Unreadable, match="100,000"):
        read_value(f"{{text: '{'a' * 100_000}' size: 1}}")
