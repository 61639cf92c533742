"""The short phrases by which calls, notices and totals are shown. Callers make them printable."""

from __future__ import annotations

from typing import Any, NamedTuple

from weebill.core.jsonable import Json, as_text
from weebill.core.messages import call_text
from weebill.trace.metrics import Totals
from weebill.trace.plain_events import listed, mapping, number
from weebill.trace.spans import Span


class Label(NamedTuple):
    title: str
    facts: str = ""
    """What it took, such as its tokens."""
    outcome: str = ""
    """What came of it."""
    problem: str = ""


def label(span: Span) -> Label:
    data = span.data
    unfinished = "" if span.finished else "unfinished"
    match span.kind:
        case "run":
            result = mapping(data.get("result"))
            reason = str(result.get("stop_reason", "done"))
            problem = str(data.get("error") or ("" if reason == "done" else reason))
            name = str(next(reversed(listed(data.get("path"))), "run"))
            return Label(name, "", str(result.get("text", "")), unfinished or problem)
        case "step":
            return Label(f"step {data.get('step')}", problem=unfinished)
        case "model":
            title = f"{data.get('model')}: {data.get('purpose')}"
            calls = (call_caption(mapping(call)) for call in listed(data.get("calls")))
            reply = " ".join([str(data.get("reply", "")), *calls]).strip()
            return Label(title, tokens_text(mapping(data.get("usage"))), reply)
        case "tool":
            returned = as_text(data.get("result")) if span.finished else ""
            if span.finished and not data.get("ok"):
                return Label(call_caption(data), problem=returned or "failed")
            return Label(call_caption(data), outcome=returned, problem=unfinished)
        case "thinking":
            return Label("thinking", outcome=data["text"])
    return Label(notice_text(data["kind"], data["data"]))


def call_caption(call: Json) -> str:
    name, arguments = str(call.get("name")), call.get("arguments", {})
    return call_text(name, arguments) if isinstance(arguments, dict) else f"{name}({arguments})"


def message_text(message: Json) -> str:
    calls = (call_caption(mapping(call)) for call in listed(message.get("calls")))
    media = (f"<{mapping(item).get('mime_type')}>" for item in listed(message.get("media")))
    return "\n".join(filter(None, [str(message.get("content", "")), *calls, *media]))


def notice_text(kind: str, data: Json) -> str:
    rest = {name: value for name, value in data.items() if value not in (None, "", [], {})}
    parts = []
    if "name" in rest and isinstance(data.get("arguments"), dict):
        parts.append(call_caption(data))
        rest = {key: value for key, value in rest.items() if key not in ("name", "arguments", "id")}
    elif "name" in rest:
        parts.append(as_text(rest.pop("name")))
    reason = rest.pop("reason", None)
    parts += [f"{name.replace('_', ' ')} {as_text(value)}" for name, value in rest.items()]
    details = ": ".join(filter(None, [", ".join(parts), reason and as_text(reason)]))
    return ": ".join(filter(None, [kind.replace("_", " "), details]))


def tokens_text(usage: Json) -> str:
    def part(whole: str, word: str, share: str, share_word: str) -> str:
        within = f" ({count(usage[share])} {share_word})" if number(usage.get(share)) else ""
        return f"{count(usage.get(whole))} {word}{within}"

    read = part("prompt_tokens", "in", "cached_tokens", "cached")
    return f"{read}, {part('output_tokens', 'out', 'reasoning_tokens', 'reasoning')}"


def totals_parts(totals: Totals) -> list[str]:
    time = seconds_text(totals.seconds)
    if totals.tool_seconds >= 0.05:
        model, tools = seconds_text(totals.model_seconds), seconds_text(totals.tool_seconds)
        time += f" (model {model}, tools {tools})"
    cost = [] if totals.cost is None else [", ".join(filter(None, cost_parts(totals)))]
    return [f"tokens: {tokens_text(totals.to_dict())}", time, *cost]


def cost_parts(totals: Totals) -> tuple[str, str]:
    """The amount, and what it leaves out."""
    cost, about = totals.cost or 0, "about " if totals.cost_estimated else ""
    missing = f"no price for {', '.join(totals.unpriced)}" if totals.unpriced else ""
    digits = 2 if cost >= 1 else 4 if cost >= 0.001 else 6
    return f"{about}${cost:,.{digits}f}", missing


def seconds_text(seconds: float) -> str:
    if seconds < 0.9995:
        return "<1 ms" if seconds < 0.0005 else f"{seconds * 1000:.0f} ms"
    if seconds < 100:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 100 else f"{minutes // 60} h {minutes % 60} min"


def count(value: Any) -> str:
    return f"{int(number(value)):,}"
