"""Tokens, time and cost, added up from events."""

from __future__ import annotations

import dataclasses
import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from weebill.core.errors import UsageError
from weebill.core.jsonable import Json, Plain
from weebill.core.result import Event
from weebill.trace.plain_events import Events, mapping, number, record_of, records_of

_TOKENS = ("prompt_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")
_COUNTED = frozenset({"run_start", "run_end", "model_call", "tool_result"})


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens. Without `cached`, a cached token costs as `input` does."""

    input: float
    output: float
    cached: float | None = None

    def __post_init__(self) -> None:
        for rate in (self.input, self.output, 0 if self.cached is None else self.cached):
            if type(rate) not in (int, float) or not 0 <= rate < math.inf:
                raise UsageError(f"A price is a number, 0 or more, not {rate!r:.40}.")


Prices: TypeAlias = Mapping[str, Price | Mapping[str, float]]


@dataclass(frozen=True, kw_only=True)
class Totals(Plain):
    """`cached_tokens` is part of `prompt_tokens`, and `reasoning_tokens` of `output_tokens`."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    seconds: float = 0.0
    """From start to end. Work done side by side can make the next two add up to more."""
    model_seconds: float = 0.0
    tool_seconds: float = 0.0
    cost: float | None = None
    """In US dollars. None if no request had a price."""
    cost_estimated: bool = False
    """Some of the cost comes from the price table, and not from the provider."""
    unpriced: tuple[str, ...] = ()
    """The models whose requests are not in the cost."""

    def __add__(self, other: Totals) -> Totals:
        sums = {name: getattr(self, name) + getattr(other, name) for name in _SUMMED}
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Totals(
            **sums,
            cost=sum(costs) if costs else None,
            cost_estimated=self.cost_estimated or other.cost_estimated,
            unpriced=tuple(dict.fromkeys(self.unpriced + other.unpriced)),
        )


_SUMMED = [each.name for each in dataclasses.fields(Totals) if each.type in ("int", "float")]


class Meter:
    """An observer that keeps the totals of each of its `turns`, and their `total`.

    A turn is an outermost run, with all that ran inside it. `prices` maps models' names to prices.
    """

    def __init__(self, prices: Prices | None = None) -> None:
        self.turns: list[Totals] = []
        self._prices = _price_table(prices or {})
        self._turn_of: dict[str, int] = {}
        self._started: dict[str, float] = {}
        self._lock = threading.Lock()
        self._last: Event | None = None

    @property
    def total(self) -> Totals:
        return sum(self.turns, Totals())

    def __call__(self, event: Event | Json) -> None:
        if isinstance(event, Event):
            # An observer of both an agent and its workflow is handed each event twice.
            if event.type not in _COUNTED or event is self._last:
                return
            self._last = event
        record = record_of(event)
        kind, run_id = record.get("type"), str(record.get("run_id"))
        with self._lock:
            if kind == "model_call":
                self.turns[self._turn(run_id)] += self._request(record)
            elif kind == "tool_result":
                seconds = number(record.get("seconds"))
                self.turns[self._turn(run_id)] += Totals(tool_calls=1, tool_seconds=seconds)
            elif kind == "run_start":
                self._begin(run_id, record)
            elif kind == "run_end":
                self._end(run_id, record)

    def _turn(self, run_id: str) -> int:
        if run_id not in self._turn_of:
            self._turn_of[run_id] = len(self.turns)
            self.turns.append(Totals())
        return self._turn_of[run_id]

    def _begin(self, run_id: str, record: Json) -> None:
        if (outer := self._turn_of.get(str(record.get("parent_id") or ""))) is not None:
            self._turn_of[run_id] = outer
        else:
            self._turn(run_id)
            self._started[run_id] = number(record.get("time"))

    def _end(self, run_id: str, record: Json) -> None:
        turn = self._turn_of.pop(run_id, None)
        if turn is not None and run_id in self._started:
            seconds = number(record.get("time")) - self._started.pop(run_id)
            self.turns[turn] += Totals(seconds=max(0.0, seconds))

    def _request(self, record: Json) -> Totals:
        usage, model = mapping(record.get("usage")), str(record.get("model"))
        read, cached, written, reasoning = (int(number(usage.get(name))) for name in _TOKENS)
        cost = None if usage.get("cost") is None else number(usage["cost"])
        price = self._prices.get(model) if cost is None else None
        if price:
            cached_rate = price.input if price.cached is None else price.cached
            cost = (read - cached) * price.input + cached * cached_rate + written * price.output
            cost /= 1e6
        return Totals(
            prompt_tokens=read,
            cached_tokens=cached,
            output_tokens=written,
            reasoning_tokens=reasoning,
            model_calls=1,
            model_seconds=number(record.get("seconds")),
            cost=cost,
            cost_estimated=price is not None,
            unpriced=(model,) if cost is None else (),
        )


def metered(events: Events, prices: Prices | None = None) -> Meter:
    meter = Meter(prices)
    for record in records_of(events):
        meter(record)
    return meter


def totals(events: Events, *, prices: Prices | None = None) -> Totals:
    """The totals of a result, or of any number of runs' events."""
    return metered(events, prices).total


def _price_table(prices: Prices) -> dict[str, Price]:
    example = '{"model": {"input": 0.3, "output": 2.5, "cached": 0.03}}'
    try:
        return {name: p if isinstance(p, Price) else Price(**p) for name, p in prices.items()}
    except (TypeError, AttributeError):
        raise UsageError(f"A price table looks like {example}, not {prices!r:.80}.") from None
