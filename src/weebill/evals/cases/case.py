"""What to ask, and what a good run looks like."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

from weebill.core.errors import UsageError
from weebill.core.shape import shape_of
from weebill.evals.checks.trial import Check, Trial

Checks: TypeAlias = Sequence[Check | Callable[[Trial], Any]]
CaseTools: TypeAlias = Sequence[str | Callable[..., Any]]


@dataclass(frozen=True)
class Turn:
    """One message of a conversation. Its checks see this turn alone."""

    prompt: Any
    checks: Checks = ()

    def __post_init__(self) -> None:
        if self.prompt is None or (isinstance(self.prompt, str) and not self.prompt.strip()):
            raise UsageError("The prompt is empty.")
        vars(self)["checks"] = _as_checks(self.checks)


@dataclass(frozen=True)
class Case:
    """A prompt, or several `turns` of one conversation, and the checks on how it ends.

    Args:
        id: Pairs the case across runs. By default, the start of its prompt.
        tools: In place of the agent's: functions, names of the agent's own tools,
            or a function from this trial's state to a list of tools.
        instruction: In place of the agent's.
        state: Copied for each trial, and given to tools as `deps`. A dict is also the
            session's state. Checks read it afterwards.
        output: A type or a JSON Schema for the last turn's output.
        tags: Groups to report the case under.
        timeout: Seconds for all of its turns.
        metrics: Numbers to take from each trial, beside the checks. The report sums them.
    """

    prompt: Any = None
    checks: Checks = ()
    _: KW_ONLY
    id: str = ""
    turns: Sequence[Turn | str] = ()
    tools: CaseTools | Callable[[Any], CaseTools] | None = None
    instruction: str | None = None
    state: Any = None
    output: Any = None
    tags: Sequence[str] = ()
    timeout: float | None = None
    metrics: Mapping[str, Callable[[Trial], float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.turns and self.prompt is not None:
            raise UsageError("A case has either a prompt or turns, not both.")
        if isinstance(self.turns, str):
            raise UsageError("turns is a list, with one item for each message.")
        tags = (self.tags,) if isinstance(self.tags, str) else tuple(self.tags)
        vars(self).update(checks=_as_checks(self.checks), tags=tags, id=str(self.id))
        turns = self.conversation
        if not self.checks and not any(turn.checks for turn in turns):
            raise UsageError("The case has no check, so it could never fail. Add one: contains.")
        require_seconds(self.timeout)
        if self.output is not None:
            shape_of(self.output)

    @property
    def conversation(self) -> list[Turn]:
        turns = self.turns or [self.prompt]
        return [turn if isinstance(turn, Turn) else Turn(turn) for turn in turns]


def require_seconds(timeout: Any) -> None:
    if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
        raise UsageError(f"timeout is a number of seconds above 0, not {timeout!r}.")


def _as_checks(checks: Any) -> tuple[Check, ...]:
    return (
        (Check.of(checks),)
        if callable(checks) or isinstance(checks, Check)
        else tuple(map(Check.of, checks))
    )
