"""Schemas that break grammars, or lose parts on the way to the prompt."""

import json
from typing import Annotated, Literal

import pytest
from agent.support import sent
from pydantic import Field

from weebill import Agent, Tool
from weebill.core.provider_schemas import relaxed, spelt_out
from weebill.errors import DefinitionError, ModelError
from weebill.testing import ScriptedModel, call
from weebill.tools import call_tool


def holding(field):
    return {"type": "object", "properties": {"a": field}, "required": ["a"]}


async def passes(field, value):
    tool = Tool(name="take", parameters=holding(field), function=dict)
    return (await call_tool(tool, {"a": value})).ok


@pytest.mark.parametrize("longest", [1999, 2000, 50000])
async def test_8_a_length_is_enforced_by_validation(longest):
    nested = holding({"type": "string", "maxLength": longest})
    assert await passes(nested, {"a": "x" * longest})
    assert not await passes(nested, {"a": "x" * (longest + 1)})


@pytest.mark.real_model
async def test_8_a_tool_without_properties_is_called_with_none(tiny_model):
    ping = Tool(name="ping", parameters={"type": "object", "properties": {}}, function=lambda: "up")
    agent = Agent(tools=[ping], model=tiny_model, required=["ping"])
    result = await agent.replace(max_steps=1, max_tokens=20).run("Ping.")
    assert (result.calls[0].arguments, result.calls[0].result) == ({}, "up")


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^B\d{2}$", "B07", "B7"),
        (r"^B\d{2}$", "B07", "B07\n"),
        (r"^B\d{2}$", "B07", "B٠٧"),
        ("[a-z]", "9x9", "99"),
        (r"^\p{Lu}[\p{L} ]+$", "Émile Zola", "émile"),
        (r"^(?<letter>[a-z])\k<letter>$", "aa", "ab"),
        (r"^[\w-.]+$", "a-b.c", "a/b"),
        (r"^[$[\]]\u{1F989}\$[^]$", "]🦉$\n", "a🦉$\n"),
    ],
)
async def test_9_a_pattern_means_what_json_schema_says(pattern, good, bad):
    field = {"type": "string", "pattern": pattern}
    assert (await passes(field, good), await passes(field, bad)) == (True, False)
    tool = Tool(name="take", parameters=holding(field), function=dict)
    assert repr(pattern) in (await call_tool(tool, {"a": bad})).text


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"pattern": "(unclosed"}, '"pattern"'),
        ({"pattern": r"\p{Script=Greek}"}, '"pattern"'),
        ({"patternProperties": {"(": {}}}, '"patternProperties"'),
        ({"$ref": "https://schemas.invalid/a.json"}, "never fetched"),
        ({"type": "text"}, "wrong at type"),
        (json.loads('{"items":' * 70 + "{}" + "}" * 70), "more than 64 levels"),
        ({"description": "x" * 1_000_000}, "more than 1,000,000 characters"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused_by_name(schema, words):
    with pytest.raises(DefinitionError, match=words):
        Agent(output=schema)


@pytest.mark.parametrize("native", [True, False])
async def test_10_limits_are_in_the_prompt_and_hold(native):
    def dim(level: Annotated[int, Field(ge=1, le=57)], zone: Literal["hall"] | None) -> None:
        raise AssertionError("It ran.")

    wrong = {"level": 400, "zone": None}
    turn = call("dim", **wrong) if native else json.dumps([{"name": "dim", "arguments": wrong}])
    model = ScriptedModel([turn, turn], native_tools=native)
    assert (await Agent(tools=[dim], model=model).run("Dim it.")).calls == []
    shown = f"{sent(model.requests[0])} {model.requests[0].tools}"
    assert "57" in shown and "hall" in shown


def test_references_that_multiply_are_spelt_out_only_so_far():
    levels = {
        str(level): {"properties": {str(n): {"$ref": f"#/$defs/{level + 1}"} for n in range(30)}}
        for level in range(8)
    }
    schema = {"$defs": levels | {"8": {}}, "$ref": "#/$defs/0"}
    assert len(json.dumps([relaxed(schema, schema), spelt_out(schema)])) < 200_000


async def test_22_a_pattern_is_never_sent_as_a_constraint_but_is_checked():
    replies = iter(['{"a": "0012"}', '{"a": "1204"}'])

    def reply(request):
        refuses = "(?!" in json.dumps(request.schema)
        return ModelError("NotSupportedError") if refuses else next(replies)

    pin = holding({"type": "string", "pattern": "^(?!00)[0-9]{4}$"})
    model = ScriptedModel(reply)
    assert (await Agent(model=model, output=pin).run("A pin.")).output == {"a": "1204"}
    assert model.requests[0].schema["required"] == ["a"]


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ({"type": "number", "multipleOf": 0.01}, 19.99, 19.995),
        ({"type": "number", "multipleOf": 1.5}, 3 * 10**400, 10**400),
        # An older draft's keywords, in a schema that names no draft.
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({"type": "number", "maximum": 9, "exclusiveMaximum": False}, 9, 10),
        ({"items": [{"const": 1}], "additionalItems": False}, [1], [1, 1]),
        ({"items": [{"const": 1}], "additionalItems": {"type": "string"}}, [1, "x"], [2, "x"]),
        ({"dependencies": {"card": ["cvv"]}}, {"card": 1, "cvv": 2}, {"card": 1}),
        ({"dependencies": {"card": {"required": ["cvv"]}}}, {"cash": 1}, {"card": 1}),
    ],
    ids=lambda given: str(given)[:40],
)
async def test_a_keyword_means_what_its_author_meant(field, good, bad):
    assert (await passes(field, good), await passes(field, bad)) == (True, False)


def kept_elsewhere(target):
    return holding({"$ref": "#/components/name"}) | {"components": {"name": target}}


async def test_a_schema_under_an_unknown_key_is_read_like_any_other():
    tool = Tool(name="take", parameters=kept_elsewhere({"pattern": r"^\p{L}+$"}), function=dict)
    assert [(await call_tool(tool, {"a": text})).ok for text in ("é", "a\n")] == [True, False]
    for target, named in (({"type": "strng"}, "components/name/type"), ("text", "ref")):
        with pytest.raises(DefinitionError, match=named):
            Tool(name="take", parameters=kept_elsewhere(target), function=dict)
