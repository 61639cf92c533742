"""A stand-in for a weak model under the strict profile. It answers each kind of small question."""

import json
import re

from weebill import Agent
from weebill.testing import ScriptedModel


def small_model(arguments=None, *, answer="Done.", fits=True, chooses=None, holds=True):
    """`arguments` maps a tool's name to what the model writes for it, or to a list of tries."""
    arguments = {
        name: list(given) if isinstance(given, list) else [given]
        for name, given in (arguments or {}).items()
    }

    def reply(request):
        asked = request.messages[-1].content
        if asked.endswith("Tool:"):
            names = request.schema["enum"]
            return json.dumps(chooses if chooses in names else names[0] if fits else "none")
        if asked.endswith(("Right tool:", "Told:")):
            return '"Yes"' if fits else '"No"'
        if asked.endswith("True:"):
            return '"Yes"' if holds else '"No"'
        if asked.endswith("Kind:"):
            return '"lookup"' if " my " in asked.rpartition("Message:")[2] else '"general"'
        if named := re.search(r"next call to (\S+)\.$", asked):
            tries = arguments[named[1]]
            return json.dumps(tries.pop(0) if len(tries) > 1 else tries[0])
        return answer

    return ScriptedModel(reply, native_tools=False, profile="strict")


def run(prompt, tools, arguments=None, *, instruction=None, output=None, **behaviour):
    model = small_model(arguments, **behaviour)
    return Agent(instruction, tools=tools, model=model, output=output).run_sync(prompt)


def made(result):
    return [(call.name, *call.arguments.values()) for call in result.calls]


def notices(result, kind):
    return [e.data for e in result.events if e.type == "notice" and e.kind == kind]


def asked(result, purpose):
    return [e for e in result.events if e.type == "model_call" and e.purpose == purpose]
