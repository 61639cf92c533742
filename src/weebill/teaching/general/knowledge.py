"""Facts about the business: a few in the instruction, and others behind a search tool."""

from __future__ import annotations

from random import Random
from typing import Any

from weebill.core.jsonable import Json
from weebill.teaching.general.functions import Workshop
from weebill.teaching.general.speaker import Speaker
from weebill.teaching.general.values import Slot, draw, slots, worded
from weebill.teaching.general.wording_files import table

QUERY, LIMIT = "query", "limit"


class Knowledge:
    def __init__(self, workshop: Workshop, *, stated: int, searchable: bool) -> None:
        self._workshop, random = workshop, workshop.random
        speaker = Speaker(workshop.language, random)
        self.stated = {
            name: self._drawn(name, speaker) for name in random.sample(list(table("facts")), stated)
        }
        if self.stated:
            told = (self.told(name, data, speaker) for name, data in self.stated.items())
            workshop.notes.append(speaker.finish(" ".join(told)))
        self.documents: dict[str, str] = {}
        self.search = None
        if searchable:
            code = table("code")["search"]
            taken = [Slot((QUERY, QUERY, "q", "question", "keywords"), {})]
            taken += slots(random.choice(["", "", f"{LIMIT}/top_k/max_results?:2..5"]))
            self._text_key = workshop.style.word("passage")
            self.search = workshop.function(
                code["names"], code["about"], taken, self._search, writes=False
            )
            workshop.topics.add("anything")

    def _drawn(self, name: str, speaker: Speaker) -> Any:
        return draw(slots(table("facts")[name]["value"])[0], speaker, self._workshop.today)

    def told(self, name: str, data: Any, speaker: Speaker) -> str:
        row = table("facts")[name]
        shown = worded(slots(row["value"])[0], data, speaker, None).shown
        return speaker.fill(speaker.first(row["tell"]), {"v": shown})

    def unstated(self, random: Random, count: int) -> list[str]:
        return random.sample([each for each in table("facts") if each not in self.stated], count)

    def file(self, name: str, speaker: Speaker) -> Any:
        """Adds a document in the speaker's language, and returns the value that it states."""
        data = self._drawn(name, speaker)
        self.documents[name] = speaker.finish(self.told(name, data, speaker))
        return data

    def _search(self, values: Json) -> Any:
        """Like a search by meaning, it returns its nearest passages however far they are."""
        words = set(values[QUERY].lower().split())
        nearest = sorted(
            self.documents.values(), key=lambda text: -len(words & set(text.lower().split()))
        )
        rows = [{self._text_key: text} for text in nearest[: values.get(LIMIT, 3)]]
        return self._workshop.style.listing(rows, "hits")
