"""General training data, played out in simulated applications. Its wording is model-written."""

from __future__ import annotations

from random import Random

from weebill.core.errors import UsageError
from weebill.teaching.general import applications
from weebill.teaching.general.dialogues import dialogue
from weebill.teaching.general.extractions import extraction
from weebill.teaching.general.scripted import playing
from weebill.teaching.general.scripted.stage import Stage, scripts
from weebill.teaching.lessons import Lesson

__all__ = ["lessons"]

_EXTRACTIONS = 0.04
_SCRIPTED = 0.44
_FEWEST_SHARING = 8
_MOST_SHARING = 32


def lessons(seed: int, count: int) -> list[Lesson]:
    """`count` lessons, the same for the same arguments.

    The dialogues come first, an application's side by side, and then the extractions.
    """
    if type(count) is not int or count < 0:
        raise UsageError(f"count must be a whole number from 0 up, not {count!r:.80}.")
    random, blueprints = Random(seed), applications.blueprints()
    random.shuffle(blueprints)
    dialogues = count - int(count * _EXTRACTIONS)
    scripted = _scripted(random, int(count * _SCRIPTED))
    dialogues -= len(scripted)
    sharing = min(max(dialogues // len(blueprints), _FEWEST_SHARING), _MOST_SHARING)
    made: list[Lesson] = []
    for at, start in enumerate(range(0, dialogues, sharing)):
        blueprint = blueprints[at % len(blueprints)]
        name = f"{blueprint} {at}"
        application = applications.build(blueprint, name, Random(f"{seed} {name}"))
        made += [dialogue(application, random) for _ in range(min(sharing, dialogues - start))]
    made += scripted
    return [*made, *(extraction(random) for _ in range(count - len(made)))]


def _scripted(random: Random, count: int) -> list[Lesson]:
    names = random.sample(list(scripts()), len(scripts()))
    made: list[Lesson] = []
    for at, start in enumerate(range(0, count, _FEWEST_SHARING)):
        script = names[at % len(names)]
        stage = Stage(script, f"scripted {script} {at}", Random(random.random()))
        made += [
            playing.dialogue(stage, random) for _ in range(min(_FEWEST_SHARING, count - start))
        ]
    return made
