"""Turns a request into a short search query. Only that query leaves the device."""

from __future__ import annotations

from weebill.agent.turn import Turn
from weebill.calling.words import FILLERS, terms
from weebill.core.messages import Message
from weebill.core.terminal import one_line
from weebill.core.trimming import both_ends

MAX_QUERY_WORDS = 12
MAX_QUERY_CHARS = 120

_REQUEST_CHARS = 600
_CONTEXT_CHARS = 200
_TOKENS = 40
_INSTRUCTION = "Write a web search query for the request: a few keywords, and nothing else."
_EXAMPLES = (
    Message("user", "Request: I'm baking tonight, can you find out how long rye dough must rise?"),
    Message("assistant", "rye dough rising time"),
    Message("user", "Earlier: Wer baute die Forth Bridge?\nRequest: Und wann wurde sie eröffnet?"),
    Message("assistant", "Forth Bridge wann eröffnet"),
    Message("user", "Request: Please search the web for night trains to Vienna"),
    Message("assistant", "night trains Vienna"),
)


async def write_query(turn: Turn, context: str) -> str:
    """The model's query or, if that has strayed from the request, the request's own keywords."""
    asked = [message.content for message in turn.view().past if message.role == "user"]
    earlier = one_line(" ".join([context, *asked[-1:]]), _CONTEXT_CHARS)
    request = both_ends(one_line(turn.request), _REQUEST_CHARS)
    prompt = f"Earlier: {earlier}\n" * bool(earlier) + f"Request: {request}"
    messages = Message("system", _INSTRUCTION), *_EXAMPLES, Message("user", prompt)
    reply = await turn.model.complete("query", messages, max_tokens=_TOKENS)
    written = reply.partition("\n")[0]
    known = set(terms(f"{earlier} {request}"))
    label, colon, rest = written.partition(": ")
    unlabelled = rest if colon and known.isdisjoint(terms(label)) else written
    query = _short(unlabelled.strip(" \"'`*.").split())
    used = set(terms(query))
    if used and len(used & known) * 2 >= len(used):
        return query
    own = _keywords(f"{request} {context}") or _short(request.split())
    turn.notice("query_replaced", {"written": written, "query": own})
    return own


def _keywords(text: str) -> str:
    words = (word.strip(".,;:!?\"'()…") for word in text.split())
    return _short([word for word in dict.fromkeys(words) if word and word.lower() not in FILLERS])


def _short(words: list[str]) -> str:
    return " ".join(words[:MAX_QUERY_WORDS])[:MAX_QUERY_CHARS]
