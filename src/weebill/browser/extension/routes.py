"""Which way a message is answered. The model reads it, and what is in doubt stays harmless."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from weebill.browser.extension.trust import addresses_in
from weebill.core.messages import Message
from weebill.core.terminal import one_line
from weebill.core.trimming import both_ends
from weebill.strategies import TurnModel
from weebill.tools import Tool

Route: TypeAlias = Literal[
    "chat", "page", "overview", "summary", "selection", "tabs", "research", "related", "tools"
]

_SURE = 0.8
_ON_THE_PAGE = 0.5
_SHOWN_CHARS = 300
_REPLY_CHARS = 80
_DESCRIPTION_CHARS = 100

# The model's labels, which have to start differently.
_READING: dict[str, Route] = {
    "question": "page",
    "summary": "overview",
    "highlight": "selection",
    "tabs": "tabs",
}
_LABELS = (*_READING, "google", "related", "open", "close", "write", "more")
_INSTRUCTION = (
    "Label each message to a browser assistant: question (about the page), summary, highlight "
    "(selected text), tabs (compare them), google (search the web), related (find similar pages), "
    "open, close, write (or chat), more (follow-up)"
)
# As lines, not as turns: those take half as many tokens again, and a small model did worse on them.
_EXAMPLES = (
    ("Search online for rye bread recipes", "google"),
    ("Wie viel kostet der Eintritt?", "question"),
    ("Ferme l'onglet 3", "close"),
    ("Escribe un poema", "write"),
    ("Riassumi l'articolo", "summary"),
    ("選択した文を訳して", "highlight"),
    ("Vergleiche alle Tabs", "tabs"),
    ("Tell me more", "more"),
    ("Ache artigos parecidos", "related"),
    ("Geh zu example.org", "open"),
    ("Busca en internet vuelos a Roma", "google"),
    ("Don't search, does it mention prices?", "question"),
    ("Danke dir!", "write"),
    ("Quand ferme le musée ?", "question"),
)


@dataclass(frozen=True)
class MessageFacts:
    """What can be told about a message in any language."""

    message: str
    last: Route | None = None
    awaited: bool = False
    """The tool loop ended its last turn without acting, so this may be the answer to a question."""


async def weigh_message(
    model: TurnModel, message: str, own: Sequence[Tool] = ()
) -> dict[str, float]:
    """How likely each label is. The model sees nothing of a page."""
    uses = "; ".join(one_line(each.description or each.name, _DESCRIPTION_CHARS) for each in own)
    instruction = _INSTRUCTION + (f", function ({uses})" if own else "")
    examples = "\n".join(f"{_asked(example)} {label}" for example, label in _EXAMPLES)
    messages = Message("system", f"{instruction}.\n\n{examples}"), Message("user", _asked(message))
    return await model.classify("route", messages, (*_LABELS, "function") if own else _LABELS)


def choose(probabilities: Mapping[str, float], facts: MessageFacts) -> Route | Literal["more"]:
    """`more` keeps to the last plan. A search or the tool loop takes a model that is sure."""
    addresses = addresses_in(facts.message)
    length = len(facts.message) - sum(map(len, addresses))
    reading = sum(probabilities[label] for label in _READING)
    if length > _SHOWN_CHARS:  # it brings its own text, and an order in that is not the user's
        return (
            _READING[max(_READING, key=probabilities.__getitem__)] if reading >= _SURE else "chat"
        )
    acting = probabilities["open"] + probabilities["close"] + probabilities.get("function", 0)
    # To be read, an address has to be opened. It needs its scheme: "Node.js" has the form too.
    if any("://" in each for each in addresses):
        acting += probabilities["question"] + probabilities["summary"]
    if acting >= _SURE:
        return "tools"
    if probabilities["google"] + probabilities["related"] >= _SURE:
        return "related" if probabilities["related"] >= _SURE else "research"
    if facts.awaited and length <= _REPLY_CHARS and reading < _SURE:
        return "tools"
    best = max((*_READING, "write", "more"), key=probabilities.__getitem__)
    if best == "more":
        return "page" if facts.last in (None, "tools") else "more"
    return _READING.get(best, "chat")


def after_reading(route: Route, *, coverage: float, selected: bool) -> Route:
    """The page has the last word on whether it is meant."""
    if route == "selection" and not selected:
        return "page"
    return "page" if route == "chat" and coverage >= _ON_THE_PAGE else route


def _asked(message: str) -> str:
    brief = both_ends(one_line(message), _SHOWN_CHARS)
    return f"{json.dumps(brief, ensure_ascii=False)} →"
