"""`refine`: draft, score, and draft again."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from weebill.agent import Agent, Session
from weebill.core.arguments import check_count
from weebill.core.errors import OutputError, UsageError
from weebill.core.messages import Call, Message, Write, user_message
from weebill.core.result import Result
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.core.shape import Invalid, Shape
from weebill.tools.ledger import Ledger
from weebill.tools.write_tracking import tracking_writes
from weebill.workflows.steps import INTERRUPTED, Step, Workflow, as_runnable, value_of

# The feedback comes first, so that the score follows from it.
_REVIEW = {
    "type": "object",
    "properties": {
        "feedback": {"type": "string", "description": "One sentence on what to improve"},
        "score": {"type": "integer", "minimum": 0, "maximum": 100},
    },
    "required": ["feedback", "score"],
}
_JUDGE = (
    "Task:\n{task}\n\nDraft:\n{draft}\n\nSay how to improve the draft, and score it out of 100."
)
_REVISE = (
    "{task}\n\nAn earlier draft:\n{draft}\n\nFeedback on it: {feedback}\n\n"
    "Write a better version. Reply with the new version only."
)


class _Review(NamedTuple):
    score: float | None
    feedback: str = ""


@dataclass(eq=False)
class _Rounds(Ledger):
    """Each round's worker starts blank, and would do again what the task asks for."""

    earlier: list[Write] = field(default_factory=list)

    def spent(self, call: Call, *, repeatable: bool, inside: bool) -> Write | None:
        """After a new write the same call may do something else, as tests do after an edit."""
        if repeatable or any(each.writes for each in self.underway.values()):
            return None
        same = (
            w for w in self.earlier[::-1] if (w.name, w.arguments) == (call.name, call.arguments)
        )
        return next(same, None)


def refine(
    worker: Step,
    evaluator: Step,
    min_score: float = 80,
    max_rounds: int = 3,
    *,
    name: str = "refine",
    on_event: Observer | None = None,
) -> Runnable:
    """Have `worker` redraft until a score reaches `min_score`. The best draft is the result.

    Args:
        evaluator: An agent, which is asked for feedback and a score out of 100. Any other step
            gets the draft, and gives a score, `(score, feedback)`, or an object with those fields.
        max_rounds: The most drafts, counting the first.
    """
    check_count("max_rounds", max_rounds)
    if not isinstance(min_score, int | float) or math.isnan(min_score):
        raise UsageError(f"min_score must be a number, not {min_score!r}.")
    pair = as_runnable(worker, "The worker"), as_runnable(evaluator, "The evaluator")
    return _Refine(*pair, min_score, max_rounds, name, on_event)


class _Refine(Workflow):
    def __init__(
        self,
        worker: Runnable,
        evaluator: Runnable,
        min_score: float,
        max_rounds: int,
        name: str,
        on_event: Observer | None,
    ) -> None:
        super().__init__(name, on_event)
        self._worker = worker
        self._evaluator = evaluator
        self._min_score = min_score
        self._max_rounds = max_rounds

    async def execute(self, input: Any, run: Run) -> Outcome:
        task, rounds = user_message(input), _Rounds()
        scored: list[tuple[float, Result]] = []
        for number in range(1, self._max_rounds + 1):
            try:
                with tracking_writes(ledger=rounds) as heard:
                    draft = await run.child(self._worker, input, output=run.output)
                rounds.earlier += heard.writes
            except OutputError:
                if not scored:
                    raise
                break
            if draft.stop_reason != "done":
                if not scored or draft.stop_reason in INTERRUPTED:
                    return Outcome.of(draft)
                break
            await run.checkpoint()
            verdict = await self._judge(task, draft, run)
            if verdict.stop_reason in INTERRUPTED:
                return Outcome(draft.text, draft.output, verdict.stop_reason)
            review = _read(value_of(verdict)) if verdict.stop_reason == "done" else _Review(None)
            run.notice("draft_scored", {"round": number, "draft": draft.text, **review._asdict()})
            scored.append((-math.inf if review.score is None else review.score, draft))
            if scored[-1][0] >= self._min_score:
                break
            await run.checkpoint()
            feedback = review.feedback or "It is not good enough yet."
            input = _about(task, _REVISE, draft=draft.text, feedback=feedback)
        score, best = max(scored, key=lambda pair: pair[0])
        if score < self._min_score:
            reached = score if math.isfinite(score) else None
            run.notice("score_not_reached", {"score": reached, "min_score": self._min_score})
        return Outcome.of(best)

    async def _judge(self, task: Message, draft: Result, run: Run) -> Result:
        if not isinstance(self._evaluator, Agent | Session):
            return await run.child(self._evaluator, value_of(draft))
        question = _about(task, _JUDGE, draft=draft.text)
        try:
            return await run.child(self._evaluator, question, output=Shape(_REVIEW, _scored))
        except OutputError:  # the drafts so far are still worth having
            return Result(stop_reason="gave_up")


def _scored(reply: Any) -> Any:
    """Where the schema is not enforced, a score without feedback is still a score."""
    with contextlib.suppress(OutputError):
        if 0 <= (_read(reply).score or 0) <= 100:
            return reply
    raise Invalid("it needs a score from 0 to 100")


def _about(task: Message, template: str, **fields: str) -> Any:
    text = template.format(task=task.content, **fields)
    return [text, *task.media] if task.media else text


def _read(verdict: Any) -> _Review:
    if isinstance(verdict, str):
        with contextlib.suppress(ValueError):
            verdict = json.loads(verdict)
    if isinstance(verdict, Mapping):
        score, feedback = verdict.get("score"), verdict.get("feedback")
    elif isinstance(verdict, tuple | list) and len(verdict) == 2 and not hasattr(verdict, "score"):
        score, feedback = verdict
    else:
        score, feedback = getattr(verdict, "score", verdict), getattr(verdict, "feedback", None)
    if isinstance(score, bool):
        score = 100 * score
    if score is None or not hasattr(score, "__float__") or not math.isfinite(score):
        raise OutputError(
            f"The evaluator gave {verdict!r:.120}, which has no score. Return a number, "
            "(score, feedback), or an object with those fields."
        )
    return _Review(score if isinstance(score, int) else float(score), str(feedback or ""))
