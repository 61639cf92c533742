"""`Session`: an agent that remembers the conversation."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Generic, NamedTuple, Protocol, Self

from typing_extensions import TypeVar

from weebill.agent.call_pairing import paired
from weebill.agent.conversation import Conversation
from weebill.agent.loop import Strategy
from weebill.agent.notes import Notes
from weebill.agent.persistence.serialization import encode
from weebill.agent.persistence.session_log import SessionLog
from weebill.agent.persistence.working_copy import WorkingCopy
from weebill.agent.respond import respond
from weebill.agent.settings import AgentSettings
from weebill.agent.turn_lock import TurnLock
from weebill.core import bridge
from weebill.core.errors import SessionConflict, UsageError
from weebill.core.events import ModelCall
from weebill.core.jsonable import Json
from weebill.core.messages import Approval, Message, Resume, Retry, exchanges
from weebill.core.openai_history import read_history
from weebill.core.result import Result, Usage
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.core.store import Store
from weebill.models.registry import ModelSpec
from weebill.tools.approval import ApprovalRequest
from weebill.tools.memo import CacheInfo
from weebill.tools.policy import scoped
from weebill.tools.toolbox import known_tools


class Window(NamedTuple):
    """Tokens in the largest request of the last turn, and the model's limit if it is known."""

    used: int = 0
    total: int | None = None


