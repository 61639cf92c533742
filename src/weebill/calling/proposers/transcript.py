"""The compact transcript: one line for each tool, and a step that is calls or words.

A run has one growing prompt and few tokens to write, and a grammar holds each step to its form.
"""

from __future__ import annotations

import dataclasses
import datetime
import json
import operator
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import cast

from weebill.calling import queries
from weebill.calling.parameters import Parameter, parameters
from weebill.calling.proposers.base import Moves, Proposal, Proposer, Voice, in_stable_order
from weebill.calling.request import descriptions, prompts, window
from weebill.calling.request.choice import ALTERNATIVES, opening_odds
from weebill.calling.request.grammar import Grammar, any_of, literal, repeated
from weebill.calling.request.link import Link, Render
from weebill.calling.view import Sums, View
from weebill.core.jsonable import Json, read_float
from weebill.core.lenient_json import Unreadable
from weebill.core.messages import Message, call_text
from weebill.models.contract import ProposedCall, Reply, Request, TextDelta
from weebill.tools.definition import Tool

_CALL, _ASK, _REPLY = _MOVES = ("Call", "Ask", "Reply")
_PLAN = "Plan"
_PLAN_CHARS = 110
_PLAN_TOKENS = 16
_MOST_CALLS = 12
_MOST_TOKENS = 1024
_LINE = re.compile(rf"\s*{_CALL}: ([\w.:/-]+)\(")
_LANGUAGE = re.compile(rf"^({_ASK}|{_REPLY}) (?:in?|in \w*)?$")
_KEY = re.compile(r"(?:, )?([^=()]+)=")

_RULES = """\
You serve the user with functions. Each message of yours is a short plan, and then one of these:
Call: a function call. You then get its result.
Ask: a question, only if you lack a value that no function can find.
Reply: a short answer in the user's language. State only what the results show."""

# They come before anything of the application's, so that every agent finds them in the cache.
_EXAMPLES = tuple(
    Message("assistant" if text.startswith((_PLAN, *_MOVES)) else "user", text)
    for text in (
        "Functions:\nfind_pupil(name: str)  # Find a pupil.\n"
        "get_lessons(pupil_id: int)  # A pupil's lessons.\n"
        "set_lessons(pupil_id: int, lessons: int)  # Set a pupil's lessons.\n\n"
        "Setz Schüler 31 auf vier Stunden.",
        "Plan: The id is given, so set it.\nCall: set_lessons(pupil_id=31, lessons=4)",
        "Result: ok",
        "Plan: Done.\nReply in German: Schüler 31 hat jetzt 4 Stunden.",
        "Could you put Lumi down for 7?",
        'Plan: I have only a name, so find the id.\nCall: find_pupil(name="Lumi")',
        'Result: {"pupil_id": 67, "age": 9}',
        "Plan: Now set it.\nCall: set_lessons(pupil_id=67, lessons=7)",
        "Result: ok",
        "Plan: Done.\nReply: Lumi now has 7 lessons.",
        "Pupil 25 wants two fewer.",
        "Plan: I need the present number first.\nCall: get_lessons(pupil_id=25)",
        "Result: 8",
        "Plan: Now take 2 off.\nCall: set_lessons(pupil_id=25, lessons=8 - 2)",
        "Result: ok",
        "Plan: Done.\nReply: That leaves 6 lessons.",
        "I took 18 down to 1 myself yesterday.",
        "Plan: Change nothing.\nReply: Fine, I will leave it.",
        "How many does the younger Oskar have?",
        'Plan: To answer, find his id.\nCall: find_pupil(name="Oskar")',
        'Result: [{"pupil_id": 9, "age": 14}, {"pupil_id": 23, "age": 11}]',
        "Plan: 11 is the lowest age, so take 23.\nCall: get_lessons(pupil_id=23)",
        "Result: 6",
        "Plan: Answer.\nReply: He has 6 lessons.",
        "Send 23 a birthday card.",
        "Plan: I cannot, as no function does that.\nReply: I cannot send cards.",
        "Change the lessons of 52.",
        "Plan: The number is missing.\nAsk: To how many?",
        "Give 12 five lessons if she has under 3.",
        "Plan: Check the condition first.\nCall: get_lessons(pupil_id=12)",
        "Result: 1",
        "Plan: 1 is under 3, so set it.\nCall: set_lessons(pupil_id=12, lessons=5)",
        "Result: ok",
        "Plan: Done.\nReply: She had 1, and now has 5.",
        "If 44 has none left, make it 3.",
        "Plan: Check the condition first.\nCall: get_lessons(pupil_id=44)",
        "Result: 2",
        "Plan: 2 is not none, so leave it.\nReply: Pupil 44 still has 2, so I changed nothing.",
    )
)
_FIRST_EXAMPLES = 10  # messages: a direct call and a chain
_ROOMY_WINDOW = 2048  # All the examples would leave a smaller one no room for the conversation.
_ANEW = "That was an example. Now a new conversation begins, with other functions."
_HEAD = rf"\n(?:{'|'.join((_PLAN, *_MOVES))}|Result)(?: in \w+)?:"
_BARE_PLAN = rf"(?<![:\n])\n\n[^\n]{{0,{_PLAN_CHARS}}}"
_MADE_UP = re.compile(rf"(?:{_BARE_PLAN}\n?)?{_HEAD}|\n\n\(")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_UNSETTLED = re.compile(rf"(?:{_BARE_PLAN})?\s*(?:(?<=\n)[A-Z][a-z]{{0,5}})?\Z")
_SUM = re.compile(r" ([-+*/]) (\d+(?:\.\d+)?)(%?)")


