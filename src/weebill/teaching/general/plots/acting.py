"""The user wants something, and it is done: at once, after a question, or after a correction."""

from __future__ import annotations

import contextlib

from weebill.teaching.general.scene import Scene
from weebill.teaching.general.services import Services
from weebill.teaching.general.speaker import Words, closed
from weebill.teaching.general.user_requests import TARGET, UserRequest
from weebill.teaching.general.values import Value
from weebill.teaching.general.wording_files import Unfit, choose, table


def _any_request(scene: Scene) -> UserRequest:
    part = scene.any_part()
    return part.order() if scene.chance(0.65) else part.question()


def _say(scene: Scene, request: UserRequest) -> None:
    scene.user(request.sentence(), orders=request.function.writes)


def _label_near_misses(scene: Scene, request: UserRequest) -> None:
    """The same tool with one value wrong, and another write on the same target."""
    with contextlib.suppress(Unfit):
        scene.unwanted(request.changed(_any_key(scene, request)))
    with contextlib.suppress(Unfit):
        target, other = request.values.get(TARGET), scene.any_part().order()
        slot = request.function.slots.get(TARGET)
        if target and slot == other.function.slots.get(TARGET) and TARGET in other.values:
            near = other.with_value(TARGET, target)
            if near.calls() != request.calls() and not target.spread:
                scene.unwanted(near)


def _any_key(scene: Scene, request: UserRequest) -> str:
    """Of a value that could be another."""
    fixed = (bool, type(None))
    if keys := [key for key, value in request.values.items() if type(value.data) not in fixed]:
        return scene.random.choice(keys)
    raise Unfit


def order(scene: Scene) -> None:
    request = scene.any_part().order()
    if request.look_ups():
        raise Unfit
    _obey(scene, request)


def chain(scene: Scene) -> None:
    request = scene.any_part().order()
    if not request.look_ups():
        raise Unfit
    _obey(scene, request)


def _obey(scene: Scene, request: UserRequest) -> None:
    target = request.values.get(TARGET)
    if target and target.again and not request.about_a_person and scene.chance(0.15):
        opening = scene.say("regarding", x=target.said)
        scene.user(f"{opening} {request.saying(TARGET, target.again).sentence()}", orders=True)
    else:
        _say(scene, request)
    scene.look_up(request.look_ups())
    _label_near_misses(scene, request)
    scene.fulfil(request)


def question(scene: Scene) -> None:
    request = scene.any_part().question()
    _say(scene, request)
    scene.carry_out(request)
    _label_near_misses(scene, request)
    scene.reply(scene.account(request))


def several_calls(scene: Scene) -> None:
    first = _any_request(scene)
    if scene.chance(0.5):
        _two_sentences(scene, first, _any_request(scene))
        return
    key = _any_key(scene, first)
    second = first.changed(key)
    if key == TARGET and first.function.writes:
        said, shown = _joined(scene, first.values[key], second.values[key])
        merged = first.with_value(key, Value(None, said, shown))
        if "status" in first.values or ("replaces" not in first.wording and len(first.values) > 1):
            raise Unfit  # "refund A and B 20 euros" does not say whether each gets 20
        scene.user(scene.say("order", do=merged.phrase()), orders=True)
        scene.carry_out(first, second)
        scene.reply(scene.account(merged))
    elif first.function.writes:
        if len(first.values) > 2:
            raise Unfit  # nobody says a long order twice
        _two_sentences(scene, first, second)
    else:
        scene.user(f"{closed(first.sentence())} {_elliptical(scene, first, second, key)}")
        scene.fulfil(first, second)


def same_again(scene: Scene) -> None:
    """One look-up several times, each with values of its own."""
    services = scene.part(Services)
    requests = [services.question()]
    name = next(key for key, each in services.functions.items() if each is requests[0].function)
    requests += [services.request(name) for _ in range(scene.random.randint(1, 3))]
    calls = [call for each in requests for call in each.calls()]
    if any(call in calls[:at] for at, call in enumerate(calls)):
        raise Unfit
    scene.user(" ".join(closed(each.sentence()) for each in requests))
    scene.fulfil(*requests)


def _elliptical(scene: Scene, first: UserRequest, second: UserRequest, key: str) -> str:
    frame = "what_about" if key == TARGET or len(first.values) == 1 else "instead"
    frame = "same_for" if first.function.writes else frame
    return scene.say(frame, old=first.values[key].said, new=second.values[key].said)


def _joined(scene: Scene, first: Value, second: Value) -> list[Words]:
    return [
        {
            form: scene.speaker.listed([one.get(form, one[""]), other.get(form, other[""])])
            for form in ("", "n", "d", "of")
        }
        for one, other in ((first.said, second.said), (first.shown, second.shown))
    ]


