"""What is taught and what is held back, and the mix of the user's lessons with general ones."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeVar

from weebill.calling.checks.sources import leaves
from weebill.calling.words import fold, words
from weebill.core.jsonable import as_text
from weebill.teaching.curriculum import GROUP, general_groups
from weebill.teaching.lessons import Dialogue, Extraction, Lesson
from weebill.teaching.own.application import Application
from weebill.teaching.own.dialogues import Playwright
from weebill.teaching.own.given import authors_examples
from weebill.teaching.own.study_notes import Errand, StudyNotes
from weebill.tools.definition import Tool

T = TypeVar("T")

_HELD_BACK = 5  # one in so many
_MOST_HELD_BACK = 200
_GENERAL = 4  # one group in so many
_USES = 4  # of a row or a request, beyond which it would be learnt by heart
_USES_OF_AN_ERRAND = 12  # its values are new each time


def _split(items: Sequence[T], source: Callable[[T], str]) -> tuple[list[T], list[T]]:
    """Those to teach, and those to hold back. No source has a part in both."""
    sources = sorted({fold(source(each)) for each in items})
    Random(0).shuffle(sources)
    held = set(sources[: min(len(sources) // _HELD_BACK, _MOST_HELD_BACK)])
    taught = [each for each in items if fold(source(each)) not in held]
    kept = [each for each in items if fold(source(each)) in held]
    Random(0).shuffle(kept)
    return taught, kept


def _wording(errand: Errand) -> str:
    """Two requests that differ only in their values are one request."""
    request = errand.request
    for value in leaves(errand.said):
        request = request.replace(as_text(value), "")
    return " ".join(words(request))


class Syllabus:
    def __init__(self, app: Application, notes: StudyNotes, rows: Sequence[Extraction]) -> None:
        self._app, self._notes = app, notes
        self._rows, rows_held = _split(rows, lambda row: row.text)
        self._errands, errands_held = _split(notes.errands, _wording)
        # The author's examples stand in the prompt, so they would be no test.
        shown = {each.source for each in authors_examples(app, notes)}
        self._solved, solved_held = _split(
            [each for each in notes.solved if each.source not in shown], lambda each: each.source
        )
        self._solved += [each for each in notes.solved if each.source in shown]
        playwright = Playwright(app, notes, Random(1))
        kinds: list[Sequence[Lesson]] = [
            rows_held,
            [playwright.of_solved(each) for each in solved_held],
            [playwright.of_errand(each, errands_held) for each in errands_held],
        ]
        tools = list(app.tools.values())
        self.held_back = [
            _showing(each, tools) if isinstance(each, Dialogue) else each
            for turn in itertools.zip_longest(*kinds)
            for each in filter(None, turn)
        ]
        """The kinds take turns, since there may be time for only the first few."""
        self._shares = [
            _USES * len(self._rows),
            _USES * len(self._solved),
            _USES_OF_AN_ERRAND * len(self._errands),
        ]
        self.size = sum(self._shares) * _GENERAL // (_GENERAL - 1)
        """How many lessons are worth teaching."""

    def lessons(self) -> Iterator[Lesson]:
        """Without end, and the same each time."""
        random, general = Random(2), general_groups(seed=1)
        playwright = Playwright(self._app, self._notes, random)
        rows = _in_rounds(self._rows, random)
        solved = map(playwright.of_solved, _in_rounds(self._solved, random))
        errands = (
            playwright.of_errand(e, self._errands) for e in _in_rounds(self._errands, random)
        )
        for number in itertools.count(1):
            if number % _GENERAL == 0:
                yield from next(general)
            elif random.uniform(0, sum(self._shares)) < self._shares[0]:
                yield from itertools.islice(rows, GROUP)
            else:
                playwright.move_to_another_day()
                kinds = random.choices([solved, errands], self._shares[1:], k=GROUP)
                yield from self._shortlisted([next(kind) for kind in kinds], random)

    def _shortlisted(self, dialogues: list[Dialogue], random: Random) -> Iterator[Dialogue]:
        """With as many tools as a run shows. Dialogues share their tools while those suffice."""
        tools, most = self._app.tools, self._app.agent.max_tools
        needed: list[set[str]] = [set()]
        places = []
        for dialogue in dialogues:
            names = {tool.name for tool in dialogue.tools}
            needed += [set()] if len(needed[-1] | names) > most else []
            needed[-1] |= names
            places.append(len(needed) - 1)
        order = random.sample(list(tools), len(tools))
        for dialogue, place in zip(dialogues, places, strict=True):
            names = needed[place]
            shown = sorted(order, key=lambda name: name not in names)[: max(most, len(names))]
            yield _showing(dialogue, [tools[name] for name in shown])


def _showing(dialogue: Dialogue, tools: Sequence[Tool]) -> Dialogue:
    writes = {t.name: dialogue.writes[t.name] for t in tools if t.name in dialogue.writes}
    return dataclasses.replace(dialogue, tools=tuple(tools), writes=writes)


def _in_rounds(items: Sequence[T], random: Random) -> Iterator[T]:
    while items:
        yield from random.sample(items, len(items))
