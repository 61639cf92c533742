"""Makes a history from elsewhere one that providers accept: each call has its result."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

from weebill.core.errors import UsageError
from weebill.core.messages import Call, Message
from weebill.tools.result_messages import lost


def paired(messages: Iterable[Message], where: str = "history") -> list[Message]:
    """A call without a result may have run. Results at the start, cut from their calls, go."""
    history: list[Message] = []
    waiting: list[Call] = []
    begun = False
    for at, message in enumerate(messages):
        if message.role != "tool":
            history += [*map(lost, waiting), message]
            waiting, begun = list(message.calls), begun or message.role != "system"
        elif call := next((each for each in waiting if message.call_id in (each.id, None)), None):
            waiting.remove(call)
            name = message.name or call.name
            history.append(dataclasses.replace(message, call_id=call.id, name=name))
        elif begun:
            raise UsageError(
                f"{where}[{at}] is the result of {message.name or 'a call'} "
                f"(call_id {message.call_id!r}), but no call just before it waits for one. "
                "Keep each call and its result together."
            )
    return [*history, *map(lost, waiting)]