class SessionAgent(Protocol):
    """What a session needs of its `Agent`."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def on_event(self) -> Observer | None: ...
    @property
    def window(self) -> int | None: ...
    @property
    def strategy(self) -> Strategy | None: ...
    @property
    def _settings(self) -> AgentSettings: ...
    def replace(self, **changes: Any) -> Self: ...


A = TypeVar("A", bound=SessionAgent, default=Any)


class Session(Runnable, Generic[A]):
    """A conversation. Make one with `Agent.session`. It runs one turn at a time."""

    def __init__(
        self,
        agent: A,
        history: Iterable[Message | Json] = (),
        *,
        state: Mapping[str, Any] | None = None,
        id: str | None = None,
        store: Store | None = None,
        namespace: str | None = None,
    ) -> None:
        for option, value in (("id", id), ("namespace", namespace)):
            if not (value is None or (isinstance(value, str) and value)):
                raise UsageError(f"A session's {option} is text, not empty, unlike {value!r:.80}.")
        if not isinstance(state, Mapping | None):
            raise UsageError(f"A session's state is a dict, not {state!r:.80}.")
        if isinstance(history, str | bytes | Mapping):
            raise UsageError(
                "history is a list of messages. To name a session, write id=. "
                "For saved JSON, use agent.restore()."
            )
        self.agent, self.name, self.on_event = agent, agent.name, agent.on_event
        self.description = agent.description
        self.id, self.namespace = id or os.urandom(8).hex(), namespace
        self.window = Window(0, agent.window)
        messages = paired(read_history(history or ()))
        log = None if store is None else SessionLog(store, self.id, namespace)
        self._copy = WorkingCopy(self.id, messages, dict(state or {}), log)
        self._lock = TurnLock()
        self._last_options: Json = {"output": None, "deps": None}
        self._closed = False

    @property
    def history(self) -> list[Message]:
        """Every message so far, with calls and whole results."""
        return list(self._conversation.history)

    @property
    def state(self) -> dict[str, Any]:
        """Data that tools and the instruction share. It is saved with the session."""
        return self._conversation.state

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        self._conversation.state = state

    @property
    def usage(self) -> Usage:
        """The tokens used by all turns."""
        return self._copy.usage

    @property
    def pending(self) -> ApprovalRequest | None:
        """The call that a paused session waits to have approved."""
        return self._conversation.pending

    @property
    def allowed(self) -> frozenset[str]:
        """The tools that an approver has allowed for the rest of the session."""
        return frozenset(each.tool for each in self._conversation.allowed)

    def revoke(self) -> None:
        """Ask again about the tools in `allowed`."""
        self._require_ready()
        self._conversation.allowed.clear()

    def cache_info(self) -> CacheInfo:
        """Hits, misses and size of the memory of `pure` tools."""
        return self._conversation.memo.info

    async def execute(self, input: Any, run: Run) -> Outcome:
        if self._closed:
            raise UsageError("This session is closed. Start another with agent.session().")
        async with self._lock.held(run), self._copy.writing() as overtaken:
            conversation, asked, answer = self._conversation, self.pending, None
            unnamed = isinstance(input, Retry) or (isinstance(input, Resume) and not input.id)
            if overtaken and unnamed:  # it was meant for a turn that another has dealt with
                raise self._copy.require_log().conflict()
            if isinstance(input, Resume):
                answer = [self._waiting_for(input)._answered(input.approved)]
                conversation.pending = None
            self._last_options = {"output": run.output, "deps": run.deps}
            try:
                with (
                    scoped(
                        session_id=self.id, namespace=self.namespace, answer=answer, can_pause=True
                    ),
                    conversation.ledger.saved_by(self._copy.save),
                ):
                    return await respond(
                        self.agent._settings, self.agent.strategy, input, run, conversation
                    )
            finally:
                if conversation.open_calls() and not conversation.pending:
                    conversation.pending = asked  # it failed before the answer was used
                self._account(run)
                await self._copy.save_turn(call.name for call in run.calls)

    async def resume(
        self,
        approved: bool | Approval,
        *,
        id: str | None = None,
        output: Any = None,
        deps: Any = None,
    ) -> Result:
        """Answer the `pending` request, and go on with the turn. With `id`, only that request."""
        return await self.run(Resume(approved, id), **self._options(output, deps))

    def resume_sync(
        self,
        approved: bool | Approval,
        *,
        id: str | None = None,
        output: Any = None,
        deps: Any = None,
    ) -> Result:
        return bridge.block(lambda: self.resume(approved, id=id, output=output, deps=deps))

    async def retry(self, *, output: Any = None, deps: Any = None) -> Result:
        """Answer the last message again, from after its last finished call. None is repeated."""
        return await self.run(Retry(), **self._options(output, deps))

    def retry_sync(self, *, output: Any = None, deps: Any = None) -> Result:
        return bridge.block(lambda: self.retry(output=output, deps=deps))

    def rewind(self, turns: int = 1, *, force: bool = False) -> str:
        """Take back the last turns and their changes to the state. Returns the message undone.

        What tools did stays done, so passing an approved or declared write takes `force`.
        """
        self._require_ready()
        history = self._conversation.history
        starts = [at for at, message in enumerate(history) if message.role == "user"]
        if not (type(turns) is int and 0 < turns <= len(starts)):
            raise UsageError(f"Cannot rewind {turns!r} turns: the session has {len(starts)}.")
        at, tools = starts[-turns], known_tools(self.agent._settings.tools)
        since = history[at:] + self._conversation.closing_results()
        for call, result in () if force else exchanges(since):
            tool, ran = tools.get(call.name), result.outcome != "not_run"
            done = [write.name for write in result.writes if write.declared]
            # A history that was given, or stored in version 1, leaves it to the tool to say.
            if result.declared or (ran and tool and tool._declares_a_write):
                done.append(call.name)
            if done:
                raise UsageError(
                    f"{done[0]} has run since then, and rewinding would not undo it. "
                    "Pass force=True to forget it all the same."
                )
        text = history[at].content
        self._conversation.rewind(at)
        return text

    def switch(self, model: ModelSpec) -> None:
        """Go on with another model. The history stays, and the policy too."""
        self._lock.require_free()
        self.agent = self.agent.replace(model=model)
        self._conversation.notes = Notes()  # they were cut to the other model's window

    def fork(self, *, id: str | None = None, store: Store | None = None) -> Session[A]:
        """A separate conversation that goes on from here, in `store` or, with an `id`, in ours."""
        self._require_ready()
        if store is None and self._copy.log and id:
            store = self._copy.log.store
        fork = Session(
            self.agent, state=self._copy.initial_state, id=id, store=store, namespace=self.namespace
        )
        fork._copy.conversation = self._conversation.fork()
        fork.window = self.window
        if fork._copy.log:
            fork._copy.log.opened = True  # expecting nothing there, so a taken id is a conflict
        return fork

    def reset(self) -> None:
        """Forget the conversation, and go back to the state that it began with."""
        self._lock.require_free()
        self._copy.reset()
        self.window = Window(0, self.window.total)

    def to_json(self) -> str:
        """The whole session, for `Agent.restore`."""
        self._require_ready()
        return encode(self._conversation, self.usage)

    async def load(self) -> Self:
        """Read the session from its store now. The first turn does so by itself."""
        async with self._lock.held():
            await self._copy.load()
        return self

    def load_sync(self) -> Self:
        return bridge.block(self.load)

    async def save(self) -> None:
        """Write the session to its store now, as after `rewind`. Each turn does so by itself."""
        self._copy.require_log()
        async with self._lock.held(), self._copy.writing():
            await self._copy.save()
            self._conversation.require_plain_state()

    def save_sync(self) -> None:
        bridge.block(self.save)

    async def delete(self) -> None:
        """Remove all of the session from its store, even if it is damaged, and `reset` it."""
        async with self._lock.held():
            await self._copy.require_log().delete()
        self.reset()

    def delete_sync(self) -> None:
        bridge.block(self.delete)

    def cancel(self) -> None:
        """Stop the turn in progress, if there is one. Any thread may call this."""
        self._lock.cancel_run()

    def close(self) -> None:
        """Cancel the turn in progress, and refuse any more. The history can still be read."""
        self._closed = True
        self.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    @property
    def _conversation(self) -> Conversation:
        return self._copy.conversation

    def _require_ready(self) -> None:
        self._lock.require_free()
        self._copy.require_loaded()

    def _options(self, output: Any, deps: Any) -> Json:
        given = {"output": output, "deps": deps}
        return self._last_options | {k: value for k, value in given.items() if value is not None}

    def _waiting_for(self, resume: Resume) -> ApprovalRequest:
        asked = self.pending
        if resume.id is not None and resume.id != (asked and asked.id):
            raise SessionConflict("The request that this answers is no longer waiting.")
        if asked is None:
            raise UsageError("This session is not waiting for an approval.")
        return asked

    def _account(self, run: Run) -> None:
        self._copy.usage += run.usage
        own = [e for e in run.events if isinstance(e, ModelCall) and e.run_id == run.id]
        if own:
            used = max(call.usage.prompt_tokens + call.usage.output_tokens for call in own)
            self.window = Window(used, own[-1].window)
