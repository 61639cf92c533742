"""Makes the comparison that a question asks for: a small model gets even two numbers wrong."""

from __future__ import annotations

import dataclasses

from weebill.calling import picking
from weebill.calling.view import View, data_of, exchanges
from weebill.core.jsonable import as_json, as_text


def highlighted(view: View) -> View:
    """The view with its last result saying which record is the cheapest, the latest or the like."""
    made = [(call, result) for call, result in exchanges(view.turn) if result.ok]
    if not made or view.turn[-1] is not made[-1][1]:
        return view
    alike = [(call, result) for call, result in made if call.name == made[-1][0].name]
    last, data = made[-1][1], data_of(made[-1][1])
    if isinstance(data, dict):  # a list is often wrapped
        data = next((each for each in data.values() if isinstance(each, list)), None)
    content = last.content
    if len(alike) > 1:
        if best := picking.extreme([data_of(result) for _, result in alike], view.request):
            given = [list(call.arguments.values()) for call, _ in alike]
            own = [value for value in given[best[0]] if not all(value in each for each in given)]
            content += f"\n- {best[1]}: {', '.join(map(as_text, own))}"
    elif isinstance(data, list) and len(data) > 1:
        places, _ = picking.narrow(data, view.request, frozenset())
        if (best := picking.extreme(data, view.request)) and len(places) == 1:
            content = as_json({best[1]: data[places[0]]})
        elif "how many" in view.request.lower() and len(places) == len(data):
            content += f"\n- count: {len(data)}"
    return dataclasses.replace(
        view, turn=(*view.turn[:-1], dataclasses.replace(last, content=content))
    )
