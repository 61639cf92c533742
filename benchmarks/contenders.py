"""Who is measured: weebill, weebill with one technique switched, and the peers."""

import dataclasses
import importlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from benchmarks.replaying import Replaying
from weebill import Agent, Event, Runnable
from weebill.calling.profiles import Profile
from weebill.core.errors import UsageError
from weebill.core.run import Outcome, Run
from weebill.engine import EmbeddedModel
from weebill.events import StepEnd, ToolCall

PEERS = {"card": "card", "pydantic-ai": "pydantic_agent", "smolagents": "smol"}
SERVED = "pydantic-ai-served"
_FRAMEWORKS = PEERS | {SERVED: "served"}
_STRICT = dataclasses.asdict(Profile.named("strict"))
_SWITCHES = [name for name in _STRICT if name != "name"]
ABLATIONS = [f"weebill:{name}=false" for name, value in _STRICT.items() if value is True]


def contender(name: str, model: str, replies: Path | None = None) -> Runnable:
    """`weebill`, a peer, or `weebill:KEY=VALUE,...` with options of `Profile` or of `Agent`.

    weebill's model keeps its replies in the folder `replies`, if one is given.
    """
    if name in _FRAMEWORKS:
        try:
            module = importlib.import_module(f"benchmarks.peers.{_FRAMEWORKS[name]}")
        except ModuleNotFoundError as error:
            raise UsageError(f"{name} needs {error.name}: pip install -e '.[bench]'") from None
        return module.make(model)
    kind, _, written = name.partition(":")
    if kind != "weebill":
        raise UsageError(
            f"There is no contender {name!r}. Use weebill or: {', '.join(_FRAMEWORKS)}."
        )
    pairs = (pair.partition("=") for pair in written.split(",") if pair)
    options = {key: _value(value) for key, _, value in pairs}
    if switches := {key: options.pop(key) for key in _SWITCHES if key in options}:
        options["profile"] = Profile.named(options.get("profile", "strict"), **switches)
    options["model"] = model
    if replies:
        engine = {key: options.pop(key) for key in ("window", "download") if key in options}
        options["model"] = Replaying(EmbeddedModel(model, **engine), replies)
    try:
        return Agent(**options)
    except TypeError as error:
        raise UsageError(f"{name}: {error}") from None


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@dataclass(frozen=True)
class _Wrapper(Runnable):
    agent: Any

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, agent=self.agent.replace(**changes))


@dataclass(frozen=True)
class Continuing(_Wrapper):
    """Has an agent go on from the `history` in the case's state."""

    name: str = "continuing"

    async def execute(self, input: Any, run: Run) -> Outcome:
        return Outcome.of(await run.child(self.agent.session(run.deps.history), input, final=True))


@dataclass(frozen=True)
class FirstStep(_Wrapper):
    """Stops an agent as soon as its first calls have been made. One that makes none may reply."""

    name: str = "first_step"

    async def execute(self, input: Any, run: Run) -> Outcome:
        called = False

        def stop(event: Event) -> None:
            nonlocal called
            called |= isinstance(event, ToolCall)
            if called and isinstance(event, StepEnd):
                run.cancel()

        return Outcome.of(await run.child(self.agent.replace(on_event=stop), input, final=True))


def for_suite(agent: Runnable, suite: str) -> Runnable:
    wrapper = {"bfcl": FirstStep, "when2call": FirstStep, "bfcl-multi": Continuing}.get(suite)
    return wrapper(agent) if wrapper else agent


def can_run(name: str, suite: str) -> bool:
    """Only weebill and pydantic-ai take a typed output or a history."""
    return name not in ("card", "smolagents") or suite not in ("extraction", "bfcl-multi")
