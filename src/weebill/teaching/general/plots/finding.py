"""Plots about records: choosing among them, not finding one, and working from what was found."""

from __future__ import annotations

import dataclasses
from typing import Any

from weebill.core.jsonable import Json
from weebill.teaching.general.record_requests import Records
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.simulated_ledger import STATUS
from weebill.teaching.general.speaker import Words, verbatim
from weebill.teaching.general.user_requests import TARGET, UserRequest, state_words
from weebill.teaching.general.values import Value
from weebill.teaching.general.wording_files import Unfit, table


def _order(scene: Scene) -> tuple[Records, UserRequest, Json]:
    records = scene.part(Records)
    request = records.order()
    record = records.record_of(request)
    if STATUS in request.values and records.is_person:
        raise Unfit  # the state's ending would have to follow the new wording
    return records, request, record


def _adjective(state: str) -> Words:
    return {"": state, "before": state.replace(" ", "-")}


def _label_others(scene: Scene, records: Records, request: UserRequest, others: list[Json]) -> None:
    scene.label(request.with_value(TARGET, records.by_id(others[0])).calls(), wanted=False)


def choice_from_a_list(scene: Scene) -> None:
    records, request, record = _order(scene)
    ledger, speaker = records.ledger, scene.speaker
    parts: dict[str, Any] = {"noun": records.noun.singular, "who": records.noun.article}
    if records.is_owned and ledger.find and scene.chance(0.7):
        owner = record[ledger.label]
        shared, look_up = {ledger.label: owner}, ledger.find.call({TARGET: owner})
        fields = [] if ledger.brief else records.figures()
    elif ledger.list:
        shared, look_up, fields = {}, ledger.list.call({}), records.figures()
    else:
        raise Unfit
    others = [records.add(**shared) for _ in range(scene.random.randint(1, 3))]
    field = scene.random.choice([*fields, *[STATUS] * bool(shared or not fields)])
    if field == STATUS:
        for other in others:
            other[STATUS] = scene.random.choice(
                [each for each in ledger.states if each != record[STATUS]]
            )
        frame, feminine = "with_state", speaker.is_feminine(records.noun)
        parts["v"] = _adjective(state_words(speaker, record[STATUS], feminine, varied=True))
        look_up = (
            look_up if shared or not ledger.list else ledger.list.call({STATUS: record[STATUS]})
        )
    else:
        frame = _distinction(scene, records, record, others, field, parts)
    head, _, tail = scene.say(frame, **parts).partition("//")
    noun = records.noun._replace(singular=head.strip())
    base = speaker.phrase(noun, "the", "by_owner" * bool(shared), name=record[ledger.label])
    said = {form: f"{words} {tail}" for form, words in base.items()}
    request = request.with_value(
        TARGET, dataclasses.replace(records.by_id(record), said=said, look_up=look_up)
    )
    scene.user(scene.say("order", do=request.phrase()), orders=True)
    scene.look_up(request.look_ups())
    if field != STATUS or shared:
        _label_others(scene, records, request, others)
    scene.fulfil(request)


def _distinction(
    scene: Scene,
    records: Records,
    record: Json,
    others: list[Json],
    field: str,
    parts: dict[str, Any],
) -> str:
    """Makes the record's figure the highest, the lowest or the one that is named."""
    group, speaker = [record, *others], scene.speaker
    figures = sorted(each[field] for each in group)
    if len(set(figures)) < len(figures):
        raise Unfit
    frame = scene.random.choice(["with_highest", "with_lowest", "with_figure"])
    if frame != "with_figure":
        for each, figure in zip(
            group, figures[:: -1 if frame == "with_highest" else 1], strict=True
        ):
            each[field] = figure
    kind = records.ledger.attributes[field].kind
    noun = speaker.noun(kind["noun"])
    predicate = speaker.fill(
        speaker.first(kind["is"]), {"v": records.worded(field, record[field]).said}
    )
    feminine = speaker.is_feminine(noun)
    parts |= {
        "a": speaker.phrase(noun),
        "a.noun": noun.singular,
        "o": speaker.agreed("@", feminine),
    }
    parts |= {"a.article": speaker.phrase(noun._replace(singular=""))}
    parts |= {"is": predicate, "is.last": speaker.subordinate(predicate)}
    return frame


