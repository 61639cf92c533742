"""`preferred_language`: talk to an agent in a language that its model may not know."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

from weebill.agent import Agent, Resume, Retry, Session
from weebill.core.errors import UsageError
from weebill.core.languages import SURE, Language, language_of
from weebill.core.messages import Media, Message, user_message
from weebill.core.run import Observer, Outcome, Run
from weebill.core.runnable import Runnable
from weebill.models.registry import ModelSpec, candidates
from weebill.workflows.steps import INTERRUPTED, Step, Workflow, as_runnable, hand_over
from weebill.workflows.task_agents import translator as default_translator
from weebill.workflows.tasks.detecting import quick_guess

Translators = Callable[[str], Step]


def preferred_language(
    agent: Step,
    language: str = "auto",
    *,
    knows: Iterable[str] | None = None,
    model: ModelSpec = None,
    translator: Translators | None = None,
    name: str = "preferred_language",
    on_event: Observer | None = None,
) -> Runnable:
    """Have an agent, a session or a workflow answer in the user's language.

    What its model does not know is translated on the way in and on the way out.

    Args:
        language: `"auto"` follows each message. Any other language is kept to.
        knows: The languages that `agent` can work in. None asks its model.
        model: The model that translates, as for `translator()`.
        translator: In place of that, a function from a language's tag to a step that
            translates into it.
    """
    candidates(model)
    locked = None if language == "auto" else language_of(language, "language")
    listed = [knows] if isinstance(knows, str) else knows
    known = None if listed is None else [language_of(each, "knows").code for each in listed]
    if known == []:
        raise UsageError("knows= needs at least one language.")
    translators = translator or (lambda to: default_translator(to, model=model))
    inner = as_runnable(agent, "The agent")
    return _Preferred(inner, locked, known, translators, name, on_event)


class _Preferred(Workflow):
    def __init__(
        self,
        inner: Runnable,
        locked: Language | None,
        known: list[str] | None,
        translators: Translators,
        name: str,
        on_event: Observer | None,
    ) -> None:
        super().__init__(name, on_event)
        self._inner = inner
        self._locked = locked
        self._known = known
        self._make_translator = translators
        self._translators: dict[str, Runnable] = {}
        self._spoken: str | None = None
        """The language of a conversation so far, for messages too short to tell by."""

    async def execute(self, input: Any, run: Run) -> Outcome:
        if not _is_message(input):
            spoken, message = self._spoken if isinstance(input, Retry | Resume) else None, None
        else:
            message = user_message(input)
            spoken = await self._language_of(message.content, run)
        wanted = self._locked or (language_of(spoken, "language") if spoken else None)
        if wanted is None:
            return await hand_over(run, self._inner, input)
        known = self._known or await self._model_languages(run)
        run.notice("language", {"message": spoken, "reply": wanted.tag})
        heard = spoken
        if message and spoken and known and spoken not in known:
            heard = wanted.code if wanted.code in known else "en" if "en" in known else known[0]
            inward = await run.child(self._translator(heard), message.content)
            if inward.stop_reason in INTERRUPTED:
                return Outcome(stop_reason=inward.stop_reason)
            if inward.stop_reason == "done":
                input = _reworded(input, inward.text)
            await run.checkpoint()
        if isinstance(self._inner, Agent | Session) and (not known or wanted.code in known):
            if message and heard != wanted.tag:
                input = _reworded(
                    input, f"{user_message(input).content}\n\nReply in {wanted.name}."
                )
            return await hand_over(run, self._inner, input)
        return await self._answer_translated(input, wanted, run)

    async def _answer_translated(self, input: Any, wanted: Language, run: Run) -> Outcome:
        answer = await run.child(self._inner, input, output=run.output)
        if answer.output is not None or answer.stop_reason in ("cancelled", "paused"):
            return Outcome.of(answer)
        await run.checkpoint()
        outward = await run.child(self._translator(wanted.tag), answer.text)
        if outward.stop_reason == "done":
            return Outcome(outward.text, stop_reason=answer.stop_reason)
        # The answer in another language is better than none.
        run.notice("not_translated", {"language": wanted.tag, "reason": outward.stop_reason})
        return Outcome.of(answer)

    async def _language_of(self, text: str, run: Run) -> str | None:
        guess = await quick_guess(text, run)
        sure = guess.code if guess and guess.confidence >= SURE else None
        if not isinstance(self._inner, Session):
            return sure
        self._spoken = sure or (self._spoken if self._inner.history else None)
        return self._spoken

    async def _model_languages(self, run: Run) -> list[str] | None:
        agent = self._inner.agent if isinstance(self._inner, Session) else self._inner
        if not isinstance(agent, Agent):
            return None
        _, capabilities = await agent._settings.model.open(run)
        return sorted(capabilities.languages) if capabilities.languages else None

    def _translator(self, to: str) -> Runnable:
        if to not in self._translators:
            made = self._make_translator(to)
            self._translators[to] = as_runnable(made, "What translator= returned")
        return self._translators[to]


def _is_message(input: Any) -> bool:
    """Other objects are data, and pass as they are."""
    with_media = isinstance(input, list | tuple) and any(isinstance(p, Media) for p in input)
    return with_media or isinstance(input, str | Message)


def _reworded(input: Any, text: str) -> str | Message:
    message = user_message(input)
    keeps_more = isinstance(input, Message) or message.media
    return dataclasses.replace(message, content=text) if keeps_more else text
