"""Reads a conversation as other programs hold it: OpenAI's chat messages or response items."""

from __future__ import annotations

import base64
import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, as_text
from weebill.core.messages import Call, Media, Message, Role, new_id

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT_PARTS = ("text", "input_text", "output_text")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_ONLY_OURS = {field.name for field in dataclasses.fields(Message)} - {"role", "content", "name"}


def read_history(items: Iterable[Any]) -> list[Message]:
    """Each item is a `Message`, its `to_dict`, or what `read_openai` takes."""
    return _read(items, "history", ours=True)


def read_openai(items: Iterable[Any], where: str) -> list[Message]:
    """From dicts or the official client's objects. `where` names the list in an error.

    Only OpenAI's fields are read, so a stranger cannot write the runtime's own records.
    """
    return _read(items, where, ours=False)


def _read(items: Iterable[Any], where: str, *, ours: bool) -> list[Message]:
    messages: list[Message] = []
    for at, item in enumerate(items):
        if ours and _is_ours(item):
            messages.append(Message.from_dict(item))
            continue
        try:
            _add(_fields(item), messages)
        except ValueError as error:
            raise UsageError(f"Cannot read {where}[{at}] as a message: {error}.") from None
    return messages


def _is_ours(item: Any) -> bool:
    if isinstance(item, Mapping):
        return "role" in item and not _ONLY_OURS.isdisjoint(item)
    return isinstance(item, Message)


def _add(item: Json, messages: list[Message]) -> None:
    kind = item.get("type", "message")
    if kind == "function_call":
        # A response lists its words and each of its calls as items of their own.
        goes_on = bool(messages) and messages[-1].role == "assistant"
        reply = messages.pop() if goes_on else Message("assistant")
        call = _call(item, item.get("call_id"))
        messages.append(dataclasses.replace(reply, calls=(*reply.calls, call)))
    elif kind == "function_call_output":
        result = {"role": "tool", "tool_call_id": item.get("call_id")}
        messages.append(_message(result | {"content": item.get("output")}))
    elif kind == "message" or "role" in item:
        messages.append(_message(item))
    elif kind not in _REASONING:
        raise ValueError(f"items of the type {kind!r:.40} are not supported")


def _message(item: Json) -> Message:
    role = _ROLES.get(str(item.get("role")))
    if role is None:
        raise ValueError(f"its role must be one of {', '.join(_ROLES)}")
    if role != "assistant" and "content" not in item:
        raise ValueError("it has no content")
    text, media = _content(item.get("content") or item.get("refusal") or "")
    if role == "tool":
        id, name = _optional_text(item, "tool_call_id"), _optional_text(item, "name")
        return Message(role, text, call_id=id, name=name, media=media)
    calls = _calls(item) if role == "assistant" else ()
    return Message(role, text, calls, name=_optional_text(item, "name"), media=media)


def _calls(item: Json) -> tuple[Call, ...]:
    listed = item.get("tool_calls") or []
    if not isinstance(listed, list | tuple):
        raise ValueError("its tool_calls must be a list")
    if older := item.get("function_call"):
        listed = [*listed, {"function": older}]
    return tuple(_call(_fields(e.get("function")), e.get("id")) for e in map(_fields, listed))


def _call(function: Json, id: Any) -> Call:
    given = function.get("arguments") or {}
    try:
        arguments = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        arguments = given
    if not isinstance(arguments, dict):  # clients send back whatever a model once wrote
        arguments = {} if arguments is None else {"arguments": given}
    return Call(_text(function, "name"), arguments, str(id or new_id()))


def _content(content: Any) -> tuple[str, tuple[Media, ...]]:
    if isinstance(content, str):
        return content, ()
    if not isinstance(content, list | tuple):
        raise ValueError("its content must be text, or a list of parts")
    parts = [each if isinstance(each, str) else _part(_fields(each)) for each in content]
    text = "\n".join(part for part in parts if isinstance(part, str) and part)
    return text, tuple(part for part in parts if isinstance(part, Media))


def _part(part: Json) -> str | Media:
    kind = part.get("type")
    if kind in _TEXT_PARTS:
        return _text(part, "text")
    if kind == "refusal":
        return _text(part, "refusal")
    if kind in _REASONING:
        return ""
    if kind == "input_audio":
        return _media(_text(_fields(part.get("input_audio")), "data"))
    if kind not in ("image_url", "input_image"):
        raise ValueError(f"parts of the type {kind!r:.40} are not supported. Send text or an image")
    image = part.get("image_url", "")
    url = image if isinstance(image, str) else _text(_fields(image), "url")
    head, _, data = url.partition(",")
    if not (head.startswith("data:") and head.endswith(";base64")):
        raise ValueError("an image is never fetched. Send it as a data: URL, in base64")
    return _media(data)


def _media(encoded: str) -> Media:
    try:
        return Media.from_bytes(base64.b64decode(encoded))
    except ValueError as error:
        raise ValueError(f"its media cannot be read ({str(error).rstrip('.')})") from None


def _fields(value: Any) -> Json:
    if hasattr(value, "model_dump"):
        # A parsed reply holds the caller's own types, which its class does not declare.
        return dict(value.model_dump(exclude_none=True, warnings=False))
    if not isinstance(value, Mapping):
        raise ValueError(f"{as_text(value)!r:.80} stands where an object belongs")
    return dict(value)


def _text(fields: Json, key: str) -> str:
    if not isinstance(value := fields.get(key), str):
        raise ValueError(f"{key} must be text")
    return value


def _optional_text(fields: Json, key: str) -> str | None:
    return None if fields.get(key) is None else _text(fields, key) or None
