"""Orders about tabs that are so plain that no model has to read them."""

from __future__ import annotations

import re

from weebill.browser.extension import routes
from weebill.browser.extension.trust import addresses_in
from weebill.calling import english
from weebill.calling.words import terms, words
from weebill.core.events import CallRecord
from weebill.core.jsonable import Json

_MOST_CALLS = 8
_TOOLS = {
    term: name
    for name, verbs in (("open_tab", "open visit load"), ("navigate_tab", "go navigate"))
    for term in terms(verbs)
}
_SAYS_NO_MORE = frozenset(terms("new tab and"))
_CLOSING = re.compile(r"\W*(?:please )?close tabs? (#?\d+(?:(?:,| and|, and) #?\d+)*)\W*", re.I)
_MARKDOWN = re.compile(r"[\\`\[\]<>]")


def plain_calls(message: str) -> list[Json]:
    """The calls that are all that a message asks for, or none."""
    if closing := _CLOSING.fullmatch(message):
        return _each("close_tab", "tab", re.findall(r"\d+", closing[1]))
    if routes.LISTING.search(message) and set(terms(message)) <= set(terms("list show tab open")):
        return [{"name": "list_tabs", "arguments": {}}]
    addresses, rest = apart(message)
    verb = english.opening_verb(rest)
    if verb not in _TOOLS or set(terms(rest)) - _SAYS_NO_MORE - {verb}:
        return []
    elsewhere = len(addresses) > 1 or "new" in words(rest)
    return _each("open_tab" if elsewhere else _TOOLS[verb], "url", addresses)


def apart(message: str) -> tuple[list[str], str]:
    """A message's addresses, and the rest of it."""
    addresses = addresses_in(message)
    for address in sorted(addresses, key=len, reverse=True):
        message = message.replace(address, " ")
    return addresses, message


def _each(name: str, parameter: str, values: list[str]) -> list[Json]:
    calls = [{"name": name, "arguments": {parameter: value}} for value in dict.fromkeys(values)]
    return calls if len(calls) <= _MOST_CALLS else []


def report(calls: list[CallRecord]) -> str:
    """What the calls gave."""
    return as_typed("\n".join(call.text for call in calls))


def as_typed(text: str) -> str:
    """For a reply that quotes a title. That is a page's own writing, and must not become a link."""
    return _MARKDOWN.sub(r"\\\g<0>", text)
