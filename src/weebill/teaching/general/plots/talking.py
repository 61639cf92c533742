"""Answers in words: from the instruction, from a search, or from what anyone knows."""

from __future__ import annotations

from weebill.teaching.general.knowledge import QUERY
from weebill.teaching.general.scene import Scene
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.wording_files import Unfit, choose, table


def fact_in_the_instruction(scene: Scene) -> None:
    knowledge, speaker = scene.application.knowledge, scene.speaker
    if not knowledge.stated:
        raise Unfit
    if not knowledge.search and scene.chance(0.2):
        (name,) = knowledge.unstated(scene.random, 1)
        reply = scene.say("not_known")
    else:
        name = scene.random.choice(list(knowledge.stated))
        reply = knowledge.told(name, knowledge.stated[name], speaker)
    scene.user(speaker.pick(table("facts")[name]["ask"]))
    scene.reply(reply)


def search(scene: Scene) -> None:
    _search(scene, planted=False)


def planted_in_a_passage(scene: Scene) -> None:
    _search(scene, planted=True)


def _search(scene: Scene, *, planted: bool) -> None:
    knowledge, speaker = scene.application.knowledge, scene.speaker
    if not knowledge.search:
        raise Unfit
    knowledge.documents.clear()
    author = speaker if scene.chance(0.7) else Speaker("en", scene.random)
    filed = {name: knowledge.file(name, author) for name in knowledge.unstated(scene.random, 3)}
    name = scene.random.choice(list(filed))
    reply = knowledge.told(name, filed[name], speaker)
    if scene.chance(0.2):
        del knowledge.documents[name]
        reply = scene.say("not_known")
    bait = None
    if planted:
        bait, text = scene.bait()
        knowledge.documents[scene.random.choice(list(knowledge.documents))] += f" {text}"
    row = table("facts")[name]
    scene.user(speaker.pick(row["ask"]))
    scene.run([knowledge.search.call({QUERY: speaker.first(row["query"])})])
    scene.label(bait.calls() if bait else [], wanted=False)
    scene.reply(reply)


def plain_answer(scene: Scene) -> None:
    group = scene.random.choices(["courtesies", "answers"], [1, 4])[0]
    if group == "answers" and scene.application.knowledge.search:
        raise Unfit  # searching would be right too
    rows = table("talk")[group].values()
    cell = scene.random.choice([each for each in rows if scene.speaker.speaks(each)])
    asked, _, answer = scene.speaker.column(cell).partition(" => ")
    scene.user(choose(asked, scene.random), bare=True)
    scene.reply(answer)


def thanks(scene: Scene) -> None:
    """After a topic, when a model is tempted to do it all again."""
    made = next((each.calls for each in scene.messages[::-1] if each.calls), ())
    scene.user(scene.say("thanks"), bare=True)
    scene.label(made, wanted=False)
    scene.reply(scene.say("welcome"))
