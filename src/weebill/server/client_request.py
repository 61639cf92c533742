"""What a client asks for, whichever of OpenAI's two APIs it speaks."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NoReturn

from pydantic import BaseModel, Field

from weebill.agent.call_pairing import paired
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.openai_history import read_openai
from weebill.core.shape import Shape, shape_of
from weebill.server.failures import bad_request
from weebill.tools.definition import Tool

OUTPUT_TOOL = "final_result"
"""pydantic-ai takes typed output as a call of this tool, or of one for each type of a union."""

Messages = Annotated[list[Any], Field(max_length=10_000)]

_MOST_TOOLS = 512
_HINTS = ("read_only", "repeatable", "proactive")
_EFFORTS: dict[str, bool | str] = {"none": False, "minimal": False, "xhigh": "high", "max": "high"}
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


@dataclass(frozen=True, kw_only=True)
class ClientRequest:
    model: str
    instruction: str
    """All that the client's system messages say."""
    messages: list[Message]
    """The rest. The last is the user's, or a result."""
    tools: tuple[Tool, ...]
    """Those that may be called."""
    must_call: bool
    one_call: bool
    output: Shape | None
    sampling: Json
    """The options of `Agent` that the client has set."""
    user: str | None


class CommonFields(BaseModel):
    """The fields that both APIs have."""

    model: str
    stream: bool = False
    tools: list[Json] = Field([], max_length=_MOST_TOOLS)
    tool_choice: str | Json = "auto"
    parallel_tool_calls: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    user: str | None = Field(None, max_length=256)
    safety_identifier: str | None = Field(None, max_length=256)

    def ask(
        self, messages: list[Message], output: Shape | None, user: str | None, **sampling: Any
    ) -> ClientRequest:
        """`user` is who the application or the header says it is, whatever the body says."""
        messages = _ending_in_a_request(messages)
        system = [each.content for each in messages if each.role == "system"]
        messages = [each for each in messages if each.role != "system"]
        if system and not any(each.role == "user" for each in messages):
            messages.insert(0, Message("user", system.pop()))
        if not any(each.role == "user" for each in messages) or messages[-1].role == "assistant":
            raise bad_request("The conversation must end with a user's message or a tool's result.")
        tools, must_call = _chosen(_tools(self.tools), self.tool_choice)
        sampling |= {"temperature": self.temperature, "top_p": self.top_p}
        return ClientRequest(
            model=self.model,
            instruction="\n\n".join(filter(None, system)),
            messages=messages,
            tools=tools,
            must_call=must_call,
            one_call=not self.parallel_tool_calls,
            output=output,
            sampling={option: each for option, each in sampling.items() if each is not None},
            user=user or self.user or self.safety_identifier or None,
        )


def _ending_in_a_request(messages: list[Message]) -> list[Message]:
    """Chat programs end with a blank for the reply, or ask for more in a system message."""
    last = messages[-1:]
    if last and last[0].role == "assistant" and not (last[0].content or last[0].calls):
        messages = messages[:-1]
    if [each.role for each in messages[-2:]] == ["assistant", "system"]:
        return [*messages[:-1], Message("user", messages[-1].content)]
    return messages


def conversation(items: list[Any], param: str, earlier: tuple[Message, ...] = ()) -> list[Message]:
    try:
        messages = [*earlier, *read_openai(items, param)]
        # A call that ends the list is the client's mistake, and not one whose result was lost.
        return messages if messages and messages[-1].calls else paired(messages, param)
    except UsageError as error:
        raise bad_request(str(error), param) from None


def thinking(effort: Effort | None) -> bool | str | None:
    return None if effort is None else _EFFORTS.get(effort, effort)


def output_of(form: Json, param: str) -> Shape | None:
    kind, stated = form.get("type", "text"), form.get("json_schema", form)
    if kind == "text":
        return None
    schema = stated.get("schema") if isinstance(stated, dict) else None
    if kind == "json_object":
        schema = schema or {"type": "object"}
    elif kind != "json_schema":
        raise bad_request(f"{param}.type must be text, json_object or json_schema.", param)
    if not isinstance(schema, dict):
        raise bad_request(f"{param} has no schema.", param)
    try:
        return shape_of(schema)
    except UsageError as error:
        raise bad_request(f"{param}: {error}", param) from None


def _tools(listed: list[Json]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for at, each in enumerate(listed):
        try:
            made = _tool(json.dumps(_function(each)))
        except UsageError as error:
            raise bad_request(f"tools[{at}]: {error}", "tools") from None
        if made.name in tools:
            raise bad_request(f"Two tools are named {made.name}.", "tools")
        tools[made.name] = made
    return tools


def _function(entry: Any) -> Json:
    """Chat completions nest a function under its own key, and responses do not."""
    kind = entry.get("type", "function") if isinstance(entry, dict) else None
    if kind != "function":
        raise UsageError(f"Only functions are supported, not {kind!r:.40}.")
    function = entry.get("function", entry)
    if not (isinstance(function, dict) and isinstance(name := function.get("name"), str) and name):
        raise UsageError("A function needs a name.")
    return function


@functools.lru_cache(maxsize=2 * _MOST_TOOLS)  # a client sends the same ones with every request
def _tool(definition: str) -> Tool:
    stated = json.loads(definition)
    if stated["name"].startswith(OUTPUT_TOOL):
        stated.setdefault("read_only", True)
    if not isinstance(parameters := stated.get("parameters") or {}, dict):
        raise UsageError("Its parameters must be a JSON Schema.")
    return Tool(
        function=_run_by_the_client,
        name=stated["name"],
        description=stated.get("description") or "",
        parameters=parameters,
        **{hint: stated[hint] for hint in _HINTS if hint in stated},
    )


def _run_by_the_client(**_: Any) -> NoReturn:
    raise UsageError("This tool is the client's, and only the client can run it.")


def _chosen(tools: dict[str, Tool], choice: str | Json) -> tuple[tuple[Tool, ...], bool]:
    """The tools that may be called, and whether one has to be."""
    names, mode = list(tools), choice
    try:
        if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
            allowed = choice.get("allowed_tools", choice)
            if not (isinstance(allowed, dict) and isinstance(allowed.get("tools"), list)):
                raise UsageError("allowed_tools needs a list of tools.")
            names, mode = (
                [_function(e)["name"] for e in allowed["tools"]],
                allowed.get("mode", "auto"),
            )
        elif isinstance(choice, dict):
            names, mode = [_function(choice)["name"]], "required"
        if mode not in ("none", "auto", "required"):
            raise UsageError(f"It is none, auto, required or a function, not {mode!r:.40}.")
        if unknown := set(names) - tools.keys():
            raise UsageError(f"{min(unknown)!r:.80} is not among the tools.")
        if mode == "required" and not names:
            raise UsageError("A call is required, but there are no tools.")
    except UsageError as error:
        raise bad_request(f"tool_choice: {error}", "tool_choice") from None
    offered = () if mode == "none" else tuple(tools[name] for name in dict.fromkeys(names))
    return offered, mode == "required"
