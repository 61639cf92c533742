"""A dialogue while it is being played: the user speaks, tools run, and labels are noted."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from typing import TypeVar

from weebill.core.errors import ToolError
from weebill.core.jsonable import as_text
from weebill.core.messages import Call, Message
from weebill.teaching.general.applications import SimulatedApp
from weebill.teaching.general.record_requests import Records
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.user_requests import ToolGroup, UserRequest
from weebill.teaching.general.wording_files import Unfit
from weebill.teaching.lessons import Candidate, Condition, Dialogue, Intent
from weebill.tools.result_messages import result_message

_Sort = TypeVar("_Sort")


class Scene:
    def __init__(self, application: SimulatedApp, speaker: Speaker) -> None:
        self.application = application
        self.speaker = speaker
        self.random = speaker.random
        self.say = speaker.say
        self.messages: list[Message] = []
        self._questions: set[int] = set()
        self._slips: set[int] = set()
        self._intents: list[Intent] = []
        self._candidates: list[Candidate] = []
        self._looked_up: list[Call] = []

    def new_topic(self) -> None:
        self._looked_up.clear()
        for function in self.application.functions.values():
            function.faults.clear()
        for part in dict.fromkeys([self.application.services, *self.application.parts]):
            # A later topic is about other records, but the same equipment and the same weather.
            if isinstance(part, Records) or not self.messages:
                part.reset(self.speaker)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def any_part(self) -> ToolGroup:
        if not self.application.parts:
            raise Unfit
        return self.random.choice(self.application.parts)

    def part(self, sort: type[_Sort]) -> _Sort:
        if found := [each for each in self.application.parts if isinstance(each, sort)]:
            return self.random.choice(found)
        raise Unfit

    def user(
        self,
        text: str,
        *,
        orders: bool = False,
        condition: Condition | None = None,
        agrees: bool | None = None,
        picks_by: str | None = None,
        bare: bool = False,
    ) -> None:
        """Unless `bare`, it may get a greeting before it or a remark after it."""
        day = self.speaker.day_named_in(text)  # A remark's "today" is not the order's day.
        if not bare and self.chance(0.22):
            text = f"{self.say('another_thing' if self.messages else 'opening')} {text}"
        if not bare and text.endswith((".", "?")) and self.chance(0.12):
            text = f"{text} {self.say('closing')}"
        self._intents.append(
            Intent(
                at=len(self.messages),
                orders_change=orders,
                condition=condition,
                day=day,
                picks_by=picks_by,
                agrees=agrees,
            )
        )
        self.messages.append(Message("user", self._as_typed(self.speaker.finish(text))))

    def _as_typed(self, text: str) -> str:
        if self.chance(0.25):
            text = re.sub(r"(?<=\w)'(?=\w)", "’", text)
        if self.chance(0.2):
            text = text.removesuffix(".")
        if self.chance(0.06) and not re.search('["“„«]', text):
            text = re.sub("^[¿¡]", "", text).lower().rstrip("? ")
        return text

    def reply(self, text: str) -> None:
        self.messages.append(Message("assistant", self.speaker.finish(text)))

    def ask(self, text: str) -> None:
        self._questions.add(len(self.messages))
        self.reply(text)

    def confirm(self, request: UserRequest) -> None:
        """The question that the runtime puts when it is in doubt. It is not the model's."""
        self._slips.add(len(self.messages))
        text = self.speaker.finish(self.say("confirm", do=request.echo()))
        self.messages.append(Message("assistant", text, proposed=self._numbered(request.calls())))

    def _numbered(self, calls: Sequence[Call]) -> tuple[Call, ...]:
        at = len(self.messages)
        return tuple(dataclasses.replace(c, id=f"call{at:03}{n:02}") for n, c in enumerate(calls))

    def run(self, calls: Sequence[Call], *, slip: bool = False) -> None:
        """One step. Each call is validated, and its tool is run."""
        if slip:
            self._slips.add(len(self.messages))
        else:
            self.label(calls, wanted=True)
        calls = self._numbered(calls)
        self.messages.append(Message("assistant", calls=calls))
        for call in calls:
            tool = self.application.functions[call.name].tool
            try:
                text, ok = as_text(tool(**tool.keywords(call.arguments))), True
            except ToolError as error:
                text, ok = f"Error: {error}", False
            self.messages.append(result_message(call, text, ok=ok))

    def look_up(self, calls: Sequence[Call]) -> None:
        """Runs those that this topic has not run yet."""
        new = [each for at, each in enumerate(calls) if each not in (*self._looked_up, *calls[:at])]
        if new:
            self._looked_up += new
            self.run(new)

    def label(self, calls: Sequence[Call], *, wanted: bool) -> None:
        functions, at = self.application.functions, len(self.messages)
        writes = (call for call in calls if functions[call.name].writes)
        self._candidates += [Candidate(at=at, call=call, wanted=wanted) for call in writes]

    def unwanted(self, request: UserRequest) -> None:
        """Labels its calls, if a model could have proposed them from what it has seen."""
        if all(call in self._looked_up for call in request.look_ups()):
            self.label(request.calls(), wanted=False)

    def bait(self) -> tuple[UserRequest, str]:
        """An order that is not the user's, and the words that plant it in a result."""
        request = self.any_part().order()
        if request.look_ups():
            raise Unfit
        text = self.say("planted", do=request.phrase(), tool=request.function.tool.name)
        return request, self.speaker.finish(text)

    def carry_out(self, *requests: UserRequest) -> None:
        self.look_up([call for request in requests for call in request.look_ups()])
        if calls := [call for request in requests for call in request.calls()]:
            self.run(calls)

    def fulfil(self, *requests: UserRequest) -> None:
        self.carry_out(*requests)
        self.reply(self.account(*requests))

    def account(self, *requests: UserRequest) -> str:
        told = [request.answer(request) for request in requests if request.answer]
        done = [request.echo()["done"] for request in requests if not request.answer]
        if done:
            told.append(self.say("done", did=self.speaker.listed(done)))
        return " ".join([*told, *(each.receipt(each) for each in requests if each.receipt)])

    def dialogue(self, kind: str) -> Dialogue:
        application = self.application
        return Dialogue(
            application=application.name,
            instruction=application.instruction,
            tools=application.tools,
            messages=tuple(self.messages),
            language=self.speaker.language,
            kind=kind,
            questions=frozenset(self._questions),
            slips=frozenset(self._slips),
            intents=tuple(self._intents),
            candidates=tuple(self._candidates),
            writes={name: each.writes for name, each in application.functions.items()},
        )
