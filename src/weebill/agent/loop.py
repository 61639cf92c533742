"""The loop: decide, act, and go round again until there is an answer."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from weebill.agent.turn import Turn
from weebill.calling.view import Decision
from weebill.core.errors import UsageError

Strategy: TypeAlias = Callable[[Turn], Awaitable[Decision | str]]
"""How a turn is answered. A `Decision` that it returns has been said; text is said for it."""

_FORM = "A strategy is an async function of a Turn that returns text or a Decision."


async def react(turn: Turn) -> Decision:
    """The default strategy: the model calls tools until it can answer."""
    while True:
        with turn.step():
            decision = await turn.decide()
            if not decision.calls:
                return decision
            if not await turn.act(decision):
                return await turn.conclude("repeated")
            if turn.exhausted:
                return await turn.conclude("max_steps")


async def follow(strategy: Strategy, turn: Turn) -> Decision:
    started: object = strategy(turn)
    if not inspect.isawaitable(started):
        raise UsageError(f"{_FORM} This one is not async.")
    answer = await started
    if not isinstance(answer, Decision | str):
        raise UsageError(f"{_FORM} This one returned {answer!r:.80}.")
    return turn.accept(answer) if isinstance(answer, str) else answer
