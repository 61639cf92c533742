"""General training data, played out in simulated applications. Its wording is model-written."""

from __future__ import annotations

import math
import zlib
from collections.abc import Collection
from random import Random

from weebill.core.errors import UsageError
from weebill.teaching.general import applications
from weebill.teaching.general.dialogues import dialogue
from weebill.teaching.general.extractions import extraction, written_out, written_out_texts
from weebill.teaching.general.scripted import playing
from weebill.teaching.general.scripted.stage import Stage, scripts
from weebill.teaching.lessons import Lesson

__all__ = ["held_back", "lessons", "plotted"]

_EXTRACTIONS = 0.09
_SCRIPTED = 0.63
_WRITTEN_OUT = 0.85
_HELD_BACK_EVERY = 20
_FEWEST_SHARING = 8
_MOST_SHARING = 32


def lessons(seed: int, count: int) -> list[Lesson]:
    """`count` lessons, the same for the same arguments.

    The dialogues come first, an application's side by side, and then the extractions.
    """
    if type(count) is not int or count < 0:
        raise UsageError(f"count must be a whole number from 0 up, not {count!r:.80}.")
    random, extractions, scripted = Random(seed), int(count * _EXTRACTIONS), int(count * _SCRIPTED)
    return [
        *plotted(random, count - scripted - extractions),
        *_scripted(_taught(scripts()), random, scripted),
        *(_extraction(random) for _ in range(extractions)),
    ]


def plotted(random: Random, count: int) -> list[Lesson]:
    """Dialogues that follow a plot, in applications that are put together from parts."""
    blueprints = applications.blueprints()
    random.shuffle(blueprints)
    sharing = min(max(count // len(blueprints), _FEWEST_SHARING), _MOST_SHARING)
    made: list[Lesson] = []
    for at, start in enumerate(range(0, count, sharing)):
        blueprint = blueprints[at % len(blueprints)]
        application = applications.build(blueprint, f"{blueprint} {at}", Random(random.random()))
        made += [dialogue(application, random) for _ in range(min(sharing, count - start))]
    return made


def held_back(seed: int, count: int) -> list[Lesson]:
    """From the scripts and texts that `lessons` never takes, so that no wording is known."""
    random, texts = Random(seed), int(count * _EXTRACTIONS * 2)
    notes = _held_back(written_out_texts())
    return [
        *_scripted(_held_back(scripts()), random, count - texts),
        *(written_out(random.choice(notes), random) for _ in range(texts)),
    ]


def _held_back(names: Collection[str]) -> list[str]:
    return [name for name in names if not zlib.crc32(name.encode()) % _HELD_BACK_EVERY]


def _taught(names: Collection[str]) -> list[str]:
    return sorted({*names} - {*_held_back(names)})


def _scripted(names: list[str], random: Random, count: int) -> list[Lesson]:
    """Round after round through all of their lines."""
    made: list[Lesson] = []
    while len(made) < count:
        for script, lines in _dealt(names, random):
            stage = Stage(script, f"scripted {script} {len(made)}", Random(random.random()))
            made += playing.dialogues(stage, lines, random)
            if len(made) >= count:
                break
    return made[:count]


def _dealt(names: list[str], random: Random) -> list[tuple[str, list[str]]]:
    """A few lines of one script at a time, to share its tools."""
    hands = []
    for name in names:
        written = playing.lines_of(scripts()[name])
        lines = [line for line in written for _ in range(playing.times_played(line))]
        random.shuffle(lines)
        count = math.ceil(len(lines) / _FEWEST_SHARING)
        hands += [(name, lines[at::count]) for at in range(count)]
    return random.sample(hands, len(hands))


def _extraction(random: Random) -> Lesson:
    if random.random() < _WRITTEN_OUT:
        return written_out(random.choice(_taught(written_out_texts())), random)
    return extraction(random)
