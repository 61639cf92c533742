"""A session as versioned JSON."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from weebill.agent.conversation import Conversation
from weebill.core.errors import FormatError
from weebill.core.jsonable import Json
from weebill.core.result import Usage
from weebill.core.store import SESSIONS
from weebill.core.versions import check_version

FORMAT = "weebill.session"
VERSION = 2


def session_key(id: str, namespace: str | None = None) -> str:
    """Where a session is kept in a store. One user's id cannot reach another's session."""
    parts = [id] if namespace is None else [namespace, id]
    return SESSIONS + ":".join(quote(part, safe="") for part in parts)


def heading(usage: Usage) -> Json:
    return {"format": FORMAT, "version": VERSION, "usage": usage.to_dict()}


def encode(conversation: Conversation, usage: Usage) -> str:
    conversation.require_plain_state()
    return json.dumps(heading(usage) | conversation.to_dict())


def decode(saved: str | bytes | Mapping[str, Any], what: str) -> tuple[Conversation, Usage]:
    with reading(what):
        data = parse(saved, what)
        stored = data.get("stored", {})
        if stored.get("parts") or stored.get("apart"):
            raise FormatError(
                f"{what} is one entry of a session that its store keeps in several. "
                "Use agent.session(id=..., store=...).load()."
            )
        return session_of(data)


def parse(saved: str | bytes | Mapping[str, Any], what: str) -> Json:
    text = saved.lstrip("\ufeff") if isinstance(saved, str) else saved
    data = json.loads(json.dumps(dict(text)) if isinstance(text, Mapping) else text)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise FormatError(f"{what} is not a saved weebill session.")
    _require_numbers({"version": data["version"]})
    check_version(what, "session", data["version"], VERSION)
    return data


def session_of(data: Json) -> tuple[Conversation, Usage]:
    conversation = Conversation.from_dict(_from_version_1(data) if data["version"] < 2 else data)
    if not 0 <= conversation.notes.covered <= len(conversation.history):
        raise ValueError("its notes cover messages that it does not have")
    usage = Usage(**data["usage"])
    _require_numbers(vars(usage) | {"cost": usage.cost or 0})
    return conversation, usage


@contextlib.contextmanager
def reading(what: str) -> Iterator[None]:
    """Data of the wrong shape raises `FormatError`."""
    try:
        yield
    except KeyError as error:
        raise FormatError(f"{what} is damaged: {error} is missing.") from None
    except (TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise FormatError(f"{what} is damaged: {error}") from None


def _from_version_1(data: Json) -> Json:
    """Version 1 said only in words what became of a call, and did not note that one had begun."""
    history = [dict(message) for message in data["history"]]
    for message in history:
        if message.get("role") == "tool" and message.get("ok") is False:
            if message["content"].startswith("Not run: "):
                message["outcome"] = "not_run"
            elif message["content"].endswith("; outcome unknown. Do not retry it."):
                message["outcome"] = "unknown"
    decisions = [message for message in history if message.get("role") != "tool"]
    calls = decisions[-1].get("calls", ()) if decisions and not data["pending"] else ()
    begun: Json = {"started": True, "result": None, "writes": [], "user_said": None}
    ledger = {"underway": {call["id"]: begun for call in calls}, "edited": {}, "retried_at": 0}
    progress = dict(data["progress"])
    if frames := progress.get("frames"):
        progress["frames"] = {id: each and _from_version_1(each) for id, each in frames.items()}
    turn = {"progress": progress, "pending": data["pending"], "ledger": ledger, "undo": None}
    return data | {"history": history, "turn": turn, "allowed": []}


def _require_numbers(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise ValueError(f"its {name} is {value!r:.40}, not a number")
