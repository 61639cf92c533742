"""The decisions of one run: which tools to show, what to call, and the answer."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

from weebill.calling import typed_output
from weebill.calling.attempt import Attempt
from weebill.calling.checks import account, completion, coverage, days, derivation, intent
from weebill.calling.checks.account import Paragraphs, ReplyGate
from weebill.calling.checks.calibration import calibration_of, calibration_of_taught
from weebill.calling.checks.case import StepCase
from weebill.calling.checks.effect import Effects
from weebill.calling.checks.judge import Judge, TaughtJudge
from weebill.calling.deliberation import Deliberation
from weebill.calling.ending import Ending, HeldBack
from weebill.calling.phrases import Phrases, Wording, language_of_user
from weebill.calling.profiles import Profile, Style
from weebill.calling.proposers.base import Moves, Proposal, Proposer
from weebill.calling.proposers.guided import Guided
from weebill.calling.proposers.native import Native
from weebill.calling.proposers.transcript import Transcript
from weebill.calling.request.link import Link
from weebill.calling.shortlist import Ranker, shortlist
from weebill.calling.view import Decision, Say, View
from weebill.core.languages import NAMES, guess_language
from weebill.core.messages import Message
from weebill.core.result import StopReason
from weebill.models.contract import Capabilities
from weebill.models.taught import fingerprint
from weebill.tools.definition import Tool

_LIKELY = 0.4
_NO_MORE_CALLS = (
    "No more tools can be used. Answer from the results so far, and say what is not done."
)


def _seems_english(text: str) -> bool:
    guess = guess_language(text)
    return guess is not None and guess.code == "en"


class Caller:
    def __init__(
        self,
        link: Link,
        suited: Capabilities,
        style: Style | None,
        profile: Profile | str | None,
        max_tools: int,
        wording: Wording = None,
    ) -> None:
        """The user's `style` and `profile` win over what is known to be `suited` to the model."""
        self.link = link
        self.profile = Profile.named(profile or suited.profile)
        self._max_tools, self._wording = max_tools, wording
        self._taught = link.capabilities.taught
        stepwise = (self.profile.small_questions or self._taught) and link.capabilities.grammar
        self._proposer: Proposer = Transcript(link) if stepwise else Guided(link)
        self._second: Proposer = self._proposer
        if style == "native" or (style is None and suited.native_tools):
            self._proposer = Native(link)
            self._second = self._second if stepwise else self._proposer
        self._calibration = calibration_of(link.capabilities.family, link.model.name)
        if self._taught:
            self._calibration = calibration_of_taught(self._taught)
        self._effects = Effects(link, self._calibration, may_ask=self.profile.check_intent)
        judge = TaughtJudge if self._taught else Judge
        self._judge = judge(link, self._effects.writes, may_ask=self._calibration.judges)
        self._ranker: Ranker | None = None
        self._compared: set[str] = set()
        self.held = HeldBack()

    async def decide(self, view: View, say: Say) -> Decision:
        """The next calls, or the answer."""
        if not view.tools:
            return await self.answer(view, say)
        await self.link.check_fit(view)
        self._tell_of_changed_tools(view)
        view = await self._dated(view)
        case = self._case(view)
        if self.profile.check_intent and (calls := await intent.consented(case)):
            self.link.run.notice("call_confirmed", {"names": [call.name for call in calls]})
            return Decision(calls, meant_again=frozenset(call.id for call in calls))
        spoken = Paragraphs(say)
        settle = functools.partial(self._settle, case, spoken)
        give_up = functools.partial(self.give_up, view, spoken)
        attempt = Attempt(await self._shown(view), self._proposer, self._second)
        ending = Ending(case, spoken, self.held, settle, give_up)
        decision = await Deliberation(case, attempt, ending).take()
        return dataclasses.replace(decision, text=spoken.ending_in(decision.text))

    async def answer(self, view: View, say: Say, limit: StopReason = "done") -> Decision:
        """The answer, with no more calls. `limit` is what ended the calling, if anything did."""
        case = self._case(view)
        if view.output:
            told = [
                Message("user", line) for line in account.withheld_lines(case, self.held.withheld)
            ]
            case.view = dataclasses.replace(view, turn=(*view.turn, *told))
            typed = await typed_output.ask_for_output(case, self._proposer, say)
            return dataclasses.replace(typed, stop_reason=limit)
        gate, note = ReplyGate(case, say), "" if limit == "done" else _NO_MORE_CALLS
        if self.profile.check_replies and await account.failed_writes(case):
            return await self._finish(case, Proposal(), gate, limit)
        proposal = await self._proposer.answer(await self._shown(view), note, gate)
        gate.end()
        if not (gate.text or gate.closed):
            failure: StopReason = "length" if proposal.cut_off else "gave_up"
            return await self.give_up(view, say, failure if limit == "done" else limit)
        return await self._finish(case, proposal, gate, limit)

    async def give_up(self, view: View, say: Say, reason: StopReason) -> Decision:
        """Why the run ended, and what had really happened by then."""
        case = self._case(view, may_ask=False)
        lines = [*await account.what_ran(case), *account.withheld_lines(case, self.held.withheld)]
        text = "\n".join([case.phrases(reason), *lines])
        say(text)
        return Decision(text=text, stop_reason=reason)

    async def shortlist(self, view: View) -> tuple[Tool, ...]:
        """The tools to show, the best match first."""
        queries = view.introduced
        own = dataclasses.replace(view, tools=tuple(t for t in view.tools if t not in queries))
        return await shortlist(own, await self._ranker_for(own.tools), self._max_tools) + queries

    async def reads(self, view: View) -> tuple[Tool, ...]:
        """The tools that are declared, or judged, to change nothing."""
        return await self._case(view).reads_among(view.tools)

    def phrases(self, view: View) -> Phrases:
        return Phrases(self._wording, view)

    async def warm(self, view: View) -> None:
        """Have the model read the start of its prompts, so that they are cached."""
        if self.profile.check_intent and not all(tool.reads for tool in view.tools):
            await self._case(view).reads_among(await self.shortlist(view))
            await self._judge.read(view)
        view, sampling = await self._dated(view), self.link.sampling
        self.link.sampling = dataclasses.replace(sampling, max_tokens=1)
        try:
            shown = await self._shown(view)
            if view.tools:
                await self._proposer.propose(shown, Moves(shown.tools), None)
            if not view.output:
                await self._proposer.answer(shown, "", ReplyGate(self._case(view), lambda _: None))
        finally:
            self.link.sampling = sampling

    async def _dated(self, view: View) -> View:
        case = self._case(view)
        checked = case.asks_freely and self.profile.ground_arguments
        today = await days.today_in_words(case)
        return dataclasses.replace(view, today=today, days_are_checked=checked)

    def _tell_of_changed_tools(self, view: View) -> None:
        known = self._taught.tools if self._taught else {}
        self._compared.update(tool.name for tool in view.introduced)
        fresh = [tool for tool in view.tools if known and tool.name not in self._compared]
        self._compared.update(tool.name for tool in fresh)
        changed = (
            t for t in fresh if known.get(t.name) != fingerprint(t.description, t.parameters)
        )
        if names := [tool.name for tool in changed]:
            reason = f"They are not as {self.link.model.name} was taught them. Teach it again."
            self.link.run.notice("tools_changed", {"names": names, "reason": reason})

    def _case(self, view: View, *, may_ask: bool = True) -> StepCase:
        return StepCase(
            view,
            self.link,
            self.profile,
            self._judge,
            self._effects if may_ask else Effects(self.link, self._calibration, may_ask=False),
            self._calibration,
            self.phrases(view),
        )

    async def _ranker_for(self, tools: Sequence[Tool]) -> Ranker:
        if self._ranker is None or self._ranker.tools != tools:
            many = len(tools) > self._max_tools
            self._ranker = Ranker(tools, await self.link.model.embedder() if many else None)
        return self._ranker

    async def _shown(self, view: View) -> View:
        """The view with its shortlist and its hints."""
        if not view.tools:
            return view
        if self.profile.check_replies:
            view = dataclasses.replace(view, language=self._other_language(view))
        request, *work = view.turn
        if not self._taught and (hints := await self._hints(view)):
            request = dataclasses.replace(request, content=f"{request.content}\n({hints})")
        tools, order = await self.shortlist(view), tuple(tool.name for tool in view.tools)
        return dataclasses.replace(view, turn=(request, *work), tools=tools, order=order)

    def _other_language(self, view: View) -> str:
        """Nothing for English. Where the detector is unsure, the model names the language."""
        if code := language_of_user(view):
            return "" if code == "en" else NAMES[code]
        guess = None if self._taught else guess_language(view.request)
        if not guess or guess.code == "en" or guess.confidence < _LIKELY:
            return ""
        return f"the language of the message, probably {NAMES[guess.code]}"

    async def _hints(self, view: View) -> str:
        """What the message means, and its language."""
        hints = []
        # A summary loses details, so it is shown only where it adds a translation or the context.
        adds = view.language or view.past or not _seems_english(view.request)
        if adds and await intent.is_summed_up(self._case(view)):
            summary = (await self._judge.read(view)).summary
            hints += [] if derivation.garbles_a_code(summary, view.request) else [summary]
        if view.language and any(hints) and await self._case(view).may_have_a_write():
            hints.append("Do not translate a text that is to be saved or sent.")
        if view.language:
            hints.append(f"Reply in {view.language}, unless told otherwise.")
        return " ".join(filter(None, hints))

    async def _settle(
        self, case: StepCase, say: Say, proposal: Proposal, gate: ReplyGate
    ) -> Decision:
        """The model has made no call. What it said is the answer, if it can be."""
        view = case.view
        gate.end()
        if view.output and (ready := await typed_output.read_output(case, gate.text, say)):
            return ready
        if view.output or not (gate.text or gate.closed):
            return await self.answer(view, say)
        return await self._finish(case, proposal, gate, "done")

    async def _finish(
        self, case: StepCase, proposal: Proposal, gate: ReplyGate, limit: StopReason
    ) -> Decision:
        """Add what the user has to know, whatever the model has said."""
        if gate.closed or not gate.text:
            gate.add(await account.what_ran(case))
        elif self.profile.check_claims:
            if untold := await account.untold_failures(case, gate.text):
                self.link.run.notice("reply_corrected", {"reason": "a write failed", "text": ""})
            gate.add(untold)
        gate.add(coverage.partial_lines(case, gate.text))
        gate.add(withheld := account.withheld_lines(case, self.held.withheld))
        if self.profile.check_replies and self.profile.check_intent and not proposal.asks:
            idle = not (withheld or await case.made_writes())
            # Where the model cannot tell an order, its own try at a write has to stand for one.
            has_tried = self.held.any_lacked_a_value and not case.calibration.judges
            if idle and (has_tried or await completion.may_expect_a_change(case)):
                gate.add([case.phrases("unchanged")])
        reason = "length" if proposal.cut_off and limit == "done" else limit
        return Decision(text=gate.text, stop_reason=reason, provider_data=proposal.provider_data)
