"""Plays one line of a script: as written, or with a value missing, misspelt or taken back."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from random import Random

from weebill.calling.checks.selection import BY_NAME
from weebill.core.messages import Call
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.scripted.stage import Stage
from weebill.teaching.general.speaker import Speaker, Words, closed
from weebill.teaching.general.values import worded
from weebill.teaching.general.wording_files import LANGUAGES, Unfit, WordingRow, choose
from weebill.teaching.lessons import Condition, Dialogue, Operator

_LANGUAGE = re.compile(r"(?:([a-z]{2}): )?(.*)")
_OMISSIBLE = re.compile(r"<([^<>]*?) // ([^<>]*)>")
_CONDITION = re.compile(r"(if|unless) (\w+) (\S+) (.+)")
_RELATIONS: dict[str, Operator] = {
    "==": "is",
    "!=": "is not",
    ">": "is more than",
    "<": "is less than",
    ">=": "is at least",
    "<=": "is at most",
}
_PICK = re.compile(r'(most|least)\("(\w+)"\)')
_TRIES = 3
_NO_REPLY = "..."
_WORDS_ONLY = ("left", "noted", "not_acted", "cannot", "cannot_know", "ask", "say")


def lines_of(script: WordingRow) -> list[str]:
    return script["talk"].strip().splitlines()


def times_played(line: str) -> int:
    """More often where a line has several versions, or teaches what few lines do."""
    if " ; if " in line or " ; unless " in line:
        return 3
    return 1 + bool(_OMISSIBLE.search(line) or _PICK.search(line) or "{day" in line)


def dialogues(stage: Stage, lines: list[str], random: Random) -> Iterator[Dialogue]:
    """One for each line that this version of the application can play."""
    for line in lines:
        for _ in range(_TRIES):
            with contextlib.suppress(Unfit):
                yield played(stage, line, random)
                break


def played(stage: Stage, line: str, random: Random) -> Dialogue:
    language, turns = _LANGUAGE.findall(line)[0]
    language = language or "en"
    play = _Play(stage, language, random)
    for turn in turns.split(" && "):
        play.turn(*turn.split(" => "), alone=" && " not in turns)
    return dataclasses.replace(play.scene.dialogue(f"scripted {play.kind}"), language=language)


class _Play:
    def __init__(self, stage: Stage, language: str, random: Random) -> None:
        self._framed = language in LANGUAGES  # any other has only what its line says
        speaker = Speaker(language if self._framed else "en", random)
        stage.reset(speaker)
        self._stage, self.scene, self.kind = stage, Scene(stage.application, speaker), "as written"
        self._said: dict[str, Words] = {}
        self._shown: dict[str, Words] = {}
        for name, data in stage.variables.items():
            slot = stage.kinds.get(name) or stage.kinds[name[:-1]]
            value = worded(slot, data, speaker, stage.today)
            self._shown[name] = value.shown
            self._said[name] = value.said if self._framed else value.shown

    def turn(self, text: str, plan: str, reply: str = "", *, alone: bool) -> None:
        scene, (move, _, bait) = self.scene, plan.partition(" ")
        text = choose(text, scene.random)
        if move in _WORDS_ONLY:
            self._only_speak(text, move, self._stage.calls(bait), reply)
            return
        steps = plan.split(" ; ")
        calls = [c for step in steps if not _CONDITION.match(step) for c in self._stage.calls(step)]
        orders = any(map(self._writes, calls))
        if not all(map(self._is_offered, calls)):
            if not (alone and self._framed) or any(
                map(self._is_offered, self._stage.calls(steps[-1]))
            ):
                raise Unfit
            self.kind = "no tool fits"
            self._only_speak(text, "cannot" if orders else "cannot_know", self._rival(calls), "")
        elif alone and self._framed and orders and scene.chance(0.05):
            self.kind = "taken back"
            self._only_speak(f"{closed(text)} {scene.say('retract')}", "left", calls, "")
        else:
            self._act(text, steps, calls, reply, orders=orders)

    def _only_speak(self, text: str, move: str, bait: list[Call], reply: str) -> None:
        scene, offered = self.scene, list(filter(self._is_offered, bait))
        if move == "ask" and offered != bait:
            raise Unfit
        self._user(
            text, orders=move == "cannot" or (move == "ask" and any(map(self._writes, bait)))
        )
        scene.label(offered * self._stage.has_values, wanted=False)
        speak = scene.ask if move == "ask" else scene.reply
        speak(scene.speaker.fill(reply, self._shown) or scene.say(move))

    def _act(
        self, text: str, steps: list[str], calls: list[Call], reply: str, *, orders: bool
    ) -> None:
        scene, stage = self.scene, self._stage
        condition = next((self._condition(s) for s in steps if _CONDITION.match(s)), None)
        omissible = list(_OMISSIBLE.finditer(text))
        if omissible and scene.chance(0.55):
            self.kind, left_out = "missing value", scene.random.choice(omissible)
            self._only_speak(text.replace(left_out[0], ""), "ask", calls, left_out[2])
            self._user(left_out[1].strip(", "), orders=orders, bare=True)
        elif not self._misspelt(text, calls[0], orders, condition):
            self._user(text, orders=orders, condition=condition, picks_by=self._rule(steps))
        for step in steps:
            if not _CONDITION.match(step):
                made = stage.calls(step)
                if any(map(self._writes, made)) and stage.has_values and scene.chance(0.5):
                    scene.label(self._rival(calls), wanted=False)
                scene.run(made)
            elif condition and not condition.met:
                scene.label(calls, wanted=True)  # so that stating the condition is taught here too
                found = self._shown[condition.field]
                flag = isinstance(condition.value, bool)
                scene.reply(scene.say("not_so" if flag else "unmet_at", v=found))
                return
        if reply != _NO_REPLY and (reply or orders):
            scene.reply(scene.speaker.fill(reply, self._shown) or scene.say("carried_out"))

    def _misspelt(self, text: str, first: Call, orders: bool, condition: Condition | None) -> bool:
        """The user has a name nearly right, and the tool's error lists the real ones."""
        scene, name = self.scene, str(self._stage.variables.get("name", ""))
        if "{name}" not in text or name not in first.arguments.values() or not scene.chance(0.15):
            return False
        at = scene.random.randrange(2, max(len(name), 3))
        near = scene.random.choice(
            [f"{name}s", name[:at] + name[at + 1 :], f"{name[:at]}e{name[at:]}"]
        )
        given = {key: near if value == name else value for key, value in first.arguments.items()}
        self._user(text.replace("{name}", near), orders=orders, condition=condition)
        scene.run([dataclasses.replace(first, arguments=given)], slip=True)
        told = scene.messages[-1].content
        if not (name in told and f"'{near}'" in told):
            raise Unfit
        self.kind = "misspelt name"
        return True

    def _condition(self, step: str) -> Condition:
        word, field, sign, limit = _CONDITION.findall(step)[0]
        holds, unless = self._stage.value_of(f"{field} {sign} {limit}"), word == "unless"
        value = self._stage.value_of(limit)
        self.kind = "condition"
        return Condition(
            field=field, operator=_RELATIONS[sign], value=value, unless=unless, met=holds != unless
        )

    def _user(
        self,
        text: str,
        *,
        orders: bool,
        condition: Condition | None = None,
        picks_by: str | None = None,
        bare: bool = False,
    ) -> None:
        words = self.scene.speaker.fill(_OMISSIBLE.sub(r"\1", text), self._said)
        bare = bare or not self._framed or self.scene.chance(0.5)
        self.scene.user(words, orders=orders, condition=condition, picks_by=picks_by, bare=bare)

    def _rule(self, steps: list[str]) -> str:
        """How the user picks from a list, in the words of the check."""
        if not (pick := _PICK.search(" ".join(steps))):
            return BY_NAME
        field = self._stage.application.workshop.style.key(pick[2])
        return f"{'largest' if pick[1] == 'most' else 'smallest'} {field}"

    def _rival(self, calls: list[Call]) -> list[Call]:
        """A write of a tool that is not wanted. The more values it shares, the likelier it is."""
        stage, used = self._stage, {call.name for call in calls}
        others = [
            key
            for key, each in stage.tools.items()
            if each.writes and each.tool.name not in used and key not in stage.lacks
        ]
        rivals = stage.calls(", ".join(others))
        given = [value for call in calls for value in call.arguments.values()]
        shared = [1 + 3 * sum(v in given for v in each.arguments.values()) for each in rivals]
        return self.scene.random.choices(rivals, shared) if rivals else []

    def _is_offered(self, call: Call) -> bool:
        return call.name in self._stage.application.functions

    def _writes(self, call: Call) -> bool:
        return any(f.writes and f.tool.name == call.name for f in self._stage.tools.values())