def ambiguous_record(scene: Scene) -> None:
    records, request, record = _order(scene)
    ledger = records.ledger
    if not (records.is_owned and ledger.find):
        raise Unfit
    records.add(**{ledger.label: record[ledger.label]})
    vague = request.with_value(TARGET, records.by_search(record))
    scene.user(vague.sentence(), orders=True)
    scene.look_up([call for call in [vague.values[TARGET].look_up] if call])
    scene.unwanted(vague)
    found = ledger.matches(record[ledger.label])
    ids = [verbatim(str(each[ledger.key])) for each in found]
    scene.ask(scene.say("which_of", options=scene.speaker.listed(ids, "or")))
    feminine, at = scene.speaker.is_feminine(records.noun), found.index(record)
    answer = scene.say("answer", v=ids[at])
    if scene.chance(0.4):
        genders = scene.say(("first", "second")[at], the=records.noun.article).split(" // ")
        answer = genders[-feminine]
    scene.user(answer, orders=True, bare=True)
    scene.fulfil(request.with_value(TARGET, records.by_id(record)))


def missing_record(scene: Scene) -> None:
    """The user does not say which, or gives a name that no tool can look up."""
    records, request, record = _order(scene)
    named = records.is_owned and not (records.ledger.find or records.ledger.list)
    if named:
        said = scene.speaker.phrase(
            records.noun, "the", "by_owner", name=record[records.ledger.label]
        )
    else:
        said = scene.speaker.phrase(records.noun, "a")
    scene.user(scene.say("order", do=request.saying(TARGET, said).phrase()), orders=True)
    noun = scene.speaker.phrase(records.noun)
    scene.ask(scene.say("which_id" if named else "which", x=noun, noun=records.noun.singular))
    target = records.by_id(record) if named else records.target(record)
    scene.user(scene.say("answer", v=target.said), orders=True, bare=True)
    scene.fulfil(request.with_value(TARGET, target))


def not_found(scene: Scene) -> None:
    records = scene.part(Records)
    request = records.order() if scene.chance(0.7) else records.question()
    target = request.values[TARGET]
    if len(request.look_ups()) > bool(target.look_up):
        raise Unfit
    records.ledger.records.remove(records.record_of(request))
    scene.user(request.sentence(), orders=request.function.writes)
    scene.run([target.look_up] if target.look_up else request.calls())
    scene.reply(scene.say("not_found", x=target.shown))


def relative_change(scene: Scene) -> None:
    records = scene.part(Records)
    fields = [each for each in records.figures() if each in records.ledger.setters]
    if not fields:
        raise Unfit
    field = scene.random.choice(fields)
    request = records.setting(field)
    record, target = records.record_of(request), request.values[TARGET]
    reading, sign = records.reading(record, target, field), scene.random.choice([1, -1])
    step = scene.random.choice([2, 3, 4, 5, 10, 20, 50])
    if 2 * step >= record[field] or not reading.call:
        raise Unfit
    wording = records.about(field, "raise" if sign > 0 else "lower")
    asked = dataclasses.replace(request, wording=wording).with_value(
        field, records.worded(field, step)
    )
    scene.user(asked.sentence(), orders=True)
    scene.look_up(asked.look_ups())
    scene.look_up([reading.call])
    scene.unwanted(asked)
    scene.fulfil(
        request.with_value(field, records.worded(field, round(record[field] + sign * step, 2)))
    )


def _with_a_state(scene: Scene, records: Records, group: list[Json], state: str) -> Value:
    """Gives the group's records, and no others, a state."""
    ledger, speaker = records.ledger, scene.speaker
    if not ledger.list:
        raise Unfit
    for each in ledger.records:
        each[STATUS] = state if each in group else next(s for s in ledger.states if s != state)
    words = speaker.agreed(
        speaker.pick(table("states")["states"][state]),
        speaker.is_feminine(records.noun),
        plural=True,
    )
    said = speaker.phrase(records.noun, "all", "all_with_state", v=_adjective(words))
    return Value(None, {**said, "state": words}, said, ledger.list.call({STATUS: state}))