class Transcript(Proposer):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._plans: dict[str, str] = {}  # by call: the model is shown them again in this run
        self.writes_plans = not link.capabilities.taught

    async def propose(self, view: View, moves: Moves, voice: Voice | None) -> Proposal:
        return await self._step("decide", view, moves, voice)

    async def answer(self, view: View, note: str, voice: Voice) -> Proposal:
        if not view.tools:
            return await super().answer(view, note, voice)
        noted = dataclasses.replace(view, turn=view.turn + (Message("user", note),) * bool(note))
        return await self._step("answer", noted, Moves(()), voice)

    async def speak(
        self, purpose: str, view: View, render: Render, voice: Voice | None
    ) -> Proposal:
        if purpose != "answer" or not self.link.capabilities.taught:
            return await super().speak(purpose, view, render, voice)
        reader = _Reader(voice)  # out of habit, it may begin with a move even without tools
        reply = await self.link.ask(purpose, view, render, reader)
        reader.move = reader.move or _REPLY  # "A" may be all of it
        reader.end()
        return Proposal(cut_off=reply.cut_off, looped=reply.looped)

    async def _step(self, purpose: str, view: View, moves: Moves, voice: Voice | None) -> Proposal:
        reader = _Reader(voice)
        reply = await self.link.ask(purpose, view, lambda fit: self._render(fit, moves), reader)
        opening = Reply([reader.opening]) if reader.opening else Reply()
        weighed = any(piece.probabilities for piece in opening.pieces)
        proposal = Proposal(
            cut_off=reply.cut_off,
            looped=reply.looped,
            asks=reader.move == _ASK,
            call_probability=opening_odds(opening, _MOVES)[_CALL] if weighed else None,
        )
        reader.end()
        if reader.move == _CALL:
            try:
                proposal.calls.extend(_read_calls(reader.call_lines()))
                if not self.link.capabilities.taught:
                    proposal.calls = await queries.filled_in(self.link, view, proposal.calls)
            except Unreadable as error:
                proposal.problems.append(f"Your call could not be read: {error}.")
            self._plans |= {call.id: reader.plan for call in proposal.calls[:1]}
        return proposal

    def _render(self, view: View, moves: Moves) -> Request:
        if not (taught := self.link.capabilities.taught):
            view = queries.with_bare_queries(view)
            moves = dataclasses.replace(moves, tools=queries.bare(moves.tools))
        view = window.introducing_tools(view)
        listed = "\n".join(map(descriptions.signature, in_stable_order(view.tools)))
        told = prompts.paragraphs(prompts.briefing(view), _calendar(view), f"Functions:\n{listed}")
        if taught:
            own = [Message("system", told)]
        else:
            roomy = (self.link.capabilities.window or _ROOMY_WINDOW) >= _ROOMY_WINDOW
            examples = _EXAMPLES if roomy else _EXAMPLES[:_FIRST_EXAMPLES]
            own = [Message("system", _RULES), *examples, Message("user", f"{_ANEW}\n\n{told}")]
        messages = [*own, *_as_transcript(view.messages, self._plans)]
        sampling = self.link.sampling
        limit = sampling.max_tokens + _PLAN_TOKENS if sampling.max_tokens else _MOST_TOKENS
        return Request(
            prompts.conversation("", messages),
            opening=tuple(own if view.fixed else own[:-1]) or None,
            grammar=_grammar(moves, plans=self.writes_plans, foreign=bool(view.language)),
            sampling=dataclasses.replace(sampling, max_tokens=limit, thinking=False),
            alternatives=ALTERNATIVES if self.link.capabilities.probabilities else 0,
        )


