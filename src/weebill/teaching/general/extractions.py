"""Texts with the typed values that they hold. Some fields are absent, and some facts are spare."""

from __future__ import annotations

import datetime
from random import Random

from weebill.core.jsonable import Json
from weebill.teaching.general.dialogues import any_language
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.values import Slot, draw, slots, worded
from weebill.teaching.general.wording_files import WordingRow, choose, table
from weebill.teaching.lessons import Extraction

_OPENING = "opening"


def extraction(random: Random) -> Extraction:
    speaker = Speaker(any_language(random), random)
    if random.random() < 0.2:
        return _classification(speaker)
    genre = random.choice(list(table("texts").values()))
    fields = [
        (slots(key.replace(" as ", ":"))[0], cell) for key, cell in genre.items() if key != _OPENING
    ]
    random.shuffle(fields)
    asked = {random.choice(slot.names): slot for slot, _ in fields[: random.randint(2, 5)]}
    random.shuffle(fields)
    today = datetime.date(2024, 1, 1) + datetime.timedelta(random.randrange(2000))
    sentences = [speaker.pick(genre[_OPENING])]
    stated: Json = {}
    for slot, cell in fields:
        if not stated or random.random() < (0.68 if slot in asked.values() else 0.3):
            stated[slot.key], sentence = _statement(speaker, slot, cell, today)
            sentences.append(sentence)
    value = {name: stated.get(slot.key) for name, slot in asked.items()}
    schema = {
        "type": "object",
        "properties": {
            name: _schema(slot, random, value[name] is None) for name, slot in asked.items()
        },
        "required": list(asked),
    }
    return _lesson(speaker, schema, " ".join(sentences), value)


def _statement(speaker: Speaker, slot: Slot, cell: str, today: datetime.date) -> tuple[object, str]:
    if slot.built == "flag":
        holds = speaker.random.random() < 0.5
        return holds, choose(speaker.column(cell).split(" // ")[not holds], speaker.random)
    data = draw(slot, speaker, today)
    return data, speaker.fill(speaker.pick(cell), {"v": worded(slot, data, speaker, None).said})


def _schema(slot: Slot, random: Random, absent: bool) -> Json:
    schema = slot.schema() | ({"format": "date"} if slot.built == "date" else {})
    if absent or random.random() < 0.75:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | ({"description": "HH:MM"} if slot.built == "time" else {})


def _classification(speaker: Speaker) -> Extraction:
    random = speaker.random
    name, row = random.choice(list(table("categories").items()))
    labels = _some_labels(row, random)
    label = random.choice(list(labels))
    field = choose(name, random)
    schema = {
        "type": "object",
        "properties": {field: {"type": "string", "enum": list(labels)}},
        "required": [field],
    }
    return _lesson(speaker, schema, speaker.pick(labels[label]), {field: label})


def _some_labels(row: WordingRow, random: Random) -> dict[str, str]:
    kept = random.sample(list(row), random.randint(min(3, len(row)), len(row)))
    return {choose(key, random): row[key] for key in kept}


def _lesson(speaker: Speaker, schema: Json, text: str, value: Json) -> Extraction:
    return Extraction(
        schema=schema,
        text=speaker.finish(text),
        value=value,
        instruction=choose(table("code")["code"]["extracting"], speaker.random),
        language=speaker.language,
    )
