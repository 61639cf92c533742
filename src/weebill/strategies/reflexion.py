"""`Reflexion`: the model checks its answer before the user gets it."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from weebill.agent.loop import Strategy, follow, react
from weebill.agent.turn import Turn
from weebill.calling.view import Decision
from weebill.core.arguments import check_count
from weebill.core.errors import ModelError, OutputError
from weebill.core.jsonable import as_json
from weebill.core.messages import exchanges
from weebill.core.trimming import first_words

_RESULT_CHARS = 600
_CRITIC = (
    "Check an assistant's answer. It is ok if it does what was asked and agrees with the facts. "
    "If it is not, say in one sentence what to correct."
)
_VERDICT = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}, "feedback": {"type": "string"}},
    "required": ["ok"],
}


@dataclass(frozen=True)
class Reflexion:
    """Draft with `strategy`, criticise the draft, and try again at most `retries` times.

    It fails open: if the critique cannot be had, or a retry comes to nothing, the draft stands.
    """

    strategy: Strategy = react
    _: KW_ONLY
    retries: int = 1
    instruction: str = _CRITIC

    def __post_init__(self) -> None:
        check_count("retries", self.retries, 0)

    async def __call__(self, turn: Turn) -> Decision:
        with turn.drafting():
            answer = await follow(self.strategy, turn)
            for left in range(self.retries, -1, -1):
                feedback = await self._critique(turn, answer, left)
                if not (feedback and left):
                    break
                turn.advise(answer, f"That answer has a problem: {feedback}\nAnswer again.")
                if (second := await self._again(turn)) is None:
                    break
                answer = second
        return turn.accept(answer)

    async def _again(self, turn: Turn) -> Decision | None:
        """None if it failed without a new call, so that the draft is still true."""
        made = len(turn.run.calls)
        try:
            answer = await follow(self.strategy, turn)
        except (OutputError, ModelError):
            if len(turn.run.calls) > made:
                raise
            return None
        return answer if answer.stop_reason == "done" or len(turn.run.calls) > made else None

    async def _critique(self, turn: Turn, answer: Decision, left: int) -> str | None:
        if answer.stop_reason != "done":
            return None
        facts = [
            f"- {call.name} {as_json(call.arguments)}: {first_words(result.content, _RESULT_CHARS)}"
            for call, result in exchanges(turn.view().turn)
        ]
        parts = [f"Request: {turn.request}", *(["Facts:", *facts] if facts else [])]
        question = "\n".join([*parts, f"Answer: {answer.text}"])
        try:
            verdict = await turn.ask(question, instruction=self.instruction, output=_VERDICT)
        except (OutputError, ModelError) as error:
            turn.notice("critique", {"verdict": "unavailable", "reason": str(error)})
            return None
        if verdict["ok"]:
            turn.notice("critique", {"verdict": "ok"})
            return None
        feedback: str = verdict.get("feedback") or "It does not answer the request correctly."
        turn.notice("critique", {"verdict": "retry" if left else "exhausted", "feedback": feedback})
        return feedback
