"""Whether a tool reads or writes. What its author has not declared, the model judges once."""

from __future__ import annotations

import contextlib
import hashlib
import math
import weakref
from pathlib import Path
from typing import NamedTuple

from weebill.calling.checks.calibration import Calibration
from weebill.calling.parameters import needs_several_values, parameters
from weebill.calling.request.choice import log_odds, weigh
from weebill.calling.request.link import Link
from weebill.calling.request.prompts import worked
from weebill.core.bridge import IN_BROWSER
from weebill.core.errors import ContextOverflow
from weebill.core.jsonable import as_json
from weebill.core.messages import Message
from weebill.core.paths import cache_dir
from weebill.core.trimming import trim
from weebill.models.contract import Model
from weebill.tools.definition import Tool

_DESCRIPTION_CHARS = 2000


class _Question(NamedTuple):
    prefix: tuple[Message, ...]
    choices: tuple[str, str]


READS = _Question(
    worked(
        "Say what kind of function this is: lookup if it only finds, shows or computes something, "
        "action if it changes, starts, stores or sends anything.",
        [
            ("hours(place): Opening hours.", "lookup"),
            ("check_in(guest): Check a guest in.", "action"),
            ("drop_pupil(pupil_id): Remove a pupil.", "action"),
            ("circle_area(radius): Calculate the area of a circle.", "lookup"),
            ("ring(bell)", "action"),
            ("get_pupil(pupil_id): Fetch a pupil.", "lookup"),
        ],
    ),
    ("lookup", "action"),
)
_REPLACING = [
    ("set_rent(flat, amount): Set a flat's rent.", "replace"),
    ("refund(ticket, amount): Pay money back.", "other"),
    ("add_credit(member, points): Add points.", "other"),
    ("speed(rpm): Change the fan's speed.", "replace"),
]
_REPLACES = _Question(
    worked(
        "Say replace if the function replaces a number with the one given. "
        "Say other if it does anything else.",
        _REPLACING,
    ),
    ("replace", "other"),
)
_IS_A_TARGET = _Question(
    worked(
        "Say replace if the function's number is the value that something is to have in the end. "
        "Say other if it is an amount to add, give, pay or order.",
        [
            *_REPLACING,
            ("pour(cup, ml): Pour a drink.", "other"),
            ("blinds(room, percent): Move the blinds to a height.", "replace"),
        ],
    ),
    ("replace", "other"),
)

_verdicts: weakref.WeakKeyDictionary[Model, dict[tuple[str, str], bool]]
_verdicts = weakref.WeakKeyDictionary()


class Effects:
    """Without `may_ask`, and in doubt, an undeclared tool is a write."""

    def __init__(self, link: Link, calibration: Calibration, *, may_ask: bool) -> None:
        self._calibration = calibration
        self._link = link
        self._may_ask = may_ask

    async def writes(self, tool: Tool) -> bool:
        declared = tool.read_only is not None or tool.pure or tool.confirm or tool.proactive
        if declared or not self._may_ask:
            return not tool.reads
        if _returned(tool) == "None":  # It gives nothing back, so it is called for what it does.
            return True
        least = self._calibration.reads + self._calibration.may_set * needs_several_values(tool)
        return not await self._holds(READS, tool, least)

    async def replaces(self, tool: Tool) -> bool:
        """Whether a number that it takes becomes the new value, and is not added to the old."""
        # One wording finds the tools that overwrite a record, the other those that set a device.
        overwrites, target = self._calibration.overwrites, self._calibration.target
        if overwrites < math.inf and await self._holds(_REPLACES, tool, overwrites):
            return True
        return await self._holds(_IS_A_TARGET, tool, target)

    async def _holds(self, question: _Question, tool: Tool, least: float) -> bool:
        """Whether the log odds of the question's first choice are above `least`."""
        taken = ", ".join(each.name for each in parameters(tool))
        text = f"{tool.name}({taken}): {tool.description or _what_it_returns(tool)}".removesuffix(
            ": "
        )
        known, key = _verdicts.setdefault(self._link.model, {}), (question.prefix[0].content, text)
        if key not in known:
            known[key] = await self._recall_or_judge(question, text, least)
            if question is READS:
                data = {"name": tool.name, "writes": not known[key]}
                self._link.run.notice("effect_judged", data)
        return known[key]

    async def _recall_or_judge(self, question: _Question, text: str, least: float) -> bool:
        asked = Message("user", trim(text, _DESCRIPTION_CHARS))
        messages = (*self._link.primer(question.prefix), asked)
        note, (yes, no) = self._note_for(messages, least), question.choices
        with contextlib.suppress(OSError, ValueError):
            if note and (verdict := note.read_text(encoding="ascii")) in question.choices:
                return verdict == yes
        try:
            odds = await weigh(self._link, "effect", messages, question.choices)
        except ContextOverflow:
            return False
        holds = log_odds(odds[yes]) > least
        if note:
            with contextlib.suppress(OSError):  # a read-only home only makes it slower
                note.parent.mkdir(parents=True, exist_ok=True)
                note.write_text(yes if holds else no, encoding="ascii")
        return holds

    def _note_for(self, messages: tuple[Message, ...], least: float) -> Path | None:
        weights = self._link.model.weights
        if weights is None or IN_BROWSER:
            return None
        key = as_json([weights, least, messages]).encode(errors="replace")
        return cache_dir() / "effects" / hashlib.sha256(key).hexdigest()[:32]


def _what_it_returns(tool: Tool) -> str:
    """Without a description, a name such as `queue` may be a noun or a verb."""
    return "Returns the list." if _returned(tool).startswith(("list", "<class 'list")) else ""


def _returned(tool: Tool) -> str:
    return str(getattr(tool.function, "__annotations__", {}).get("return", ""))
