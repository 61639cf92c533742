"""What is kept of a run: a `Setup` for each contender, and a `Record` for each trial."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from weebill.core.jsonable import Json, Plain
from weebill.evals.checks.trial import Verdict


@dataclass(frozen=True, kw_only=True)
class Setup(Plain):
    """What was measured. `models` maps each model's name to its hash."""

    label: str
    models: dict[str, str]
    settings: Json
    version: str


@dataclass(frozen=True, kw_only=True)
class Record:
    """One trial of one case. `trace` holds its events, as dicts, if they were kept."""

    label: str = ""
    suite: str = ""
    case: str
    case_hash: str = ""
    trial: int = 1
    tags: list[str] = field(default_factory=list)
    prompts: list[Any] = field(default_factory=list)
    text: str = ""
    replies: list[str] = field(default_factory=list)
    """Of a conversation: each turn's. `text` is the last."""
    output: Any = None
    stop_reason: str = "done"
    error: str | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    calls: list[Json] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    model_seconds: float = 0.0
    tool_seconds: float = 0.0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    unsupported: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    trace: list[Json] = field(default_factory=list, repr=False)

    @property
    def passed(self) -> bool:
        return self.error is None and all(verdict.passed for verdict in self.verdicts)

    @property
    def failures(self) -> list[str]:
        """Every reason why it did not pass."""
        failed = [f"{each.check}: {each.reason}" for each in self.verdicts if not each.passed]
        return [self.error, *failed] if self.error is not None else failed

    @property
    def failed_replies(self) -> dict[str, str]:
        """What the failed checks saw, by "turn 1" and so on. "" stands for the last reply."""
        numbered = {f"turn {number}": reply for number, reply in enumerate(self.replies, 1)}
        names = [each.check.partition(":")[0] for each in self.verdicts if not each.passed]
        seen = {name: numbered[name] for name in names if name in numbered}
        whole = self.error is not None or any(name not in numbered for name in names)
        return seen | ({"": self.text} if whole else {})

    def to_dict(self) -> Json:
        verdicts = [dict(vars(verdict)) for verdict in self.verdicts]
        return {**vars(self), "passed": self.passed, "verdicts": verdicts}

    @classmethod
    def from_dict(cls, data: Json) -> Record:
        known = {name: data[name] for name in _FIELDS if name in data}
        known["verdicts"] = [Verdict(**each) for each in data["verdicts"]]
        return cls(**known)


_FIELDS = [each.name for each in dataclasses.fields(Record)]
