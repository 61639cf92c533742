"""OpenTelemetry spans by the GenAI conventions: `Agent(..., on_event=OpenTelemetry())`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import weebill
from weebill.core import events
from weebill.core.errors import WeebillError
from weebill.core.jsonable import Json, as_json, as_text
from weebill.core.messages import Message
from weebill.core.result import Event, Usage

try:
    from opentelemetry import trace
except ImportError:
    raise WeebillError('OpenTelemetry needs its extra: pip install "weebill[otel]"') from None

__all__ = ["OpenTelemetry"]

_OPERATION = "gen_ai.operation.name"


@dataclass
class _Run:
    span: trace.Span
    asked_a_model: bool = False
    has_children: bool = False
    tools: dict[str, trace.Span] = field(default_factory=dict)
    last: Event | None = None


class OpenTelemetry:
    """An observer that makes a span of each run, each request to a model and each tool call.

    Args:
        tracer_provider: By default the global one. weebill sets up no exporter of its own.
        content: Also record messages, arguments, results and the text of errors.
        provider: The value of `gen_ai.provider.name`, such as `"anthropic"`.
    """

    def __init__(
        self,
        tracer_provider: trace.TracerProvider | None = None,
        *,
        content: bool = False,
        provider: str = "weebill",
    ) -> None:
        self._tracer = trace.get_tracer("weebill", weebill.__version__, tracer_provider)
        self._content = content
        self._provider = provider
        self._runs: dict[str, _Run] = {}

    def __call__(self, event: Event) -> None:
        run = self._runs.get(event.run_id)
        if run is None:
            if isinstance(event, events.RunStart):
                self._start_run(event)
            return
        if run.last is event:  # It observes both an agent and the workflow around it.
            return
        run.last = event
        match event:
            case events.ModelCall():
                self._request(run, event)
            case events.ToolCall():
                self._start_tool(run, event)
            case events.ToolResult():
                self._end_tool(run, event)
            case events.Notice() if event.kind != "download":
                data = self._if_asked({"weebill.notice.data": event.data})
                run.span.add_event(f"weebill.{event.kind}", data, _nanoseconds(event.time))
            case events.RunEnd():
                self._end_run(self._runs.pop(event.run_id), event)

    def _start_run(self, event: events.RunStart) -> None:
        above = None
        if parent := self._runs.get(event.parent_id or ""):
            parent.has_children = True
            above = next(iter(parent.tools.values())) if len(parent.tools) == 1 else parent.span
        attributes = {
            _OPERATION: "invoke_agent",
            "gen_ai.provider.name": self._provider,
            "weebill.run.id": event.run_id,
        }
        span = self._open(f"invoke_agent {event.path[-1]}", above, event.time, attributes)
        self._runs[event.run_id] = _Run(span, last=event)

    def _end_run(self, run: _Run, event: events.RunEnd) -> None:
        span, name, reason = run.span, event.path[-1], event.result.stop_reason
        for unfinished in run.tools.values():
            unfinished.end(_nanoseconds(event.time))
        # Only now is it known whether it did the work itself.
        if run.has_children and not run.asked_a_model:
            span.update_name(f"invoke_workflow {name}")
            span.set_attributes({_OPERATION: "invoke_workflow", "gen_ai.workflow.name": name})
        else:
            span.set_attribute("gen_ai.agent.name", name)
        span.set_attributes({"weebill.stop_reason": reason, **_tokens(event.result.usage)})
        if reason in ("error", "timeout"):
            self._fail(span, reason, event.error)
        span.end(_nanoseconds(event.time))

    def _request(self, run: _Run, event: events.ModelCall) -> None:
        run.asked_a_model = True
        attributes = {
            _OPERATION: "chat",
            "gen_ai.provider.name": self._provider,
            "gen_ai.request.model": event.model,
            "weebill.purpose": event.purpose,
            **_tokens(event.usage),
        }
        if self._content:
            attributes |= self._if_asked(_conversation(event))
        began = event.time - event.seconds
        span = self._open(f"chat {event.model}", run.span, began, attributes, trace.SpanKind.CLIENT)
        span.end(_nanoseconds(event.time))

    def _start_tool(self, run: _Run, event: events.ToolCall) -> None:
        attributes = {
            _OPERATION: "execute_tool",
            "gen_ai.tool.name": event.name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": event.id,
            **self._if_asked({"gen_ai.tool.call.arguments": event.arguments}),
        }
        name = f"execute_tool {event.name}"
        run.tools[event.id] = self._open(name, run.span, event.time, attributes)

    def _end_tool(self, run: _Run, event: events.ToolResult) -> None:
        if span := run.tools.pop(event.id, None):
            if event.ok:
                span.set_attributes(self._if_asked({"gen_ai.tool.call.result": event.result}))
            else:
                self._fail(span, "tool_error", as_text(event.result))
            span.end(_nanoseconds(event.time))

    def _open(
        self,
        name: str,
        parent: trace.Span | None,
        time: float,
        attributes: Json,
        kind: trace.SpanKind = trace.SpanKind.INTERNAL,
    ) -> trace.Span:
        """Without a parent, it goes under the caller's current span."""
        context = None if parent is None else trace.set_span_in_context(parent)
        return self._tracer.start_span(
            name, context, kind, attributes, start_time=_nanoseconds(time)
        )

    def _fail(self, span: trace.Span, kind: str, message: str | None) -> None:
        span.set_attribute("error.type", kind)
        span.set_status(trace.StatusCode.ERROR, message if self._content else None)

    def _if_asked(self, content: Json) -> dict[str, str]:
        return {name: as_json(value) for name, value in content.items()} if self._content else {}


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


def _tokens(usage: Usage) -> Json:
    return {
        "gen_ai.usage.input_tokens": usage.prompt_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
    }


def _conversation(event: events.ModelCall) -> Json:
    parts = _parts(event.reply, event.calls)
    reason = "tool_call" if event.calls else "stop"
    offered = [{"type": "function", **tool} for tool in event.tools]
    return {
        "gen_ai.input.messages": [_message(message) for message in event.messages],
        "gen_ai.output.messages": [{"role": "assistant", "parts": parts, "finish_reason": reason}],
        **({"gen_ai.tool.definitions": offered} if offered else {}),
    }


def _message(message: Message) -> Json:
    if message.role == "tool":
        parts = [{"type": "tool_call_response", "id": message.call_id, "response": message.content}]
    else:
        parts = _parts(message.content, [call.to_dict() for call in message.calls])
    return {"role": message.role, "parts": parts}


def _parts(text: str, calls: Any) -> list[Json]:
    said = [{"type": "text", "content": text}] if text else []
    keys = ("id", "name", "arguments")
    return [*said, *({"type": "tool_call"} | {key: call[key] for key in keys} for call in calls)]
