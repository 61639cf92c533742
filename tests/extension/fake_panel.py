"""The panel's side of the bridge, in Python, for tests of what the agent decides."""

import asyncio
import json

from weebill.browser.channel import Channel

LIGHTHOUSE = (
    "Skerry Point Lighthouse was built in 1874 by Ada Thorne.\n\n"
    "The granite tower is 41 metres tall.\n\nKeepers lived there until 1989."
)
PUFFINS = {
    "url": "https://birds.example/puffins",
    "title": "Puffins",
    "text": "Puffins nest on cliffs.",
}


class FakePanel:
    def __init__(self):
        self.channel = Channel(self._receive)
        self.tabs, self.visited, self.searches = {}, [], []
        self.research, self.named = True, ""
        self.add("Skerry Point", "https://lights.example/skerry?token=s3cret", LIGHTHOUSE)

    def add(self, title, url, text):
        number = max(self.tabs, default=0) + 1
        self.tabs[number] = {"number": number, "title": title, "url": url, "home": number == 1}
        self.tabs[number] |= {"text": text, "article": "", "selection": "", "cut": False}
        return self.tabs[number]

    def list(self):
        return [*self.tabs.values()]

    def read(self, number):
        if self.tabs[number]["text"] is None:
            raise RuntimeError("Chrome does not allow it.")
        return self.tabs[number]

    def open(self, url):
        self.visited.append(url)
        return self.add("Bees", url, "A hive should face the morning sun.")

    def navigate(self, number, url):
        self.visited.append(url)
        self.tabs[number]["url"] = url
        return self.tabs[number]

    def close(self, number):
        return self.tabs.pop(number)

    def route(self, message):
        return self.named

    def researching(self):
        return self.research

    def search(self, query, inTab):
        self.searches.append(query)
        return [PUFFINS]

    def _receive(self, text):
        call = json.loads(text)
        if call["type"] != "call":
            return
        end = {"type": "end", "id": call["id"]}
        try:
            value = getattr(self, call["name"].removeprefix("weebill.panel."))(**call["argument"])
            self._later({"type": "item", "id": call["id"], "value": value})
        except RuntimeError as error:
            end["error"] = {"name": "Error", "message": str(error), "data": {}}
        self._later(end)

    def _later(self, message):
        asyncio.get_running_loop().call_soon(self.channel.receive, json.dumps(message))