class _Reader:
    """Passes on what follows `Ask:` or `Reply:`, and stops words that nobody wants."""

    def __init__(self, voice: Voice | None) -> None:
        self.plan = ""
        self.move: str | None = None
        self.opening: TextDelta | None = None
        """The piece that began the move."""
        self._voice = voice
        self._held = ""
        self._begun = False

    def __call__(self, piece: TextDelta) -> bool:
        self._held += piece.text
        if self.move is None:
            if self._held.startswith(f"{_PLAN}:"):
                plan, newline, rest = self._held.partition("\n")
                if not newline:
                    return False
                self.plan, self._held, self.opening = plan, rest, None
            if self._held:
                self.opening = self.opening or piece
            head, colon, rest = self._held.partition(":")
            head = _LANGUAGE.sub(r"\1", head)
            if not colon and any(move.startswith(head.strip()) for move in (_PLAN, *_MOVES)):
                return False
            # A server that ignores the grammar sends bare words.
            self.move, self._held = (head, rest) if head in _MOVES else (_REPLY, self._held)
        if self.move == _CALL:
            return self._ends_its_calls()
        if self._voice is None:
            return True
        words, *made_up = _MADE_UP.split(self._held, 1)
        if made_up:  # once it has spoken, it goes on to asides, or to both sides of a conversation
            self._held = words
            return True
        if words := _UNSETTLED.sub("", self._held).removesuffix(":"):
            self._voice.feed(words if self._begun else words.lstrip())
            self._held, self._begun = self._held[len(words) :], True
        return self._voice.closed

    def end(self) -> None:
        if self._voice and self.move in (_ASK, _REPLY) and self._held.strip():
            self._voice.feed(self._held.rstrip())

    def call_lines(self) -> str:
        return f"{_CALL}:{self._held}".strip()

    def _ends_its_calls(self) -> bool:
        """A model goes on to make up the result, or makes the same call over and over."""
        *lines, last = f"{_CALL}:{self._held}".split("\n")
        is_a_call = f"{_CALL}: ".startswith(last[: len(_CALL) + 2])
        if is_a_call and last not in lines and "" not in lines:
            return False
        self._held = "\n".join(lines).removeprefix(f"{_CALL}:")
        return True


def call_lines(calls: Iterable[str]) -> str:
    return "\n".join(f"{_CALL}: {each}" for each in calls)


def spoken(words: str, *, asks: bool) -> str:
    return f"{_ASK if asks else _REPLY}: {words}"


def _as_transcript(messages: Iterable[Message], plans: dict[str, str]) -> Iterator[Message]:
    for message in messages:
        if message.calls:
            written = (call_text(call.name, call.arguments) for call in message.calls)
            lines = [plans.get(message.calls[0].id), call_lines(written)]
            yield Message("assistant", "\n".join(filter(None, lines)))
        elif message.role == "tool":
            yield Message("user", f"Result: {message.content}" if message.ok else message.content)
        elif message.role == "assistant":
            yield Message("assistant", spoken(message.content, asks=bool(message.proposed)))
        else:
            yield message


def _calendar(view: View) -> str:
    """Small models cannot count days, so the coming week is written out for them."""
    taken = (each for tool in view.tools for each in parameters(tool))
    if not any(each.formats & {"date", "date-time"} or "YYYY" in each.note for each in taken):
        return ""
    stated = prompts.stated_date(view)
    try:
        today = datetime.date.fromisoformat(stated) if stated else datetime.date.today()
        days = [today + datetime.timedelta(ahead) for ahead in range(1, 8)]
    except (ValueError, OverflowError):
        return ""
    first, second, *rest = (f"{day:%A} {day}" for day in days)
    opening = "" if stated else f"Today is {today:%A, %Y-%m-%d}. "
    return f"{opening}Tomorrow is {first}, and the day after is {second}. Then: {', '.join(rest)}."


