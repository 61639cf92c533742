"""What the checks of one step go by, and what they may come to."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Literal

from weebill.calling.checks.calibration import Calibration
from weebill.calling.checks.effect import Effects
from weebill.calling.checks.judge import Judge
from weebill.calling.checks.sources import Sources
from weebill.calling.parameters import names_a_key, needs_several_values, numbered_subject
from weebill.calling.phrases import Phrases
from weebill.calling.profiles import Profile
from weebill.calling.request.link import Link
from weebill.calling.view import Dictated, View, data_of
from weebill.core.messages import Call, Message, exchanges
from weebill.tools.definition import Tool

_MOST_JUDGED = 8

Remedy = Literal["look_up", "missing", "reconsider", "repeated", "unfit", "confirm", "refuse"]


@dataclass(frozen=True)
class Objection:
    """Why a valid call may not run now, and what is to happen instead."""

    remedy: Remedy
    reason: str
    """For the model, and for the notice."""
    names: tuple[str, ...] = ()
    """The parameters that lack a value."""
    sentence: str = ""
    """For the user, before the refusal."""
    score: float | None = None
    """In log odds, how much the user seems to want the call."""
    tool: str = ""
    """The write that is wanted instead."""
    dictated: Dictated | None = None


@dataclass(frozen=True)
class Leaning:
    """How readily the model made its proposal."""

    to_call: float | None = None
    """How likely it found it to call at all."""
    sureness: float | None = None
    """How likely it found the least likely token of the calls."""
    reluctant: bool = False
    """It first wanted no call, or the order seems done."""


def went_wrong(result: Message) -> bool:
    """Only for deciding on a second try. The user is never told of a failure on this evidence."""
    data = data_of(result)
    return not result.ok or (isinstance(data, dict) and bool(data.get("error")))


@dataclass
class StepCase:
    view: View
    link: Link
    profile: Profile
    judge: Judge
    effects: Effects
    calibration: Calibration
    phrases: Phrases

    @functools.cached_property
    def sources(self) -> Sources:
        return Sources(self.view, self.link.max_result_chars)

    @functools.cached_property
    def tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.view.tools}

    @functools.cached_property
    def made(self) -> list[tuple[Call, Message]]:
        """This turn's calls, with their results."""
        return list(exchanges(self.view.turn))

    @property
    def asks_freely(self) -> bool:
        """Whether the model can answer a question that no lesson has taught it."""
        able = self.calibration.judges and not self.link.capabilities.taught
        return able and self.profile.check_intent

    async def writes(self, call: Call) -> bool:
        return call.name not in self.tools or await self.effects.writes(self.tools[call.name])

    async def is_a_key(self, name: str, *, surely: bool = False) -> bool:
        """Whether a parameter is an id, also where only its place shows that.

        `room` is one if it comes first in `charge(room: int, euros: int)` and in another tool, or
        in the records of a list. So might an amount, which `surely` rules out: that takes a
        look-up by it, or such a list.
        """
        if names_a_key(name):
            return True
        tools = tuple(tool for tool in self.view.tools if numbered_subject(tool) == name)
        if not any(map(needs_several_values, tools)):
            return False
        reads = await self.reads_among(tools)
        heads = (next(iter(rows[0]), "") for rows in self.sources.lists if len(rows) > 1)
        is_shown = bool(reads) or name in heads or (len(tools) > 1 and not surely)
        return is_shown and reads != tools

    async def made_writes(self) -> list[tuple[Call, Message]]:
        return [
            (call, result)
            for call, result in self.made
            if result.outcome != "not_run"
            and (any(write.declared for write in result.writes) or await self.writes(call))
        ]

    async def may_have_a_write(self) -> bool:
        tools = [tool for tool in self.view.tools if not (tool.reads or tool.proactive)]
        if len(tools) > _MOST_JUDGED:
            return True
        return any([await self.effects.writes(tool) for tool in tools])

    async def has_looked(self) -> bool:
        """Whether a look-up of this turn has given a result."""
        return any([result.ok and not await self.writes(call) for call, result in self.made])

    async def unused_reads(self) -> tuple[Tool, ...]:
        used = {call.name for call, result in self.made if not went_wrong(result)}
        return await self.reads_among(tuple(t for t in self.view.tools if t.name not in used))

    async def reads_among(self, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return tuple([tool for tool in tools if not await self.effects.writes(tool)])
