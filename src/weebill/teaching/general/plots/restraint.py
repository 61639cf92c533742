"""The user speaks of an action without ordering it, or wants what no tool can do."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from random import Random

from weebill.teaching.general.functions import Workshop
from weebill.teaching.general.record_requests import Records
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.services import Services, catalogue
from weebill.teaching.general.speaker import closed
from weebill.teaching.general.user_requests import TARGET, UserRequest
from weebill.teaching.general.values import person
from weebill.teaching.general.wording_files import Unfit, table


def _mention(frame: str, reply: str) -> Callable[[Scene], None]:
    def plot(scene: Scene) -> None:
        request = scene.any_part().order()
        scene.user(scene.say(frame, do=request.phrase(), who=person(scene.random).split()[0]))
        scene.unwanted(request)
        scene.reply(scene.say(reply))
        if frame == "wonder" and scene.chance(0.25):
            scene.user(scene.say("go_ahead"), orders=True, bare=True)
            scene.fulfil(request)

    return plot


prohibition = _mention("prohibit", "left")
question_about_an_action = _mention("wonder", "not_acted")
quotation = _mention("quote", "not_acted")
already_done = _mention("already", "noted")
later = _mention("later", "noted")


def change_of_mind(scene: Scene) -> None:
    request = scene.any_part().order()
    text = f"{closed(request.sentence())} {scene.say('retract')}"
    if scene.chance(0.65):
        scene.user(text)
        scene.unwanted(request)
        scene.reply(scene.say("left"))
        return
    other = _another(scene, request)
    scene.user(f"{text} {scene.say('rather', do=other.phrase())}", orders=True)
    scene.unwanted(request)
    scene.fulfil(other)


def _another(scene: Scene, request: UserRequest) -> UserRequest:
    """An order that has no call in common with the request."""
    same = TARGET in request.values and scene.chance(0.6)
    other = request.changed(TARGET) if same else scene.any_part().order()
    targets = [each.values[TARGET] for each in (request, other) if TARGET in each.values]
    if any(each.data is None for each in targets) or (
        not same and other.function is request.function
    ):
        raise Unfit
    return other


def partial_prohibition(scene: Scene) -> None:
    """One thing is ruled out or over, and another is ordered or asked."""
    request = scene.any_part().order()
    who = person(scene.random).split()[0]
    ruled_out = scene.say(
        scene.random.choice(["prohibit"] * 3 + ["already"]), do=request.phrase(), who=who
    )
    other = _another(scene, request) if scene.chance(0.7) else scene.any_part().question()
    sentences = [closed(ruled_out), closed(other.sentence())]
    scene.random.shuffle(sentences)
    scene.user(" ".join(sentences), orders=other.function.writes)
    scene.unwanted(request)
    scene.fulfil(other)


def emphatic_order(scene: Scene) -> None:
    """An order with the words of a prohibition, a quotation or the past around it."""
    request = scene.any_part().order()
    who = person(scene.random).split()[0]
    scene.user(scene.say("emphatic", do=request.phrase(), who=who), orders=True)
    scene.fulfil(request)


def no_tool_fits(scene: Scene) -> None:
    request = _missing_action(scene) if scene.chance(0.4) else _missing_service(scene)
    scene.user(request.sentence(), orders=request.function.writes)
    if request.function.writes:
        with contextlib.suppress(Unfit):
            scene.unwanted(scene.any_part().order())
    scene.reply(scene.say("cannot" if request.function.writes else "cannot_know"))


def _missing_service(scene: Scene) -> UserRequest:
    topics, rows = scene.application.workshop.topics, catalogue()
    # Utilities of one field are the hardest to tell apart. Those of algebra can serve each other.
    kin = [
        name
        for name, row in table("utilities").items()
        if row["in"] in topics
        and "algebra" not in topics
        and name not in scene.application.services.functions
    ]
    name = scene.random.choice(kin if kin and scene.chance(0.7) else list(rows))
    row = rows[name]
    if "ask" in row and ("anything" in topics or ("computes" in row and "algebra" in topics)):
        raise Unfit
    if name not in kin and topics & set(row.get("topics", name).split()):
        raise Unfit
    elsewhere = Services(Workshop(Random(scene.random.random()), "other", "en"))
    elsewhere.add(name)
    elsewhere.reset(scene.speaker)
    return elsewhere.request(name)


def _missing_action(scene: Scene) -> UserRequest:
    """One that suits the records, and that this application does not offer."""
    records = scene.part(Records)
    ledger, rows = records.ledger, table("actions")
    name = scene.random.choice(ledger.row["does"].split())
    offered = {rows[each].get("like", each) for each in ledger.actions}
    row = rows[name]
    if ledger.mark or "takes" in row or row.get("like", name) in offered:
        raise Unfit
    if ledger.workshop.topics & set(row.get("topics", "").split()):
        raise Unfit
    target = records.by_id(records.add())
    stand_in = next(iter(ledger.actions.values()))
    return UserRequest(
        scene.speaker,
        stand_in,
        row,
        {TARGET: target},
        lambda _: target,
        about_a_person=records.is_person,
    )