def _grammar(moves: Moves, *, plans: bool, foreign: bool) -> str:
    grammar, steps = Grammar(), []
    if moves.tools:
        calls = " | ".join(_call_expression(grammar, tool, moves.sums) for tool in moves.tools)
        call = grammar.rule(f"{literal(f'{_CALL}: ')} ({calls})")
        steps.append(rf'{call} ("\n" {call}){{0,{_MOST_CALLS - 1}}} ("\n" [^C]?)?')
    allowed = [move for move, may in ((_ASK, moves.may_ask), (_REPLY, moves.may_reply)) if may]
    # After a plan in English, a model keeps to another language only if it has just named it.
    language = '" in " [A-Z] [a-z]{2,14}' if plans and foreign else ""
    # A model that opens a quotation goes on to translate it, or to talk about it.
    words = r'": " [^"\x00] [^\x00]*' if plans else r'":" [^\x00]+'
    steps += [f"{literal(move)} {language} {words}" for move in allowed]
    # Not a prefill: llama.cpp puts empty reasoning before one, and then reads the step again.
    start = literal(" ".join([f"{_PLAN}:", *moves.plan.split()]))
    plan = rf'{start} [^\n]{{0,{_PLAN_CHARS}}} "\n"' if plans else ""
    return grammar.text(f"{plan} ({' | '.join(steps)})")


def _call_expression(grammar: Grammar, tool: Tool, sums: Sums | None) -> str:
    fields = parameters(tool)
    if "properties" not in tool.parameters or not all(_KEY.fullmatch(f"{f.name}=") for f in fields):
        inner = grammar.value({**tool.parameters, "type": "object"}, tool.parameters)
    else:
        given = {f.name: f"{literal(f'{f.name}=')} {_value_rule(grammar, f, sums)}" for f in fields}
        inner = ' ", " '.join(given[each.name] for each in fields if each.required)
        if optional := [given[each.name] for each in fields if not each.required]:
            some = repeated(grammar.rule(" | ".join(optional)), 1, len(optional))
            inner += f' (", " {some})?' if inner else f"({some})?"
    return f'{literal(f"{tool.name}(")} {inner} ")"'


def takes_a_sum(parameter: Parameter) -> bool:
    counts = all(each.get("type") in ("integer", "number") for each in parameter.options)
    return counts and not (parameter.is_key or parameter.choices)


def value_of(written: str) -> object:
    """What one argument comes to, or None if it cannot be read."""
    try:
        (call,) = _read_calls(call_lines([f"f(value={written})"]))
    except Unreadable:
        return None
    return cast(Json, call.arguments)["value"]


def _value_rule(grammar: Grammar, parameter: Parameter, sums: Sums | None) -> str:
    """A number may be one step of arithmetic, which Python then does."""
    rule = grammar.value(parameter.schema, parameter.root)
    if not takes_a_sum(parameter):
        return rule
    if sums and parameter.name == sums.name:
        return f'{any_of(sums.present)} {literal(f" {sums.sign} {sums.change}")} "%"?'
    return f'{rule} (" " [-+*/] " " [0-9]{{1,12}} ("." [0-9]{{1,6}})? "%"?)?'


def _worked_out(value: float, sign: str, operand: str, percent: str) -> float:
    start, step = Decimal(str(value)), Decimal(operand)
    if percent:
        step = step / 100 * (start if sign in "+-" else 1)
    result = _OPERATORS[sign](start, step)
    return int(result) if result == int(result) else float(result)


def _read_calls(text: str) -> Iterator[ProposedCall]:
    decode, at = json.JSONDecoder(parse_constant=str, parse_float=read_float).raw_decode, 0
    while line := _LINE.match(text, at):
        arguments: Json = {}
        at = line.end()
        try:
            if text.startswith("{", at):
                arguments, at = decode(text, at)
            while key := _KEY.match(text, at):
                value, at = decode(text, key.end())
                if step := _SUM.match(text, at):
                    value, at = _worked_out(value, *step.groups()), step.end()
                if arguments.setdefault(key[1], value) != value:
                    raise Unreadable(f"it gives {key[1]} twice")
        except Unreadable:
            raise
        except (ValueError, ArithmeticError, RecursionError):
            raise Unreadable("a value is not JSON") from None
        if not text.startswith(")", at):
            break
        yield ProposedCall(line[1], arguments)
        at += 1
    if text[at:].strip() or not at or text[at - 1] != ")":
        raise Unreadable("it is not a whole call")
