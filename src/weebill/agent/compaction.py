"""Keeps the earlier turns within a share of the window, and the same from turn to turn."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Literal

from weebill.agent.conversation import Conversation
from weebill.agent.notes import Notes, digest, lines_of
from weebill.calling.decide import Caller
from weebill.calling.view import View
from weebill.core.errors import ModelError
from weebill.core.jsonable import as_json
from weebill.core.messages import Message
from weebill.core.tokens import BYTES_PER_TOKEN, byte_size
from weebill.core.trimming import first_words

Compaction = Literal["digest", "model", "off"]

_UNKNOWN_WINDOW = 32_768
_MESSAGE_BYTES = 18
_MEDIA_BYTES = 768
_RESULT_CHARS = 120
_MOST_NOTE_BYTES = 3000
_UNANSWERED = Message("assistant", "(Not answered.)")
_HEADING = "Notes on our conversation so far:"
_WRITE_NOTES = (
    "Write short notes on this conversation. Keep every name, number, date, decision and "
    "preference. Add nothing."
)


async def compact(
    conversation: Conversation, end: int, caller: Caller, how: Compaction, result_chars: int
) -> None:
    """Move the marker if the turns before `end` have outgrown half the window.

    It moves far and seldom, since each move costs the engine its cached prompt.
    """
    room = (caller.link.capabilities.window or _UNKNOWN_WINDOW) * BYTES_PER_TOKEN // 2
    history, old = conversation.history, conversation.notes
    if how == "off" or _size(shown(history, old, end), result_chars) <= room:
        return
    starts = [at for at in range(old.covered, end) if history[at].role == "user"]
    if starts and _crowds_out(history[starts[-1] : end], room, result_chars):
        starts.append(end)
    if len(starts) < 2:  # the last turn is what the next one is most likely about
        return
    notes = dataclasses.replace(old, shortened=starts[-1])
    if _size(shown(history, notes, end), result_chars) > room * 2 // 3:
        keep = _first_kept(history, notes, starts, end, room // 4, result_chars)
        lines = [*old.text.splitlines(), *lines_of(history[old.covered : keep])]
        limit = min(room // 3, _MOST_NOTE_BYTES)
        written = await _written_notes(lines, caller, room, limit) if how == "model" else ""
        notes = Notes(written or digest(lines, limit), keep, notes.shortened)
    conversation.notes = notes
    caller.link.run.notice("compacted", notes.to_dict())


def shown(history: Sequence[Message], notes: Notes, end: int) -> tuple[Message, ...]:
    """The turns before `end`, as the model is to see them."""
    past = []
    for at in range(notes.covered, end):
        past.append(_shortened(history, notes, at))
        # A request that failed would otherwise read as part of the next one, and be carried out.
        if history[at].role in ("user", "tool") and history[at + 1].role == "user":
            past.append(_UNANSWERED)
    if not notes.covered:
        return tuple(past)
    system = [history[0]] if history[0].role == "system" else []
    # In a user's turn: what users and tools once said must not gain the instruction's authority.
    told = [Message("user", f"{_HEADING}\n{notes.text}"), Message("assistant", "Noted.")]
    return (*system, *(told if notes.text else ()), *past)


def within_senses(past: Sequence[Message], kinds: frozenset[str] | None) -> tuple[Message, ...]:
    """Without the media that this model cannot take, which an earlier model may have seen."""

    def fitted(message: Message) -> Message:
        kept = tuple(each for each in message.media if kinds is None or each.kind in kinds)
        lost = [f"[{each.kind} not shown]" for each in message.media if each not in kept]
        text = " ".join([*lost, message.content])
        return dataclasses.replace(message, content=text, media=kept)

    return tuple(fitted(message) if message.media else message for message in past)


def _crowds_out(last_turn: Sequence[Message], room: int, result_chars: int) -> bool:
    """A message that was refused as too long would make the window drop all before it too."""
    return last_turn[-1].role == "user" and _size(last_turn, result_chars) > room


def _shortened(history: Sequence[Message], notes: Notes, at: int) -> Message:
    message = history[at]
    if message.role != "tool" or at >= notes.shortened:
        return message
    return dataclasses.replace(message, content=first_words(message.content, _RESULT_CHARS))


def _first_kept(
    history: Sequence[Message], notes: Notes, starts: list[int], end: int, room: int, chars: int
) -> int:
    keep = starts[-1]
    for start in reversed(starts[1:]):
        room -= _size([_shortened(history, notes, at) for at in range(start, end)], chars)
        if room < 0:
            break
        keep = end = start
    return keep


def _size(messages: Sequence[Message], result_chars: int) -> int:
    size = 0
    for message in messages:
        text = message.content[:result_chars] if message.role == "tool" else message.content
        text += "".join(call.name + as_json(call.arguments) for call in message.calls)
        size += byte_size(text)
        size += _MESSAGE_BYTES + _MEDIA_BYTES * len(message.media)
    return size


async def _written_notes(lines: list[str], caller: Caller, room: int, limit: int) -> str:
    view = View(_WRITE_NOTES, (), (Message("user", digest(lines, room)),))
    try:
        answer = await caller.answer(view, lambda _: None)
    except ModelError:
        return ""
    if answer.stop_reason != "done":
        return ""
    return answer.text.encode(errors="replace")[:limit].decode(errors="ignore")
