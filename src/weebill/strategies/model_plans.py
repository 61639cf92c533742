"""A plan written by the model, under a constraint that admits only real tools and arguments."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

from weebill.agent.turn import Turn
from weebill.calling.request.descriptions import card
from weebill.core import schemas
from weebill.core.jsonable import Json
from weebill.plans.graph import Step
from weebill.plans.plan import Plan
from weebill.plans.references import Ref, Template
from weebill.tools.definition import Tool

MOST_STEPS = 8

_OUTPUT = re.compile(r"#(E\d+(?:\.[\w-]+)*)")
_REFERENCE = {"type": "string", "pattern": r"^#E[0-9]+(\.[\w-]+)*$"}
_TASK = (
    "List the tool calls that the user's request needs, in order, and no others. "
    'Write "#E1" for the result of the first call, "#E2" for that of the second, and '
    '"#E1.name" for one field of a result. The list is empty if no tool is needed.\n\nTools:\n'
)


async def ask_for_steps(turn: Turn) -> list[Json]:
    """Raises `OutputError`."""
    tools = await turn.shortlist(turn.view())
    described = "\n".join(card(tool) for tool in sorted(tools, key=lambda tool: tool.name))
    instruction = f"{turn.view().instruction}\n\n{_TASK}{described}".strip()
    steps: list[Json] = await turn.ask(turn.request, instruction=instruction, output=_schema(tools))
    return steps


def read_plan(written: Sequence[Json], tools: Mapping[str, Tool]) -> Plan:
    """Raises `PlanError`. A model's order is binding wherever a call changes something."""
    steps: list[Step] = []
    barrier: list[str] = []
    for number, each in enumerate(written, 1):
        writes = each["tool"] in tools and not tools[each["tool"]].reads
        after = [step.id for step in steps] if writes else barrier
        steps.append(Step(f"E{number}", each["tool"], _linked(each["arguments"]), after=after))
        barrier = [steps[-1].id] if writes else barrier
    return Plan(steps)


def _linked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _linked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_linked(item) for item in value]
    if not (isinstance(value, str) and _OUTPUT.search(value)):
        return value
    if whole := _OUTPUT.fullmatch(value):
        return Ref(whole[1])
    return Template(_OUTPUT.sub(r"{\1}", value.replace("{", "{{").replace("}", "}}")))


def _schema(tools: Sequence[Tool]) -> Json:
    options, definitions = [], {}
    for number, tool in enumerate(tools):
        flat = copy.deepcopy(schemas.flatten(tool.parameters, tool.parameters))
        definitions[f"t{number}"] = home = copy.deepcopy(tool.parameters)
        fields = {
            name: {"anyOf": [field, _REFERENCE]}
            for name, field in flat.get("properties", {}).items()
        }
        for node in schemas.walk([home, *fields.values()]):
            if str(node.get("$ref")).startswith("#"):
                node["$ref"] = f"#/$defs/t{number}{node['$ref'][1:]}"
        arguments = {"type": "object", "properties": fields, "required": schemas.required(flat)}
        options.append(
            {
                "type": "object",
                "properties": {"tool": {"enum": [tool.name]}, "arguments": arguments},
                "required": ["tool", "arguments"],
            }
        )
    items = {"anyOf": options}
    return {"type": "array", "items": items, "maxItems": MOST_STEPS, "$defs": definitions}
