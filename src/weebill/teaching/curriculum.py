"""The order of lessons. Those that share a prompt's start stand together, to share a pack."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random

from weebill.core.jsonable import as_json
from weebill.teaching import general
from weebill.teaching.lessons import Dialogue, Lesson

GROUP = 8
_DRAWN_AT_ONCE = 600
_A_WHOLE_ROUND = 8000


def general_groups(seed: int, at_once: int = _DRAWN_AT_ONCE) -> Iterator[list[Lesson]]:
    """Without end. Each draw has its own seed, so two seeds never share a draw."""
    for draw in itertools.count():
        random = Random(f"{seed} {draw}")
        yield from grouped(general.lessons(random.getrandbits(32), at_once), random)


def general_lessons(seed: int) -> Iterator[Lesson]:
    """For a long run, which is to see every scripted line before it sees one again."""
    return itertools.chain.from_iterable(general_groups(seed, _A_WHOLE_ROUND))


def grouped(lessons: Iterable[Lesson], random: Random) -> list[list[Lesson]]:
    """A few of one application at a time, and the applications in no order."""
    alike: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        start = lesson.application if isinstance(lesson, Dialogue) else lesson.schema
        alike[as_json([lesson.instruction, start])].append(lesson)
    groups = [
        each[start : start + GROUP]
        for each in alike.values()
        for start in range(0, len(each), GROUP)
    ]
    random.shuffle(groups)
    return groups
