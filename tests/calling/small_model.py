"""A careless stand-in for a small model. It makes the steps that it is given, in any style."""

import json

from weebill import Agent
from weebill.calling.checks.condition import statement
from weebill.calling.checks.questions import reading_text
from weebill.core.messages import call_text
from weebill.testing import ScriptedModel, call

STYLES = {
    "native": {},
    "transcript": {"native_tools": False, "grammar": True},
    "guided": {"native_tools": False},
}
_QUESTIONS = {
    "wanted": "do this now?",
    "conditional": "an if or an unless?",
    "action": "of the app's actions",
    "rule": "How does the user pick",
    "goes_by": "Does the user ask for",
    "means": "mean this one?",
    "stated": "Did the user say that",
    "spells": "in the message, in words?",
    "ends_as": "afterwards?",
    "names": "Does the message name a",
    "relative": "Change it by",
    "goes_ahead": "go ahead?",
    "agrees": "simply agree?",
    "more": "more actions than these?",
    "same": "Does that mean",
    "count": "How many separate times",
    "helps": "Might one of these look-ups",
    "which": "does the user name:",
    "given": "Does the text give",
    "from_text": "read from the given text?",
}
_USUAL = {
    "conditional": "no",
    "action": "",
    "rule": "all of them",
    "stated": "no",
    "spells": "no",
    "more": "no",
    "which": "none",
    "given": "no",
    "count": "1",
    "relative": "to",
}
# The questions that have examples of their own, by how their prompt opens.
_APART = {
    "Say what the amount is": ("amount", "final"),
    "Say what the number is": ("number", "id"),
    "Say range if": ("range", "pair"),
    "Answer the question from the text": ("flag", "unknown"),
    "Say in English which day": ("day", "Another day."),
    "Write the date that the text": ("today", "none"),
}


def small_model(steps, style="native", *, test="none", window=None, **answers):
    """A step is words, a `call` or a list of calls. `answers` are to the checks' questions."""
    steps = list(steps)
    kind = {"no": "none", "hmm": "hmm"}.get(answers.get("order"), "order")
    summary = reading_text(answers.get("summary", "wants it."), kind)

    def reply(request):
        system, asked = request.messages[0].content, request.messages[-1].content
        if system.startswith("Say what kind of function"):
            return "lookup" if asked.startswith(("find", "look", "budgets")) else "action"
        if system.startswith("Say replace if"):
            return "replace" if asked.startswith("set_") else "other"
        if "meant for this request?" in asked:
            return answers.get("meant", "No")
        for opening, (name, usual) in _APART.items():
            if system.startswith(opening):
                return answers.get(name, usual)
        if system.startswith("Write the user's condition"):
            opening, _, stated = test.partition(" ")
            return statement(stated, unless=opening == "unless") if stated else test
        if system.startswith(("Users send messages", "Answer each question")):
            name = next((name for name, words in _QUESTIONS.items() if words in asked), None)
            answer = answers.get(name, _USUAL.get(name, "yes")) if name else summary
            return answer(asked) if callable(answer) else answer
        return _written(steps, request)

    return ScriptedModel(
        reply, profile="strict", **STYLES[style] | ({"window": window} if window else {})
    )


def _written(steps, request):
    system = request.messages[0].content
    as_transcript, as_list = "Call or Reply" in system, "Reply with a JSON list" in system
    if isinstance(steps[0], str):
        if as_list:
            return steps.pop(0) and "[]" if len(steps) > 1 else "[]"
        words = steps.pop(0) if len(steps) > 1 else steps[0]
        move = "Ask" if words.endswith("?") else "Reply"
        return f"{move}: {words}" if as_transcript else words
    step = steps.pop(0) if len(steps) > 1 else steps[0]
    calls = step if isinstance(step, list) else [step]
    if as_transcript:
        lines = [f"Call: {call_text(each.name, _arguments(each))}" for each in calls]
        return "\n".join(lines)
    if as_list:
        return json.dumps([{"name": each.name, "arguments": _arguments(each)} for each in calls])
    return calls


def _arguments(proposed):
    given = proposed.arguments
    return json.loads(given) if isinstance(given, str) else given


def run(prompt, tools, steps, style="native", *, agent=None, **answers):
    model = small_model(steps, style, **answers)
    return Agent(tools=tools, model=model, **agent or {}).run_sync(prompt)


def made(result):
    return [(call.name, *call.arguments.values()) for call in result.calls]


def notices(result, kind):
    return [e.data for e in result.events if e.type == "notice" and e.kind == kind]


def asked(result, purpose):
    return [e for e in result.events if e.type == "model_call" and e.purpose == purpose]


__all__ = ["STYLES", "asked", "call", "made", "notices", "run", "small_model"]
