"""A workflow that pauses for an approval, and goes on by starting over with its steps' results."""

from __future__ import annotations

import contextlib
import copy
import itertools
from typing import Any

from weebill.core.codecs import Codecs
from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, jsonable
from weebill.core.run import Executable, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.core.shape import shape_of
from weebill.tools.policy import scoped

_CODECS = Codecs()


class Pausable(Runnable):
    """If a step pauses, the place of each step is left in `frame`, by the order they began in."""

    def __init__(self, workflow: Runnable, frame: Json) -> None:
        self.name, self.on_event = workflow.name, workflow.on_event
        self._workflow, self._frame = workflow, frame
        self._places: list[Json] = copy.deepcopy(frame.get("steps", []))
        self._ended: dict[int, Outcome] = {}
        self._storable = True

    async def execute(self, input: Any, run: Run) -> Outcome:
        self._frame.clear()
        outcome = await self._go_through(input, run)
        if self._waiting(outcome) and not self._storable:
            # A step beside the paused one gave what cannot be stored, so it is asked in this run.
            earlier, run.calls = run.calls, []
            outcome = await self._go_through(input, run)
            run.calls[:0] = earlier
        if waiting := self._waiting(outcome):
            self._frame.update(steps=self._places, turn={"pending": waiting["turn"]["pending"]})
        return outcome

    async def _go_through(self, input: Any, run: Run) -> Outcome:
        numbers = itertools.count()
        run.in_place_of = lambda step: _Step(self, step, next(numbers))
        return await self._workflow.execute(input, run)

    def _waiting(self, outcome: Outcome) -> Json | None:
        frames = (place.get("frame") for place in self._places)
        return next(filter(None, frames), None) if outcome.stop_reason == "paused" else None

    async def take(self, step: Executable, number: int, input: Any, run: Run) -> Outcome:
        self._places += [{} for _ in range(len(self._places), number + 1)]
        place, wanted = self._places[number], run.output or getattr(step, "output", None)
        if place.setdefault("name", step.name) != step.name:
            raise UsageError(
                f"The workflow {self.name!r} has changed since it paused: {step.name!r} stands "
                f"where {place['name']!r} did. Start it anew."
            )
        if number in self._ended:
            return self._ended[number]
        if "ended" in place:
            return _restored(place["ended"], wanted)
        frame = place.pop("frame", {})
        try:
            with scoped(can_pause=None if self._storable else False):
                outcome = await step._delegated(frame).execute(input, run)
        except Exception:  # the workflow may go on without it, and must not run it again
            self._storable = False
            raise
        if outcome.stop_reason == "paused" and frame:
            place["frame"] = frame
            return outcome
        text = run.text + (outcome.text or "").removeprefix(run.text)
        self._ended[number] = Outcome(text, outcome.output, outcome.stop_reason)
        if stored := _stored(self._ended[number], wanted):
            place["ended"] = stored
        else:
            self._storable = False
        return outcome


class _Step(Runnable):
    def __init__(self, within: Pausable, step: Executable, number: int) -> None:
        self.name, self.on_event = step.name, step.on_event
        self._within, self._step, self._number = within, step, number

    async def execute(self, input: Any, run: Run) -> Outcome:
        return await self._within.take(self._step, self._number, input, run)


def _stored(outcome: Outcome, wanted: Any) -> Json | None:
    """None if the output would not come back as it is."""
    typed = wanted is not None and outcome.output is not None
    with contextlib.suppress(Exception):  # it is an object of the user's own
        output = jsonable(outcome.output) if typed else _CODECS.encode(outcome.output)
        stored = vars(outcome) | {"output": output}
        if repr(_restored(stored, wanted)) == repr(outcome):
            return stored
    return None


def _restored(stored: Json, wanted: Any) -> Outcome:
    output = stored["output"]
    typed = wanted is not None and output is not None
    output = shape_of(wanted).validate(output) if typed else _CODECS.decode(output)
    return Outcome(stored["text"], output, stored["stop_reason"])
