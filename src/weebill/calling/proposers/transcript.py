"""The compact transcript: one line for each tool, and a step that is calls or words.

A run has one growing prompt and few tokens to write, and a grammar holds each step to its form.
"""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator

from weebill.calling import dates, queries
from weebill.calling.parameters import Parameter, parameters
from weebill.calling.proposers.base import Moves, Proposal, Proposer, Voice, in_stable_order
from weebill.calling.request import descriptions, prompts, window
from weebill.calling.request.choice import ALTERNATIVES, least_likely, opening_odds
from weebill.calling.request.grammar import Grammar, any_of, literal, repeated
from weebill.calling.request.link import Link, Render
from weebill.calling.sums import Sum
from weebill.calling.view import Dictated, View
from weebill.core.jsonable import Json, read_float
from weebill.core.languages import NAMES
from weebill.core.lenient_json import Unreadable
from weebill.core.messages import Message, call_text
from weebill.models.contract import ProposedCall, Reply, Request, TextDelta
from weebill.tools.definition import Tool

_CALL, _ASK, _REPLY = _MOVES = ("Call", "Ask", "Reply")
_MOST_CALLS = 12
_MOST_EQUAL_LINES = 5
_MOST_TOKENS = 1024
_MOVE_TOKENS = 4
_LINE = re.compile(rf"\s*{_CALL}: ([\w.:/-]+)\(")
_LANGUAGE = re.compile(rf"^({_ASK}|{_REPLY}) (?:in?|in \w*)?$")
_KEYWORD = re.compile(r"\w+=")
_KEY = re.compile(r"(?:, )?([^=()]+)=")

# There are no worked examples: after those of another application, a model picks the wrong tool.
_RULES = """\
Begin each message with Call or Reply.
Call: if one of the functions is meant for the user's request. You then get its result. \
Never answer from memory what a function can tell.
Reply: if none of them is, or you have the results. Be short, keep to the user's language, \
and state only what the results show.

A request about two things takes two calls at once, in this form:
Call: function(name="A", number=1)
Call: function(name="B", number=2)"""

_MADE_UP = re.compile(rf"\n(?:{'|'.join(_MOVES)}|Result)(?: in \w+)?:|\n\n\(")
_PARAGRAPH_END = re.compile(r"(?<![:\n])\n\n")
_UNSETTLED = re.compile(r":?\s*(?:(?<=\n)[A-Z][a-z]{0,5}(?: in?| in \w*)?)?\Z")
_SUM = re.compile(r" ([-+*/]) (\d+(?:\.\d+)?)(%?)")


class Transcript(Proposer):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.takes_notes = not link.capabilities.taught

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
        reader = _Reader(voice, [tool.name for tool in view.tools])
        reply = await self.link.ask(purpose, view, lambda fit: self._render(fit, moves), reader)
        opening = Reply([reader.opening]) if reader.opening else Reply()
        weighed = any(piece.probabilities for piece in opening.pieces)
        known = _MOVES if self.link.capabilities.taught else (_CALL, _REPLY)
        proposal = Proposal(
            cut_off=reply.cut_off,
            looped=reply.looped,
            asks=reader.move == _ASK,
            call_probability=opening_odds(opening, known)[_CALL] if weighed else None,
        )
        reader.end()
        if reader.move == _CALL:
            proposal.sureness = None if moves.dictated else least_likely(reply, but_for=_CALL)
            try:
                proposal.calls.extend(_read_calls(reader.call_lines()))
                if not self.link.capabilities.taught:
                    proposal.calls = await queries.filled_in(self.link, view, proposal.calls)
            except Unreadable as error:
                proposal.problems.append(f"Your call could not be read: {error}.")
        return proposal

    def _render(self, view: View, moves: Moves) -> Request:
        if not (taught := self.link.capabilities.taught):
            view = queries.with_bare_queries(view)
            moves = dataclasses.replace(moves, tools=queries.bare(moves.tools))
        view = window.introducing_tools(view)
        # A model leans to the first tool, and authors mostly begin with one that is harmless.
        tools = in_stable_order(view.tools, () if taught else view.order)
        listed = "\n".join(map(descriptions.signature, tools))
        calendar = dates.calendar(view)
        briefing, functions = prompts.briefing(view), f"Functions:\n{listed}"
        if taught:
            kept = told = prompts.paragraphs(briefing, calendar, functions)
        else:  # the calendar changes every day, so it comes after what is kept on disk
            told = prompts.paragraphs(briefing, functions, calendar, _RULES)
            kept = prompts.paragraphs(briefing, functions) if calendar else told
        note = [Message("user", f"({moves.note})")] if moves.note else []
        sampling = self.link.sampling
        limit = sampling.max_tokens + _MOVE_TOKENS if sampling.max_tokens else _MOST_TOKENS
        return Request(
            prompts.conversation(told, [*_as_transcript(view.messages), *note]),
            opening=(Message("system", kept),) if view.fixed else None,
            grammar=_grammar(moves, "" if taught else _language_rule(view), taught=bool(taught)),
            sampling=dataclasses.replace(sampling, max_tokens=limit, thinking=False),
            alternatives=ALTERNATIVES if self.link.capabilities.probabilities else 0,
        )


