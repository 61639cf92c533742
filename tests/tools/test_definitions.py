import datetime
import enum
import functools
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

import pytest
from pydantic import BaseModel, Field

from weebill import Agent, Tool, ToolContext, tool
from weebill.errors import DefinitionError
from weebill.tools import call_tool


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


@dataclass
class Point:
    x: int
    y: int = 0


class Address(TypedDict):
    city: str


class Guest(BaseModel):
    name: str


@pytest.mark.parametrize(
    ("hint", "given", "received", "wrong"),
    [
        (int, "3", 3, 3.5),
        (bool, "true", True, "perhaps"),
        (str, 12, "12", [1]),
        (Literal["a", "b"], "b", "b", "c"),
        (Size, "l", Size.LARGE, "m"),
        (datetime.date, "2031-02-03", datetime.date(2031, 2, 3), "2031-02-30"),
        (list[int], "[1, 2]", [1, 2], ["x"]),
        (tuple[int, str], [1, "a"], (1, "a"), [1]),
        (int | None, None, None, "x"),
        (Point, {"x": 1}, Point(1), {"y": 1}),
        (Address, {"city": "Cork"}, {"city": "Cork"}, {}),
        (list[Guest], [{"name": "Ada"}], [Guest(name="Ada")], [{}]),
        (Annotated[int, Field(ge=1)], 1, 1, 0),
    ],
)
async def test_an_argument_arrives_as_its_declared_type(hint, given, received, wrong):
    def take(value: hint):
        return value

    assert (await call_tool(take, {"value": given})).result == received
    refused = await call_tool(take, {"value": wrong})
    assert not refused.ok
    assert "value" in refused.text


async def test_defaults_odd_names_and_the_hidden_context():
    def odd(json: str, context: "ToolContext", _id=3, *, schema: int = Field(5, le=9)):
        return json, _id, schema, context.call.name

    made = tool(odd)
    assert list(made.parameters["properties"]) == ["json", "_id", "schema"]
    assert made.parameters["required"] == ["json"]
    assert (await call_tool(made, {"json": "j"})).result == ("j", 3, 5, "odd")
    assert not (await call_tool(made, {"json": "j", "context": 1})).ok


async def test_methods_partials_and_callable_objects():
    class Till:
        total = 10

        @tool
        def add(self, amount: int) -> int:
            return self.total + amount

        async def __call__(self, amount: int) -> int:
            return -amount

    def scale(amount: int, by: int) -> int:
        return amount * by

    tools = [Till().add, Till(), functools.partial(scale, by=3)]
    assert [(await call_tool(each, {"amount": 2})).result for each in tools] == [12, -2, 6]
    assert [tool(each).name for each in tools] == ["add", "Till", "scale"]
    assert Till().add(1) == 11


@pytest.mark.parametrize(
    "notes",
    [
        "Args:\n    port: The name\n        of a port.\n\nReturns:\n    A time.",
        "Parameters\n----------\nport : str\n    The name of a port.",
        ":param port: The name of a port.\n:returns: A time.",
    ],
)
def test_each_style_of_docstring(notes):
    def tide(port: str) -> str: ...

    tide.__doc__ = f"High tide.\n\nIn local time.\n\n{notes}"
    made = tool(tide)
    assert made.description == "High tide. In local time."
    assert made.parameters["properties"]["port"]["description"] == "The name of a port."


class Opaque: ...


def untyped(port): ...
def starred(*ports: str): ...
def positional(port: str, /): ...
def opaque(port: Opaque): ...
def unresolved(port: "Missing"): ...  # noqa: F821


@pytest.mark.parametrize("function", [untyped, starred, positional, opaque, unresolved])
def test_a_bad_parameter_is_refused_by_name(function):
    with pytest.raises(DefinitionError, match=f"'{function.__name__}', parameter 'port"):
        tool(function)


def fine() -> None: ...


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: tool(lambda: 1), "Give name="),
        (lambda: tool(fine).replace(name="two words"), "Give name="),
        (lambda: tool(fine, timeout=0), "timeout"),
        (lambda: tool(fine, confrim=True), "'confrim' is not"),
        (lambda: tool(fine, preview="text"), "preview"),
        (lambda: tool(fine, returns=Opaque), "Opaque"),
        (lambda: Agent(tools=["fine"]), "not 'fine'"),
        (lambda: Agent(tools=fine), "takes a list"),
        (lambda: Agent(tools=[fine, [fine]]), "Two tools"),
    ],
)
def test_a_bad_definition_says_what_is_wrong(make, told):
    with pytest.raises(DefinitionError, match=told):
        make()


async def test_a_raw_schema_is_kept_and_enforced_whole():
    schema = {
        "type": "object",
        "properties": {"from": {"$ref": "#/$defs/code"}, "count": {"type": "integer"}},
        "required": ["from"],
        "$defs": {"code": {"type": "string", "pattern": "^[A-Z]{3}$"}},
    }
    fly = Tool(name="fly", description="Fly.", parameters=schema, function=lambda **given: given)
    assert fly.parameters == schema
    assert (await call_tool(fly, {"from": "ORK", "count": "2"})).result["count"] == 2
    assert "does not match" in (await call_tool(fly, {"from": "Cork"})).text


@pytest.mark.parametrize(
    ("schema", "told"),
    [
        ({"type": "array"}, '"object"'),
        ({"type": "object", "properties": {"a": {"type": "text"}}}, "properties/a/type"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "never fetched"),
        ({"properties": {"a": {"default": object()}}}, "plain JSON"),
    ],
)
def test_a_bad_raw_schema_is_refused(schema, told):
    with pytest.raises(DefinitionError, match=told):
        Tool(name="t", parameters=schema, function=dict)


@pytest.mark.parametrize(
    "hint", [{"read_only": "no"}, {"timeout": "5"}, {"description": 5}, {"needs": None}]
)
def test_a_hint_of_the_wrong_type_is_named(hint):
    with pytest.raises(DefinitionError, match=f"{next(iter(hint))} must be"):
        tool(lambda: 1, name="one", **hint)


def test_an_object_s_own_keywords_hide_no_parameter():
    class Search:
        keywords = ("topic",)

        def __call__(self, topic: str) -> str:
            return topic

    assert list(tool(Search()).parameters["properties"]) == ["topic"]
