"""A model that plays a script."""

from __future__ import annotations

import asyncio
import dataclasses
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import Any, Self

from weebill.core.messages import new_id
from weebill.core.result import Usage
from weebill.models.contract import (
    Capabilities,
    Finish,
    Model,
    ModelEvent,
    Notify,
    ProposedCall,
    Request,
    ignore,
)
from weebill.testing.script import Delayed, Script, Turn


class ScriptedModel(Model):
    """Gives one scripted turn for each request, and keeps the `requests`.

    An extra request raises `ScriptError`. So does an unused turn, at the end of a `with` block
    or in `assert_finished`. A function instead of a list answers every request.
    Other keywords are its `Capabilities`, such as `window=512`.
    """

    def __init__(
        self,
        turns: Iterable[Turn] | Callable[[Request], Turn],
        *,
        name: str = "scripted",
        remote: bool = False,
        record: bool = True,
        **capabilities: Any,
    ) -> None:
        self.name = name
        self.remote = remote
        self.requests: list[Request] = []
        self._record = record
        self._script = Script(turns)
        self._capabilities = Capabilities(**capabilities)

    async def prepare(self, notify: Notify = ignore) -> Capabilities:
        return self._capabilities

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        if self._record:
            self.requests.append(request)
        finish, written = Finish(), 0
        for part in self._script.play(request):
            if isinstance(part, Exception):
                raise part
            if isinstance(part, Delayed):
                await asyncio.sleep(part.seconds)
            elif isinstance(part, Finish):
                finish = part
            else:
                written += 1
                yield (
                    dataclasses.replace(part, id=new_id())
                    if isinstance(part, ProposedCall)
                    else part
                )
        if finish.usage == Usage():
            read = sum(len(message.content.split()) for message in request.messages)
            finish = dataclasses.replace(finish, usage=Usage(read, output_tokens=written))
        yield finish

    def assert_finished(self) -> None:
        self._script.assert_finished()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.assert_finished()
