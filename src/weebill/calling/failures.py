"""Many tools report a failure as their result, such as `{"error": ...}`, instead of raising."""

from __future__ import annotations

import dataclasses
import re

from weebill.calling.view import View, data_of
from weebill.core.jsonable import as_text
from weebill.core.messages import Message

_SAYS_SO = re.compile(r"(error|failed|failure)\s*(:|-|to\b)|(could not|unable to|cannot) \w", re.I)
_LONGEST = 600


def with_failures_marked(view: View) -> View:
    def marked(message: Message) -> Message:
        reason = message.role == "tool" and message.ok and _reason(message)
        return dataclasses.replace(message, content=reason, ok=False) if reason else message

    return dataclasses.replace(view, turn=tuple(map(marked, view.turn)))


def is_empty(result: Message) -> bool:
    return result.ok and result.content in ("[]", "{}", "null", "None", "")


def _reason(result: Message) -> str | None:
    if len(result.content) > _LONGEST:
        return None
    data = data_of(result)
    if isinstance(data, str):
        return data if _SAYS_SO.match(data) and "\n" not in data else None
    if not isinstance(data, dict):
        return None
    refused = data.get("success") is False or data.get("ok") is False
    # A record that holds an error among its fields, as a log entry does, is no failure.
    if refused or (len(data) <= 3 and (data.get("error") or data.get("status") == "error")):
        return as_text(data.get("error") or data.get("message") or data.get("reason") or data)
    return None
