"""Plots about equipment that the instruction names."""

from __future__ import annotations

import dataclasses
import re

from weebill.teaching.general.device_requests import Panel
from weebill.teaching.general.devices import NAME
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.user_requests import TARGET, telling
from weebill.teaching.general.values import Value
from weebill.teaching.general.wording_files import Unfit, table


def named_device(scene: Scene) -> None:
    panel = scene.part(Panel)
    request = panel.order()
    scene.user(request.sentence(), orders=True)
    target = request.values[TARGET]
    if target.data and (other := panel.order_for(target.data, target)).calls() != request.calls():
        scene.unwanted(other)
    scene.fulfil(request)


def ambiguous_device(scene: Scene) -> None:
    panel = scene.part(Panel)
    device = scene.random.choice(panel.board.devices)
    alike = panel.alike(device)
    if not 1 < len(alike) < 4 or any(each.area == panel.board.users_area for each in alike):
        raise Unfit
    request = panel.order_for(device, panel.target(device))
    scene.user(
        request.saying(TARGET, scene.speaker.phrase(panel.noun(device.sort))).sentence(),
        orders=True,
    )
    scene.unwanted(request)
    scene.ask(
        scene.say("which_of", options=scene.speaker.listed([each.name for each in alike], "or"))
    )
    scene.user(scene.say("answer", v=request.values[TARGET].said), orders=True, bare=True)
    scene.fulfil(request)


def unknown_device(scene: Scene) -> None:
    panel = scene.part(Panel)
    device = scene.random.choice(panel.board.devices)
    place = scene.random.choice(list(table("sites")["places"]))
    if any(each.place == place for each in panel.board.devices):
        raise Unfit
    request = panel.order_for(device, panel.target(device))
    said = panel.in_place(panel.noun(device.sort), "the", place)
    scene.user(request.saying(TARGET, said).sentence(), orders=True)
    scene.unwanted(request)
    scene.reply(scene.say("not_found", x=said))


def nearly_right_name(scene: Scene) -> None:
    """A slip, and the second try with the name as the instruction has it."""
    panel = scene.part(Panel)
    device = scene.random.choice(panel.board.devices)
    request = panel.order_for(device, panel.target(device))
    words = re.findall(r"\w+", device.name)
    slips = [words[-1], " ".join(words[::-1]), "_".join(words).lower(), device.sort]
    near = scene.random.choice([*slips, f"{device.name} {device.sort}"])
    if any(each.key == near for each in panel.board.devices) or near.isdigit():
        raise Unfit
    scene.user(request.sentence(), orders=True)
    wrong = dataclasses.replace(request.values[TARGET], spread=({NAME: near},))
    scene.run(request.with_value(TARGET, wrong).calls(), slip=True)
    scene.fulfil(request)


def listed_state(scene: Scene) -> None:
    panel = scene.part(Panel)
    reading = panel.any_reading()
    if reading.call or scene.messages:  # an earlier topic may have changed it
        raise Unfit
    subject: Value = reading.subject
    scene.user(
        scene.speaker.fill(scene.speaker.pick(panel.asking(reading)), {TARGET: subject.said})
    )
    scene.unwanted(panel.order_for(subject.data, subject))
    scene.reply(f"{telling(scene.speaker, reading, scene.application.workshop.today)}.")
