"""Arranges a conversation so that a chat template renders all of it, in order.

Templates raise on a late system message, on two calls in a turn or on turns that do not
alternate, and some leave calls or results out without a word.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from weebill.core.jsonable import Json, as_json

_BRIDGE = "I have the results."


@dataclass(frozen=True)
class ChatTemplate:
    """What is known of a chat template. The defaults leave nothing out."""

    source: str = ""
    shows_tools: bool = True
    shows_calls: bool = True
    shows_results: bool = True
    """In a way that tells them from the user's words."""
    parallel_calls: bool = True
    lost_guidance: str = ""
    """How to call tools, where only the template's own default instruction says so."""

    @classmethod
    def stated(cls, props: Json) -> ChatTemplate:
        """What llama.cpp's `/props` says, or else what the template's source mentions."""
        can, source = props.get("chat_template_caps") or {}, props.get("chat_template") or ""
        tools = bool(can.get("supports_tools", not source or "tool" in source))
        calls = bool(can.get("supports_tool_calls", not source or "tool_calls" in source))
        parallel = can.get("supports_parallel_tool_calls") is not False
        return cls(source, tools, calls, tools or calls, parallel)


def arranged(messages: list[Json], template: ChatTemplate, *, tools: bool = False) -> list[Json]:
    """`messages` are in their wire form. `tools` says that some are offered with them."""
    source = template.source
    if tools and template.lost_guidance and messages and messages[0]["role"] == "system":
        messages = [
            messages[0],
            {"role": "system", "content": template.lost_guidance},
            *messages[1:],
        ]
    turns = _one_system_message(messages)
    if not (template.shows_calls and template.shows_results):
        turns = (_calls_as_text(turn, source) for turn in turns)
        if not (template.shows_results and template.shows_tools):
            turns = _merged(_result_as_text(turn, source) for turn in turns)
    elif not template.parallel_calls:
        turns = _one_call_a_turn(turns)
    return list(_alternating(turns) if "must alternate" in source else turns)


def only_alternating(messages: list[Json]) -> list[Json]:
    """For a template that has refused a role: the user and the assistant in turn, and no more."""
    turns = (_result_as_text(_calls_as_text(turn, ""), "") for turn in messages)
    return list(_merged({**t, "role": "user"} if t["role"] == "system" else t for t in turns))


def _one_system_message(messages: list[Json]) -> Iterator[Json]:
    opening = next(
        (i for i, turn in enumerate(messages) if turn["role"] != "system"), len(messages)
    )
    yield from _merged(messages[:opening])
    for turn in messages[opening:]:
        yield {**turn, "role": "user"} if turn["role"] == "system" else turn


def _calls_as_text(turn: Json, source: str) -> Json:
    """In the syntax that the model writes them in, since it will imitate its history."""
    functions = [call["function"] for call in turn.get("tool_calls", ())]
    calls = [{**each, "arguments": json.loads(each["arguments"])} for each in functions]
    if not calls:
        return turn
    if "List of tools: " in source:  # Liquid's
        text = f"<|tool_call_start|>[{', '.join(map(_as_python, calls))}]<|tool_call_end|>"
    elif "<tool_call>" in source:
        text = "\n".join(f"<tool_call>\n{as_json(call)}\n</tool_call>" for call in calls)
    else:
        text = ("<|tool_call|>" if "<|tool_call|>" in source else "") + as_json(calls)
    return {"role": "assistant", "content": f"{turn['content']}\n{text}".lstrip()}


def _as_python(call: Json) -> str:
    given = (
        f"{name}={as_json(value) if isinstance(value, str) else repr(value)}"
        for name, value in call["arguments"].items()
    )
    return f"{call['name']}({', '.join(given)})"


def _result_as_text(turn: Json, source: str) -> Json:
    if turn["role"] != "tool":
        return turn
    content = turn["content"]
    if "<tool_call>" in source and isinstance(content, str):
        content = f"<tool_response>\n{content}\n</tool_response>"
    return {"role": "user", "content": content}


def _one_call_a_turn(turns: Iterable[Json]) -> Iterator[Json]:
    later: dict[str | None, Json] = {}
    for turn in turns:
        if call := later.pop(turn.get("tool_call_id"), None):
            yield {"role": "assistant", "content": "", "tool_calls": [call]}
        first, *others = turn.get("tool_calls") or [None]
        later |= {call["id"]: call for call in others}
        yield {**turn, "tool_calls": [first]} if others else turn


def _alternating(turns: Iterable[Json]) -> Iterator[Json]:
    """Mistral's templates want the assistant to speak between results and the user's next turn."""
    last = None
    for turn in _merged(turns):
        if (last, turn["role"]) == ("tool", "user"):
            yield {"role": "assistant", "content": _BRIDGE}
        last = turn["role"]
        yield turn


def _merged(turns: Iterable[Json]) -> Iterator[Json]:
    merged: list[Json] = []
    for turn in turns:
        last = merged[-1] if merged else {}
        if last.get("role") == turn["role"] != "tool" and "tool_calls" not in last:
            merged[-1] = {**turn, "content": _joined(last["content"], turn["content"])}
        else:
            merged.append(turn)
    return iter(merged)


def _joined(*contents: str | list[Json]) -> str | list[Json]:
    if all(isinstance(each, str) for each in contents):
        return "\n\n".join(str(each) for each in contents if each)
    parts = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents)
    return [part for each in parts for part in each]
