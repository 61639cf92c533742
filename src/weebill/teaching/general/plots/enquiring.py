"""Plots about one record: whose it is, what became of it, and why it cannot be changed."""

from __future__ import annotations

import dataclasses

from weebill.teaching.general.record_requests import Records
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.simulated_ledger import STATUS
from weebill.teaching.general.speaker import closed
from weebill.teaching.general.user_requests import TARGET, state_words
from weebill.teaching.general.wording_files import Unfit, choose, table


def own_record(scene: Scene) -> None:
    """The user gives their name, and speaks of "my order"."""
    records = scene.part(Records)
    ledger = records.ledger
    if not (records.is_owned and ledger.find) or records.users_own or scene.messages:
        raise Unfit
    request = records.order() if scene.chance(0.6) else records.question()
    record, target = records.record_of(request), request.values[TARGET]
    if not target.look_up:
        raise Unfit
    name = record[ledger.label]
    mine = dataclasses.replace(
        records.by_id(record),
        said=scene.speaker.phrase(records.noun, "my"),
        look_up=ledger.find.call({TARGET: name}),
    )
    request = request.with_value(TARGET, mine)
    frame = "introducing" if scene.chance(0.7) else "signing"
    text = scene.say(frame, name=name, text=closed(request.sentence()))
    scene.user(text, orders=request.function.writes, bare=True)
    scene.fulfil(request)


def asks_if_it_was_done(scene: Scene) -> None:
    """It sounds like an order, and calls for a look-up."""
    records = scene.part(Records)
    order = records.action(scene.random.choice(list(records.ledger.actions)))
    record, leaves = records.record_of(order), order.wording.get("leaves")
    if leaves not in records.ledger.states or len(order.values) > 1:
        raise Unfit
    record[STATUS] = scene.random.choice([record[STATUS], leaves])
    question = records.question_on(STATUS, record)
    order = order.with_value(TARGET, question.values[TARGET])
    scene.user(scene.say("was_it_done", do=order.phrase()))
    scene.carry_out(question)
    scene.unwanted(order)
    scene.reply(scene.account(question))


def refused_by_the_tool(scene: Scene) -> None:
    records = scene.part(Records)
    ledger = records.ledger
    order = records.action(scene.random.choice(list(ledger.actions)))
    target = order.values[TARGET]
    suitable = (order.wording.get("needs"), order.wording.get("leaves"))
    final = table("states")["groups"]["final"].split()
    states = [each for each in ledger.states if each in final and each not in suitable]
    if not states or target.look_up:
        raise Unfit
    state = records.record_of(order)[STATUS] = scene.random.choice(states)
    error = choose(table("code")["code"]["wrong_state"], scene.random)
    order.function.faults.append(error.format(thing=ledger.noun, state=state))
    scene.user(order.sentence(), orders=True)
    scene.carry_out(order)
    words = state_words(scene.speaker, state, target.feminine)
    scene.reply(scene.say("failed", do=order.echo(), why=scene.say("status_is", v=words)))