class _Reader:
    """Passes on what follows `Ask:` or `Reply:`, and stops words that nobody wants."""

    def __init__(self, voice: Voice | None, tools: Iterable[str] = ()) -> None:
        self._tools = {name.lower() for name in tools}
        self.move: str | None = None
        self.opening: TextDelta | None = None
        """The piece that began the move."""
        self._voice = voice
        self._held = ""
        self._begun = False

    def __call__(self, piece: TextDelta) -> bool:
        self._held += piece.text
        if self.move is None:
            self._held = self._held.lstrip()  # the end of a template's empty reasoning
            if self._held:
                self.opening = self.opening or piece
            head, colon, rest = self._held.partition(":")
            head = _LANGUAGE.sub(r"\1", head)
            if not colon and any(move.startswith(head.strip()) for move in _MOVES):
                return False
            # A server that ignores the grammar sends bare words.
            self.move, self._held = (head, rest) if head in _MOVES else (_REPLY, self._held)
        if self.move == _CALL:
            return self._ends_its_calls()
        if self._voice is None:
            return True
        if not self._begun:  # a weak model also writes a call as its reply
            self._held = f"\n{self._held.lstrip()}"
            name, bracket, rest = self._held[1:].lower().partition("(")
            is_named = bracket and name in self._tools
            if is_named and (self.move == _ASK or _KEYWORD.match(rest)):
                self._held = ""
                return True
            may_be_named = not bracket and any(each.startswith(name) for each in self._tools)
            if may_be_named or (is_named and f"_{rest}".isidentifier()):
                return False
        words, *made_up = _MADE_UP.split(self._held, 1)
        if self.move == _ASK and not made_up:
            words, *made_up = _PARAGRAPH_END.split(words, 1)
        if made_up:  # once it has spoken, it goes on to asides, or to both sides of a conversation
            self._held = words
            return True
        if words := _UNSETTLED.sub("", self._held):
            self._voice.feed(words if self._begun else words.lstrip())
            self._held, self._begun = self._held[len(words) :], True
        return self._voice.closed

    def end(self) -> None:
        if self._voice and self.move in (_ASK, _REPLY) and self._held.strip():
            self._voice.feed(self._held.rstrip() if self._begun else self._held.strip())

    def call_lines(self) -> str:
        return f"{_CALL}:{self._held}".strip()

    def _ends_its_calls(self) -> bool:
        """A model goes on to make up the result, or makes the same call over and over."""
        *lines, last = f"{_CALL}:{self._held}".split("\n")
        # After an empty line, another tool's call is a later step, made before its time.
        head = f"{lines[0].partition('(')[0]}(" if "" in lines else f"{_CALL}: "
        is_stuck = bool(last) and lines.count(last) >= (1 if "" in lines else _MOST_EQUAL_LINES)
        if head.startswith(last[: len(head)]) and not is_stuck:
            return False
        self._held = "\n".join(dict.fromkeys(lines) if is_stuck else lines).removeprefix(
            f"{_CALL}:"
        )
        return True


