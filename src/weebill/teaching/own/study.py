"""What a teacher can tell of a tool that may not be run: its effect, its values, its look-up."""

from __future__ import annotations

import contextlib
from typing import Any

from weebill.agent import Agent
from weebill.calling.parameters import parameters
from weebill.calling.request.descriptions import signature
from weebill.core.errors import OutputError
from weebill.core.jsonable import Json
from weebill.core.run import Outcome, Run
from weebill.core.runnable import Runnable
from weebill.models.contract import Model
from weebill.teaching.own import results, values
from weebill.teaching.own.application import Application
from weebill.teaching.own.study_notes import StudyNotes
from weebill.tools.definition import Tool

_NONE = "none"
_EXAMPLES = 6
_MOST_TOKENS = 300


class _Judging(Runnable):
    """The question that a run would ask of an undeclared tool, with the teacher's thresholds."""

    name = "teach"

    def __init__(self, teacher: Model) -> None:
        self._agent = Agent(model=teacher, profile="strict")

    async def execute(self, input: Any, run: Run) -> Outcome:
        caller = await self._agent._settings.model.connect(run)
        return Outcome("", await caller._effects.writes(input[0]))


async def judge_effect(teacher: Model, tool: Tool) -> bool:
    return bool((await _Judging(teacher).run([tool])).output)


async def suggest_values(teacher: Model, tool: Tool, notes: StudyNotes) -> None:
    wanted = [each.name for each in parameters(tool) if values.is_free_text(each)]
    some = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": _EXAMPLES}
    for name in (name for name in wanted if not values.is_seen(notes.seen, name)):
        asked = f"{signature(tool)}\nGive {_EXAMPLES} short, realistic, different values of {name}."
        values.note(notes.seen, name, await _answer(teacher, asked, some))


async def find_suppliers(
    teacher: Model | None, tool: Tool, app: Application, notes: StudyNotes
) -> dict[str, str]:
    """For each id, the tool that finds it: as declared, as seen, or as the teacher thinks."""
    found = {}
    for key in results.keys_of(tool):
        name = tool.supplied_by.get(key) or results.supplier_seen(notes, key)
        unseen = [
            each
            for each in app.tools.values()
            if notes.writes.get(each.name) is False
            and not results.results_of(notes, each.name, empty=False)
            and not any(field.required and field.is_key for field in parameters(each))
        ]
        if teacher and unseen and not name:
            listed = "\n".join(map(signature, unseen))
            asked = f"{listed}\nWhich of these finds the {key} for {tool.name}, or {_NONE}?"
            name = await _answer(teacher, asked, {"enum": [*(each.name for each in unseen), _NONE]})
        if name in app.tools and name != tool.name:
            found[key] = str(name)
    return found


async def _answer(teacher: Model, question: str, schema: Json) -> Any:
    """None if it gives nothing that fits."""
    wrapped = {"type": "object", "properties": {"answer": schema}, "required": ["answer"]}
    with contextlib.suppress(OutputError):
        return (await teacher.json(question, wrapped, max_tokens=_MOST_TOKENS))["answer"]
    return None
