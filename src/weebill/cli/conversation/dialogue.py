"""What `run`, `chat` and `demo` do with each message: run it, show it, log it, ask for approval."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console

from weebill.agent import Agent, Resume, Session
from weebill.cli.agents.agent_options import AgentOptions
from weebill.cli.conversation.logs import open_log
from weebill.cli.conversation.session_store import session_store
from weebill.cli.display.output import Output
from weebill.cli.display.run_display import RunDisplay
from weebill.cli.inputs.attachments import holds_a_document, wary
from weebill.cli.inputs.reading import at_a_terminal
from weebill.core.errors import ContextOverflow, SessionConflict, UsageError
from weebill.core.events import RunEnd
from weebill.core.jsonable import Json
from weebill.core.messages import user_message
from weebill.core.result import Event, Result
from weebill.core.runnable import Runnable
from weebill.tools import Approval, ApprovalRequest, Policy, ask_in_terminal
from weebill.trace import Meter, Totals


class TerminalDialogue:
    """An agent keeps its history from message to message. A workflow starts blank each time."""

    def __init__(
        self,
        out: Output,
        app: Runnable,
        options: AgentOptions,
        *,
        workings: Console | None,
        indent: str = "",
        history: Sequence[Json] = (),
    ) -> None:
        self.app = _as_session(app, options.session, history)
        self.session = self.app if isinstance(self.app, Session) else None
        self.saved_as = options.session
        self.log = open_log(out, options.log, options.no_log, options.session)
        self.all_done = True
        self.meter = Meter()
        self.last_events: list[Event] = []
        self.last_totals = Totals()
        self._out = out
        self._yes = options.yes
        self._is_apps_own = isinstance(app, Session)
        self._has_a_document = False
        self._workings = workings
        self._indent = indent

    def say(self, input: Any, output: Any = None) -> Result:
        self.last_events, earlier = [], len(self.meter.turns)
        self._notice_documents(input)
        with self._transcript() as transcript, self._overflow_explained():
            result = self._play(transcript, input, output)
            while result.stop_reason == "paused" and self._can_approve and self.session:
                # After an edit that could not be used, --yes must not approve what it replaced.
                if (pending := self.session.pending) is None or (self._yes and pending.problem):
                    break
                transcript.pause()
                result = self._play(transcript, Resume(self._approve(pending), pending.id), output)
            self.last_totals = sum(self.meter.turns[earlier:], Totals())
            stopped = [] if result.stop_reason == "done" else [f"stopped: {result.stop_reason}"]
            transcript.summary(self.last_totals, *stopped)
        self.all_done &= not stopped
        return result

    def save_as(self, session: Session, id: str) -> None:
        """Go on as a saved session."""
        if self._is_apps_own:
            raise UsageError("The app keeps its own session. /save FILE.md writes it out.")
        saved = session.fork(id=id, store=session_store())
        try:
            saved.save_sync()
        except SessionConflict:
            raise UsageError(f"There is a session {id!r} already. Choose another name.") from None
        if self.log:
            self.log = self.log.for_session(id, with_the_past=self.saved_as is None)
        self.app = self.session = saved
        self.saved_as = id

    def answer_pending(self) -> None:
        """Ask about the call on which a saved session has paused, and go on with its turn."""
        if self.session and (pending := self.session.pending):
            self.say(Resume(self._approve(pending), pending.id))

    def _transcript(self) -> RunDisplay:
        is_prose = self.session is None or self.session.agent.output is None
        laid_out = bool(self._indent) and is_prose
        return RunDisplay(self._out, self._workings, self._indent, markdown=laid_out)

    def _notice_documents(self, input: Any) -> None:
        if self._has_a_document or self.session is None:
            return
        earlier = self.session.history
        if self.saved_as and not earlier and self.session.agent.tools:
            # Through a copy, since a session that has been loaded no longer waits for its turn.
            earlier = Agent().session(id=self.saved_as, store=session_store()).load_sync().history
        messages = [*earlier, user_message(input)]
        if any(each.role == "user" and holds_a_document(each.content) for each in messages):
            self.session.agent, self._has_a_document = wary(self.session.agent), True

    @contextlib.contextmanager
    def _overflow_explained(self) -> Iterator[None]:
        try:
            yield
        except ContextOverflow as error:
            more = ", and --docs FILE searches a long document" if self._has_a_document else ""
            error.args = (f"{error} Here, --window N sets the window{more}.",)
            raise

    def _play(self, transcript: RunDisplay, input: Any, output: Any) -> Result:
        has_its_own = self.session is not None and self.session.agent.approve is not None
        asks = self._can_approve and not has_its_own
        approve = (self._approve if self._yes else ask_in_terminal) if asks else None
        watched = Policy().guard(self.app, approve=approve)
        watched.on_event = self._observe  # Unlike the stream, it also sees how a Ctrl-C ends.
        stream = watched.stream_sync(input, output=output)
        with contextlib.redirect_stdout(sys.stderr), contextlib.closing(stream):
            for event in stream:
                transcript.show(event)
                if isinstance(event, RunEnd):
                    result = event.result
        return result

    @property
    def _can_approve(self) -> bool:
        return self._yes or at_a_terminal()

    def _approve(self, request: ApprovalRequest) -> bool | Approval:
        return self._yes or ask_in_terminal(request)

    def _observe(self, event: Event) -> None:
        self.last_events.append(event)
        self.meter(event)
        if self.log:
            self.log(event)
        if self.app.on_event:
            self.app.on_event(event)


def _as_session(app: Runnable, saved_as: str | None, history: Sequence[Json]) -> Runnable:
    if history and (saved_as or not isinstance(app, Agent)):
        raise UsageError("A history is for an Agent, and cannot be combined with a session.")
    if not isinstance(app, Agent):
        return app
    if saved_as is None:
        return app.session(history)
    return app.session(id=saved_as, store=session_store())