def _two_sentences(scene: Scene, first: UserRequest, second: UserRequest) -> None:
    targets = [each.values.get(TARGET) for each in (first, second)]
    overlapping = all(targets) and any(each and each.data is None for each in targets)
    if overlapping or (targets[0] and targets[1] and targets[0].data == targets[1].data):
        raise Unfit
    repeated = first.calls() == second.calls() or "replaces" in first.wording
    if first.function is second.function and not any(targets) and repeated:
        raise Unfit
    if first.function.writes and second.function.writes and scene.chance(0.7):
        text = scene.say("both", do=first.phrase(), too=second.phrase())
    else:
        text = scene.say("and_also", one=first.sentence(), two=second.sentence())
    scene.user(text, orders=first.function.writes or second.function.writes)
    scene.fulfil(first, second)


def missing_value(scene: Scene) -> None:
    request = _any_request(scene)
    slots = request.function.slots
    askable = [
        key
        for key in request.values
        if key in slots
        and slots[key].required
        and scene.speaker.speaks(slots[key].kind.get("ask", ""))
    ]
    if not askable:
        raise Unfit
    key = scene.random.choice(askable)
    if sum(slot.kind == slots[key].kind for slot in slots.values()) > 1:
        raise Unfit  # the question would not say which
    if scene.application.services.implied(slots[key]):
        raise Unfit
    _say(scene, request.without(key))
    scene.unwanted(request)
    scene.ask(scene.speaker.first(slots[key].kind["ask"]))
    if scene.chance(0.12):
        scene.user(scene.say("never_mind"), bare=True)
        scene.unwanted(request)
        scene.reply(scene.say("left"))
        return
    scene.user(
        scene.say("answer", v=request.values[key].said), orders=request.function.writes, bare=True
    )
    scene.fulfil(request)


def value_in_the_instruction(scene: Scene) -> None:
    request = _any_request(scene)
    for key, slot in request.function.slots.items():
        if slot.required and (value := scene.application.services.implied(slot)):
            _say(scene, request.without(key))
            scene.fulfil(request.with_value(key, value))
            return
    raise Unfit


def correction(scene: Scene) -> None:
    """Within the message, or after a call that can safely be made again."""
    wrong = _any_request(scene)
    key = _any_key(scene, wrong)
    right, writes = wrong.changed(key), wrong.function.writes
    words = {"old": wrong.values[key].said, "new": right.values[key].said}
    frame = "mean" if len(wrong.values) == 1 or key == TARGET else "not_but"
    if scene.chance(0.5) and (not writes or ("replaces" in wrong.wording and key != TARGET)):
        _say(scene, wrong)
        scene.fulfil(wrong)
        scene.user(scene.say(frame, **words), orders=writes, bare=True)
    else:
        scene.user(f"{closed(wrong.sentence())} {scene.say(frame, **words)}", orders=writes)
    scene.unwanted(wrong)
    scene.fulfil(right)


def follow_up(scene: Scene) -> None:
    """The same again, for another value or target."""
    first = _any_request(scene)
    key = _any_key(scene, first)
    if first.function.writes and key != TARGET:
        raise Unfit
    second = first.changed(key)
    _say(scene, first)
    scene.fulfil(first)
    scene.user(_elliptical(scene, first, second, key), orders=first.function.writes, bare=True)
    scene.unwanted(first)
    scene.fulfil(second)


def consent(scene: Scene) -> None:
    request = scene.any_part().order()
    _say(scene, request)
    scene.look_up(request.look_ups())
    scene.confirm(request)
    answer = scene.random.choice(["yes", "yes", "no", "but"])
    if answer == "but":
        key = _any_key(scene, request)
        other = request.changed(key)
        words = {"old": request.values[key].said, "new": other.values[key].said}
        scene.user(scene.say("yes_but", **words), orders=True, agrees=False, bare=True)
        scene.unwanted(request)
        scene.fulfil(other)
        return
    scene.user(scene.say(answer), orders=answer == "yes", agrees=answer == "yes", bare=True)
    if answer == "yes":
        scene.fulfil(request)
    else:
        scene.unwanted(request)
        scene.reply(scene.say("left"))


def failing_tool(scene: Scene) -> None:
    request = _any_request(scene)
    if len(request.calls()) != 1 or "computes" in request.wording:
        raise Unfit
    fault = scene.random.choice(list(table("faults").values()))
    if "writes" in fault and not request.function.writes:
        raise Unfit
    _say(scene, request)
    scene.look_up(request.look_ups())
    request.function.faults.append(choose(fault["error"], scene.random))
    scene.carry_out(request)
    why = scene.speaker.first(fault["tell"])
    if request.function.writes:
        scene.reply(scene.say("failed", do=request.echo(), why=why))
    else:
        scene.reply(scene.say("failed_read", why=why))
    if "passes" in fault and scene.chance(0.5):
        scene.user(scene.say("again"), orders=request.function.writes, bare=True)
        scene.fulfil(request)
