"""Finds out what a chat template leaves out, by having the server render a few conversations."""

from __future__ import annotations

import dataclasses
import re

from weebill.core.errors import ModelError
from weebill.core.jsonable import Json
from weebill.models.templates import ChatTemplate
from weebill.models.transport import Transport

_INSTRUCTION, _TOOL, _VALUE, _RESULT = "Probe-rule", "probe_tool", "Probe-value", "Probe-result"
_ID = "probe0001"
_SYSTEM = {"role": "system", "content": _INSTRUCTION}
_USER = {"role": "user", "content": "Probe-request"}
_PARAMETERS = {"type": "object", "properties": {"text": {"type": "string"}}}
_TOOLS = [
    {"type": "function", "function": {"name": _TOOL, "description": "", "parameters": _PARAMETERS}}
]
_FUNCTION = {"name": _TOOL, "arguments": f'{{"text": "{_VALUE}"}}'}
_CALL = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"id": _ID, "type": "function", "function": _FUNCTION}],
}
_ANSWER = {"role": "tool", "content": _RESULT, "tool_call_id": _ID}


async def probed(transport: Transport, model: str, stated: ChatTemplate) -> ChatTemplate:
    """`stated`, corrected by what is really rendered. It stands if the server renders nothing."""

    async def render(*messages: Json, tools: bool = True) -> str:
        body: Json = {
            "model": model,
            "messages": list(messages),
            **({"tools": _TOOLS} if tools else {}),
        }
        body["chat_template_kwargs"] = {"enable_thinking": False}
        try:
            answer = await transport.request("/apply-template", body)
        except ModelError:  # a proxy may lack the route, and a template may refuse a role
            return ""
        return str(answer.get("prompt") or "") if isinstance(answer, dict) else ""

    offered = await render(_SYSTEM, _USER)
    if _USER["content"] not in offered:
        return stated
    exchange = await render(_SYSTEM, _USER, _CALL, _ANSWER)
    as_user = await render(_SYSTEM, _USER, _CALL, {"role": "user", "content": _RESULT})
    plain = await render(_SYSTEM, _USER, tools=False)
    return dataclasses.replace(
        stated,
        shows_tools=_TOOL in offered,
        shows_calls=_VALUE in exchange,
        shows_results=_RESULT in exchange and exchange != as_user,
        lost_guidance=_about_tools(
            _default_instruction(offered, await render(_USER)),
            _default_instruction(plain, await render(_USER, tools=False)),
        ),
    )


def _default_instruction(instructed: str, uninstructed: str) -> str:
    """What a template writes in the place of a system message that is missing."""
    before, found, after = instructed.partition(_INSTRUCTION)
    fits = found and uninstructed.startswith(before) and uninstructed.endswith(after)
    return uninstructed[len(before) : len(uninstructed) - len(after)] if fits else ""


def _about_tools(with_tools: str, without: str) -> str:
    """The sentences that tools add to a default instruction, after one that they only reword."""
    pairs = enumerate(zip(with_tools, without, strict=False))
    fork = next((at for at, (one, other) in pairs if one != other), None)
    if fork is None:
        return with_tools[len(without) :].strip() if without else ""
    return re.sub(r"^.*?([.\n]\s*|$)", "", with_tools[fork:], count=1)
