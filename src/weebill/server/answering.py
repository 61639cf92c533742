"""Runs what a client has asked for, and gives the pieces of its reply."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, cast

from weebill.agent import Agent, Retry, Session
from weebill.core.errors import ModelTimeout
from weebill.core.events import Notice, RunEnd, Text, Thinking, ToolCall
from weebill.core.jsonable import as_json
from weebill.core.messages import Message
from weebill.core.result import Result, Usage
from weebill.core.runnable import Runnable
from weebill.models.contract import Model
from weebill.server.client_request import ClientRequest
from weebill.server.failures import HttpFailure, bad_request
from weebill.server.handing_back import HandBack
from weebill.server.reply_metadata import Reminders, Unsaid
from weebill.server.service import ServerState
from weebill.tools.approval import ApprovalRequest
from weebill.tools.policy import scoped

_CANNOT_ASK = "This API cannot ask for an approval. Give it in the server's chat page, or over MCP."
_CANNOT_RETRACT = (
    "The text so far was the model's reasoning, and no reply. Discard it, and ask again."
)


@dataclass(frozen=True)
class ClientReply:
    message: Message
    usage: Usage
    cut_off: bool
    refused: bool
    """JSON was asked for, and the message says why there is none."""


ReplyPiece = Text | Thinking | ClientReply
"""The `ClientReply` comes last, and has all the text."""


class Answerer:
    def __init__(self, service: ServerState) -> None:
        self._service = service
        self._reminders = Reminders()

    async def reply(self, ask: ClientRequest) -> tuple[ClientReply, str]:
        """The whole reply, and the reasoning that led to it."""
        *pieces, reply = [each async for each in self.pieces(ask, streamed=False)]
        return cast(ClientReply, reply), "".join(e.text for e in pieces if isinstance(e, Thinking))

    async def pieces(
        self, ask: ClientRequest, *, streamed: bool = True
    ) -> AsyncGenerator[ReplyPiece, None]:
        """Raises `Failure` only."""
        service = self._service
        job = _Job(ask, service.offer.find(ask.model), self._reminders.of_last_reply(ask))
        namespace = service.namespace(ask.user)
        result, sent, called = Result(), [], []
        try:
            with service.places.one(), scoped(person=job.decline, namespace=namespace):
                runnable, input, output = job.start()
                events = runnable.stream(input, output=output, deps=service.deps)
                async with contextlib.aclosing(events):
                    async for event in events:
                        if isinstance(event, Text) and streamed and not ask.output:
                            sent.append(event.text)
                            yield event
                        elif isinstance(event, Thinking) and job.hand_back:
                            yield event  # an agent's would show its instruction and its results
                        elif isinstance(event, ToolCall) and not job.hand_back:
                            called.append(event.name)
                        elif isinstance(event, Notice) and event.kind == "text_retracted" and sent:
                            raise HttpFailure(502, _CANNOT_RETRACT, code=event.kind)
                        elif isinstance(event, RunEnd):
                            result = event.result
            said = "".join(sent)
            reply, unsaid = job.finish(result, said or result.text)
        except Exception as error:
            failure = HttpFailure.of(error)
            raise (failure.after_calls(called) if called else failure) from None
        self._reminders.keep(ask, reply.message, unsaid)
        if streamed and not reply.refused and (rest := reply.message.content.removeprefix(said)):
            yield Text(rest)
        yield dataclasses.replace(reply, usage=service.told(reply.usage))


class _Job:
    """One request, as a turn of a session that lasts no longer than the request."""

    def __init__(self, ask: ClientRequest, target: Runnable | Model, earlier: Unsaid) -> None:
        self._ask, self._target = ask, target
        self._history = list(ask.messages)
        self._declined = False
        self._session: Session | None = None
        self.hand_back: HandBack | None = None
        goes_on = self._history[-1].role == "tool"
        if earlier.proposed and not goes_on and self._history[-2].role == "assistant":
            self._history[-2] = dataclasses.replace(self._history[-2], proposed=earlier.proposed)
        if isinstance(target, Model):
            self.hand_back = HandBack(ask, list(earlier.withheld) if goes_on else [])
        elif ask.tools or goes_on:
            raise bad_request(
                f"{ask.model} runs its own tools, and takes none of yours. Name a plain model for "
                "those. For typed output, ask for a JSON Schema.",
                "tools",
            )

    async def decline(self, _: ApprovalRequest) -> bool:
        self._declined = True
        return False

    def start(self) -> tuple[Runnable, Any, Any]:
        """What runs, its input, and the shape of its output."""
        ask, target, history = self._ask, self._target, self._history
        input: Message | Retry = history.pop() if history[-1].role == "user" else Retry()
        if isinstance(target, Model):
            agent = Agent(
                lambda _: ask.instruction,  # as text, it would be kept in the prompt cache on disk
                tools=ask.tools,
                model=target,
                strategy=self.hand_back,
                **ask.sampling,
            )
            self._session = agent.session(history)
            return self._session, input, None
        if not isinstance(target, Agent):
            message = cast(Message, input)
            return target, message if message.media else message.content, ask.output
        system = [Message("system", ask.instruction)] if ask.instruction else []
        self._session = _sampling(target, ask).session([*system, *history])
        return self._session, input, ask.output

    def finish(self, result: Result, text: str) -> tuple[ClientReply, Unsaid]:
        decision = self.hand_back.decision if self.hand_back else None
        if decision and result.stop_reason == "timeout":
            raise ModelTimeout(f"{self._ask.model} made no progress for too long.")
        calls = decision.calls if decision else ()
        typed = decision.typed if decision else result.output is not None
        refused = bool(self._ask.output) and not (typed or calls)
        if self._ask.output and typed:
            text = as_json(decision.output if decision else result.output)
        elif self._declined and result.stop_reason == "denied":
            text = f"{text} {_CANNOT_ASK}"
        last = self._session.history[-1:] if self._session else []  # none if the policy refused
        proposed = last[0].proposed if last and last[0].content in text else ()
        withheld = tuple(self.hand_back.withheld) if self.hand_back and calls else ()
        message = Message("assistant", text, calls)
        reply = ClientReply(message, result.usage, result.stop_reason == "length", refused)
        return reply, Unsaid(proposed, withheld)


def _sampling(agent: Agent, ask: ClientRequest) -> Agent:
    return agent._with_sampling(**ask.sampling) if ask.sampling else agent