def call_lines(calls: Iterable[str]) -> str:
    return "\n".join(f"{_CALL}: {each}" for each in calls)


def spoken(words: str, *, asks: bool) -> str:
    return f"{_ASK if asks else _REPLY}: {words}"


def _as_transcript(messages: Iterable[Message]) -> Iterator[Message]:
    for message in messages:
        if message.calls:
            written = (call_text(call.name, call.arguments) for call in message.calls)
            yield Message("assistant", call_lines(written))
        elif message.role == "tool":
            yield Message("user", f"Result: {message.content}" if message.ok else message.content)
        elif message.role == "assistant":
            yield Message("assistant", spoken(message.content, asks=bool(message.proposed)))
        else:
            yield message


def _language_rule(view: View) -> str:
    """After calls in English, a model keeps to another language only if it has just named it."""
    if view.language not in NAMES.values():
        return '" in " [A-Z] [a-z]{2,14}' if view.language else ""
    asked = (name for name in NAMES.values() if name in view.instruction + view.request)
    return f'" in " {any_of(dict.fromkeys([view.language, *asked]))}'


def _grammar(moves: Moves, language: str, *, taught: bool) -> str:
    grammar, steps = Grammar(), []
    if moves.tools:
        calls = " | ".join(_call_expression(grammar, tool, moves.dictated) for tool in moves.tools)
        call = grammar.rule(f"{literal(f'{_CALL}: ')} ({calls})")
        steps.append(rf'{call} ("\n" "\n"? {call}){{0,{_MOST_CALLS - 1}}} ("\n" "\n"? [^C]?)?')
    allowed = [move for move, may in ((_ASK, moves.may_ask), (_REPLY, moves.may_reply)) if may]
    # A model that opens a quotation goes on to translate it, or to talk about it.
    words = r'":" [^\x00]+' if taught else r'": " [^"\x00] [^\x00]*'
    steps += [f"{literal(move)} {language} {words}" for move in allowed]
    return grammar.text(" | ".join(steps))


def _call_expression(grammar: Grammar, tool: Tool, dictated: Dictated | None) -> str:
    fields = parameters(tool)
    if "properties" not in tool.parameters or not all(_KEY.fullmatch(f"{f.name}=") for f in fields):
        inner = grammar.value({**tool.parameters, "type": "object"}, tool.parameters)
    else:
        given = {
            each.name: f"{literal(f'{each.name}=')} {_value_rule(grammar, each, dictated)}"
            for each in fields
        }
        inner = ' ", " '.join(given[each.name] for each in fields if each.required)
        if optional := [given[each.name] for each in fields if not each.required]:
            some = repeated(grammar.rule(" | ".join(optional)), 1, len(optional))
            inner += f' (", " {some})?' if inner else f"({some})?"
    return f'{literal(f"{tool.name}(")} {inner} ")"'


def takes_a_sum(parameter: Parameter) -> bool:
    counts = all(each.get("type") in ("integer", "number") for each in parameter.options)
    return counts and not (parameter.is_key or parameter.choices)


def _value_rule(grammar: Grammar, parameter: Parameter, dictated: Dictated | None) -> str:
    """A number may be one step of arithmetic, which Python then does."""
    if dictated and parameter.name == dictated.name:
        return any_of(dictated.written)
    rule = grammar.value(parameter.schema, parameter.root)
    if not takes_a_sum(parameter):
        return rule
    return f'{rule} (" " [-+*/] " " [0-9]{{1,12}} ("." [0-9]{{1,6}})? "%"?)?'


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
                    by = int(step[2]) if step[2].isdecimal() else float(step[2])
                    value, at = Sum(value, step[1], by, bool(step[3])).result, step.end()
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