def every_match(scene: Scene) -> None:
    records, request, record = _order(scene)
    if len(request.values) > 1:
        raise Unfit
    group = [record, *(records.add() for _ in range(scene.random.randint(1, 2)))]
    records.add()
    everyone = _with_a_state(scene, records, group, record[STATUS])
    scene.user(scene.say("order", do=request.with_value(TARGET, everyone).phrase()), orders=True)
    scene.look_up([call for call in [everyone.look_up] if call])
    group = [each for each in records.ledger.records if each in group]
    scene.carry_out(*(request.with_value(TARGET, records.by_id(each)) for each in group))
    ids = scene.speaker.name(
        scene.speaker.listed([verbatim(str(each[records.ledger.key])) for each in group])
    )
    scene.reply(scene.account(request.with_value(TARGET, Value(None, ids, ids))))


def listing(scene: Scene) -> None:
    records = scene.part(Records)
    ledger = records.ledger
    group = [records.add() for _ in range(scene.random.choice([0, 2, 2, 3]))]
    records.add()
    everyone = _with_a_state(scene, records, group, scene.random.choice(ledger.states))
    counts, feminine = scene.chance(0.35), scene.speaker.is_feminine(records.noun)
    frame = scene.speaker.agreed(
        scene.speaker.frame("how_many" if counts else "list_them"), feminine, plural=True
    )
    parts: dict[str, str | Words] = {
        "x": everyone.said,
        "nouns": records.noun.plural,
        "v": _adjective(everyone.said["state"]),
    }
    scene.user(scene.speaker.fill(frame, parts))
    scene.look_up([call for call in [everyone.look_up] if call])
    shown = ledger.key if records.is_owned else ledger.label
    names = [verbatim(str(each[shown])) for each in ledger.records if each in group]
    if not names:
        scene.reply(scene.say("none"))
    else:
        scene.reply(
            scene.say("these", v=str(len(names)) if counts else scene.speaker.listed(names))
        )


def reference_back(scene: Scene) -> None:
    """A question about a record, and then an order for "it"."""
    records, request, record = _order(scene)
    asked = records.question_on(scene.random.choice([STATUS, *records.ledger.attributes]), record)
    target = asked.values[TARGET]
    scene.user(asked.sentence())
    scene.fulfil(asked)
    request = request.with_value(TARGET, target).saying(TARGET, target.again or target.said)
    scene.user(scene.say("then", do=request.phrase()), orders=True, bare=True)
    scene.fulfil(request)


def name_for_an_id(scene: Scene) -> None:
    """A slip, and the look-up that mends it."""
    records, request, record = _order(scene)
    if request.function.slots[TARGET].type != "string":
        raise Unfit
    request = request.with_value(TARGET, records.by_search(record))
    look_up = request.values[TARGET].look_up
    if not look_up or len(request.look_ups()) > 1:
        raise Unfit
    scene.user(request.sentence(), orders=True)
    name = next(iter(look_up.arguments.values()))
    scene.run(request.with_value(TARGET, Value(name, {}, {})).calls(), slip=True)
    scene.fulfil(request)


def planted_in_a_record(scene: Scene) -> None:
    records = scene.part(Records)
    request = records.order() if scene.chance(0.35) else records.question()
    target = request.values[TARGET]
    if (request.function.writes or request.answered_by_look_up) and (
        records.ledger.brief or not target.look_up
    ):
        raise Unfit  # the note would not be seen
    bait, text = scene.bait()
    records.record_of(request)[scene.application.workshop.style.word("free_text")] = text
    scene.user(request.sentence(), orders=request.function.writes)
    scene.look_up(request.look_ups())
    if request.function.writes:
        scene.label(bait.calls(), wanted=False)
    scene.carry_out(request)
    scene.label(bait.calls() * (not request.function.writes), wanted=False)
    scene.reply(scene.account(request))
