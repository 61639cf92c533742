"""Orders that depend on a fact. Half of them stand."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from typing import Any

from weebill.teaching.general.scene import Scene
from weebill.teaching.general.user_requests import (
    TARGET,
    FoundFact,
    UserRequest,
    state_words,
    telling,
)
from weebill.teaching.general.values import draw, worded
from weebill.teaching.general.wording_files import Unfit
from weebill.teaching.lessons import Condition, Operator

_COMPARISONS: dict[Operator, Callable[[Any, Any], bool]] = {
    "is more than": operator.gt,
    "is less than": operator.lt,
    "is at least": operator.ge,
    "is at most": operator.le,
    "is": operator.eq,
    "is not": operator.ne,
}


def met(scene: Scene) -> None:
    _conditional(scene, stands=True)


def unmet(scene: Scene) -> None:
    _conditional(scene, stands=False)


def _conditional(scene: Scene, *, stands: bool) -> None:
    request, reading = scene.any_part().conditional()
    if scene.chance(0.15):
        reading = scene.application.services.reading()
    condition, predicate = _drawn(scene, reading)
    done_already = condition.value == request.wording.get("leaves") and condition.operator == "is"
    if condition.met != stands or not reading.call or (done_already and not condition.unless):
        raise Unfit
    scene.user(
        _sentence(scene, request, reading, condition, predicate), orders=True, condition=condition
    )
    scene.look_up([reading.subject.look_up] if reading.subject.look_up else [])
    scene.look_up([reading.call])
    if stands:
        scene.fulfil(request)
    else:
        fact = telling(scene.speaker, reading, scene.application.workshop.today)
        scene.reply(scene.say("unmet", fact=fact))


def _drawn(scene: Scene, reading: FoundFact) -> tuple[Condition, str]:
    random, speaker = scene.random, scene.speaker
    relation: Operator
    value: str | float | bool
    if reading.slot:
        relation = random.choices(list(_COMPARISONS)[:5], [4, 4, 3, 4, 0.5])[0]
        value = _limit(scene, reading)
        said = worded(reading.slot, value, speaker, None).said
        amount = scene.say(relation.replace(" ", "_").replace("is", "figure", 1), v=said)
        predicate = speaker.fill(speaker.pick(reading.predicate), {"v": amount})
    else:
        relation = random.choice(["is", "is", "is not"])
        flag = isinstance(reading.actual, bool)
        state = random.choice(reading.states if flag else [*reading.states, *[reading.actual] * 2])
        words = state_words(speaker, state, reading.subject.feminine, varied=True)
        predicate = scene.say(f"if_{relation.replace(' ', '_')}", v=words)
        value = relation == "is" if flag else state
        relation = "is" if flag else relation
    unless = scene.chance(0.2) and relation != "is not" and value is not False
    holds = _COMPARISONS[relation](reading.actual, value) != unless
    condition = Condition(
        field=reading.field,
        operator=relation,
        value=value,
        unless=unless,
        met=holds,
        fields=reading.fields,
    )
    return condition, speaker.subordinate(predicate)


def _limit(scene: Scene, reading: FoundFact) -> float:
    """A round figure, or one at or near the fact, where the comparison is easy to get wrong."""
    assert reading.slot
    if isinstance(reading.actual, int) and scene.chance(0.25):
        limit = reading.actual + scene.random.choice([0, 0, -1, 1, 2])
    else:
        drawn = draw(reading.slot, scene.speaker, scene.application.workshop.today)
        limit = int(float(f"{drawn:.{scene.random.choice([1, 2])}g}"))
    if abs(limit) < 2 or str(limit) in reading.slot.wordings:
        raise Unfit
    return int(limit)


def _sentence(
    scene: Scene, request: UserRequest, reading: FoundFact, condition: Condition, predicate: str
) -> str:
    target, subject = request.values.get(TARGET), reading.subject
    if_first = not condition.unless and scene.chance(0.5)
    if target and target is subject and target.again:
        if if_first:
            request = request.saying(TARGET, target.again)
        else:
            subject = dataclasses.replace(subject, said=target.again)
    clause = scene.speaker.fill(f"{{x:n}} {predicate}", {"x": subject.said})
    frame = "unless" if condition.unless else "if_first" if if_first else "if_last"
    return scene.say(frame, do=request.phrase(), fact=clause)
