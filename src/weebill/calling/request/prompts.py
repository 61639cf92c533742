"""The conversation in plain system, user and assistant turns, which every template accepts."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from weebill.calling.view import View
from weebill.core.jsonable import as_json
from weebill.core.messages import Call, Message, call_text, exchanges
from weebill.tools.examples import Example

ISO_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def briefing(view: View) -> str:
    """The instruction, and the author's examples."""
    return paragraphs(view.instruction, *map(example_text, view.examples))


def opening(view: View, system: str = "") -> tuple[Message, ...] | None:
    """The `Request.opening` of a prompt that starts with the briefing and `system`."""
    return conversation(paragraphs(briefing(view), system), ()) if view.fixed else None


def typed_opening(view: View, form: str) -> tuple[Message, ...] | None:
    """`form` describes the output. One that a single run asked for may list a user's values."""
    return opening(view, form if view.declared and view.output is view.declared.output else "")


def worked(task: str, examples: Sequence[tuple[str, str]]) -> tuple[Message, ...]:
    """A task, and its questions and answers as the turns of a conversation."""
    turns = ((Message("user", asked), Message("assistant", said)) for asked, said in examples)
    return (Message("system", task), *(message for pair in turns for message in pair))


def example_text(example: Example) -> str:
    lines = ["Example, not part of this conversation:", f"User: {example.request}"]
    for name, arguments, *result in example.calls:
        lines += [f"Call: {call_text(name, arguments)}", *(f"Result: {as_json(r)}" for r in result)]
    return "\n".join([*lines, *([f"Reply: {example.reply}"] if example.reply else [])])


def conversation(system: str, messages: Iterable[Message]) -> tuple[Message, ...]:
    """One system message at most, and never two turns in a row from the same speaker."""
    merged = [Message("system", system)] if system else []
    for message in messages:
        if message.role == "system" and any(each.role != "system" for each in merged):
            message = dataclasses.replace(message, role="user")
        last = merged[-1] if merged else None
        if last and last.role == message.role != "tool" and not last.calls:
            content = paragraphs(last.content, message.content)
            merged[-1] = dataclasses.replace(
                message, content=content, media=last.media + message.media
            )
        else:
            merged.append(message)
    return tuple(merged)


def call_list(calls: Sequence[Call]) -> str:
    return as_json([{"name": call.name, "arguments": call.arguments} for call in calls])


def fact(call: Call, result: Message) -> str:
    """A result as a line of information. It is not call syntax, which a model would imitate."""
    given = ", ".join(f"{name} {as_json(value)}" for name, value in call.arguments.items())
    subject = call.name.replace("_", " ") + (f" ({given})" if given else "")
    if result.ok:
        return f"- {subject}: {result.content}"
    return f"- {subject} FAILED: {result.content.removeprefix('Error: ')}"


def retold(messages: Sequence[Message], closing: str = "") -> Iterator[Message]:
    """The messages with each run of calls and results told as part of the user's turn."""
    calls = {id(result): call for call, result in exchanges(messages)}
    facts: list[str] = []
    for message in (*messages, None):
        if message and message.role == "tool":
            facts += [fact(calls[id(message)], message)] if id(message) in calls else []
        elif message is None or not message.calls:
            if facts:
                yield Message("user", paragraphs("\n".join(["Records:", *facts]), closing))
            facts = []
            yield from [message] if message else []


def answer_prompt(view: View, note: str = "", system: str = "") -> tuple[Message, ...]:
    """For answering: nothing in it invites another call."""
    closing = "" if system else "Reply to me from these records, in plain words."
    told = [*retold(view.messages, closing), *([Message("user", note)] if note else [])]
    return conversation(paragraphs(briefing(view), system), told)


def stated_date(view: View) -> str | None:
    """The instruction's first date, which is taken for today."""
    found = ISO_DATE.search(view.instruction)
    return view.today or (found[0] if found else None)
