"""`Agent`: the definition that every run starts from."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Self

from weebill.agent.compaction import Compaction
from weebill.agent.conversation import Conversation
from weebill.agent.delegated import Delegated
from weebill.agent.loop import Strategy
from weebill.agent.option_checks import check_options, check_tool_names
from weebill.agent.persistence.serialization import decode
from weebill.agent.respond import respond
from weebill.agent.session import Session
from weebill.agent.settings import AgentSettings, Granted, Instruction, ModelSettings
from weebill.agent.warmup import Ready
from weebill.calling.phrases import Wording
from weebill.calling.profiles import Profile, Style
from weebill.core import bridge
from weebill.core.arguments import several
from weebill.core.jsonable import Json
from weebill.core.messages import Message
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.core.store import Store
from weebill.models.contract import GREEDY, Sampling
from weebill.models.registry import ModelChoice, ModelOptions, ModelSpec
from weebill.tools.approval import Approver
from weebill.tools.definition import Tool
from weebill.tools.examples import Example
from weebill.tools.policy import Policy
from weebill.tools.toolbox import Toolbox, Tools, as_tools, known_tools


@dataclass(frozen=True, eq=False, repr=False)
class Agent(Runnable):
    """An instruction, tools and a model. It is immutable, and every run starts blank.

    Args:
        instruction: The agent's role, or a function from the session's state to it.
        tools: Typed functions, `Tool`s, `Toolbox`es, and agents or workflows to delegate to.
        model: A catalogue name, a `.gguf` path, `hf:owner/repo`, an address, a `Model`, or a
            list of these. None means `WEEBILL_MODEL`, else the default model.
        description: What it is good for, as told to an agent that has it as a tool.
        output: A type or a JSON Schema for `Result.output`.
        strategy: How a turn is answered; see `weebill.strategies`. None is `react`.
        required: Tools that must have run successfully before the model may answer.
        capabilities: What tools may `need`, or a function from the session's state to that.
        policy: What may not happen, here or in anything that this agent starts.
        approve: Decides on `confirm` tools: a function, or `"pause"`. Without it they never run.
        escalate_to: A model that takes over the turn when the first one is stuck.
        compaction: Who writes the notes on old turns: `"digest"`, `"model"` or `"off"`.
        max_steps: How many rounds of calls a run may make before it has to answer.
        max_tools: How many tools the model is shown: those nearest the request.
        max_tool_result_chars: How much of a result the model is shown.
        step_timeout: Seconds that the model, or a tool, may go without progress.
        today: Tell the model today's date.
        thinking: Let the model reason before it answers, or say how hard.
        calling: `"native"` or `"guided"`. None takes what suits the model.
        profile: The checks that may overrule the model. None takes the model's own.
        window: The context size in tokens, for a model given by name, path or address.
        download: True consents to downloading the model, False forbids it, None asks.
        on_event: Called with each event. If it raises, the run goes on.
        examples: Requests with the calls and replies that serve them, for the model to follow.
        phrases: The runtime's own sentences: a language, or a dict that replaces some of them.
            None follows the user's language.
    """

    instruction: Instruction = None
    _: KW_ONLY
    tools: Tools = ()
    model: ModelSpec = None
    name: str = "agent"
    description: str = ""
    output: Any = None
    strategy: Strategy | None = None
    required: Sequence[str] = ()
    capabilities: Granted = ()
    policy: Policy | None = None
    approve: Approver | None = None
    escalate_to: ModelSpec = None
    compaction: Compaction = "digest"
    max_steps: int = 6
    max_tools: int = 8
    max_tool_result_chars: int = 4000
    step_timeout: float | None = 60
    today: bool = False
    temperature: float | None = GREEDY
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    stop: Sequence[str] = ()
    thinking: bool | Literal["low", "medium", "high"] = False
    calling: Style | None = None
    profile: Profile | str | None = None
    window: int | None = None
    download: bool | None = None
    on_event: Observer | None = None
    examples: Sequence[Example] = ()
    phrases: Wording = None

    _settings: AgentSettings = field(init=False)

    def __post_init__(self) -> None:
        check_options(vars(self))
        vars(self).update(
            tools=as_tools(() if self.tools is None else self.tools),
            model=tuple(self.model) if isinstance(self.model, list) else self.model,
            stop=several(self.stop),
            required=several(self.required),
            examples=tuple(self.examples),
        )
        first = ModelChoice(self.model, ModelOptions(self.window, self.download))
        larger = ModelChoice(self.escalate_to, ModelOptions(download=self.download))
        self._resolve(first, larger if self.escalate_to else None)
        fixed = not any(isinstance(each, Toolbox) for each in self.tools)
        if fixed:
            check_tool_names(self.required, self.examples, known_tools(self.tools))

    def _resolve(self, first: ModelChoice, larger: ModelChoice | None) -> None:
        sampling = {each.name: getattr(self, each.name) for each in dataclasses.fields(Sampling)}
        model = ModelSettings(
            choice=first,
            policy=self.policy,
            sampling=Sampling(**sampling),
            step_timeout=self.step_timeout,
            max_tool_result_chars=self.max_tool_result_chars,
            max_tools=self.max_tools,
            phrases=self.phrases,
            calling=self.calling,
            profile=self.profile,
        )
        vars(self)["_settings"] = AgentSettings(
            model=model,
            # `calling` and `profile` were chosen for the first model.
            larger_model=None
            if larger is None
            else dataclasses.replace(model, choice=larger, calling=None, profile=None),
            instruction=self.instruction,
            today=self.today,
            tools=self.tools,
            examples=tuple(self.examples),
            output=self.output,
            required=tuple(self.required),
            capabilities=self.capabilities,
            policy=self.policy,
            approve=self.approve,
            compaction=self.compaction,
            max_steps=self.max_steps,
            step_timeout=self.step_timeout,
        )

    def _with_sampling(self, **sampling: Any) -> Self:
        """Like `replace`, but the models that have been probed are not probed again."""
        changed, larger = self.replace(**sampling), self._settings.larger_model
        changed._resolve(self._settings.model.choice, larger.choice if larger else None)
        return changed

    def replace(self, **changes: Any) -> Self:
        """A copy with some options changed."""
        return dataclasses.replace(self, **changes)

    def session(
        self,
        history: Iterable[Message | Json] = (),
        *,
        state: Mapping[str, Any] | None = None,
        id: str | None = None,
        store: Store | None = None,
        namespace: str | None = None,
    ) -> Session[Self]:
        """A conversation with this agent, blank or continuing `history`.

        With a `store`, what is saved under `id` is loaded on first use, and each turn is saved.
        `namespace` says whose session it is; tools read it to keep users' data apart.
        """
        return Session(self, history, state=state, id=id, store=store, namespace=namespace)

    def restore(
        self, saved: str | bytes | Mapping[str, Any], *, namespace: str | None = None
    ) -> Session[Self]:
        """The session that `Session.to_json` wrote."""
        session = self.session(namespace=namespace)
        session._copy.conversation, session._copy.usage = decode(saved, "This JSON")
        return session

    async def list_tools(self) -> tuple[Tool, ...]:
        """Its tools at this moment, with each toolbox refreshed and opened."""
        return await self._settings.list_tools()

    async def execute(self, input: Any, run: Run) -> Outcome:
        return await respond(self._settings, self.strategy, input, run, Conversation())

    def _delegated(self, frame: dict[str, Any] | None) -> Runnable:
        if frame is None:
            return self
        return Delegated(self.name, self.on_event, self._settings, self.strategy, frame)

    async def ready(self) -> None:
        """Load the model and have it read the instruction and tools, ahead of the first run."""
        await Ready(self.name, self.on_event, self._settings).run(None)

    def ready_sync(self) -> None:
        """`ready` for blocking code."""
        bridge.block(self.ready)
