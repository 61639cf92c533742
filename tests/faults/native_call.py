"""Runs the native style end to end on real weights, under a template that shows them the tools.

    python -m tests.faults.native_call [MODEL]

It is a script since SmolLM2 1.7B is a download of 3.4 GB. It needs the `bench` extra.
"""

import sys

from benchmarks.peers.server import with_tools
from weebill import Agent


def find_order(id: str) -> str:
    """Look up the status of an order by its number."""
    return "shipped, and it arrives on Friday"


def check(model: str) -> None:
    agent = Agent(tools=[find_order], model=with_tools(model), calling="native", max_tokens=96)
    result = agent.run_sync("Where is my order A-1024?")
    calls = [(call.name, call.arguments) for call in result.calls]
    print(calls, result.text, sep="\n")
    if calls != [("find_order", {"id": "A-1024"})] or "Friday" not in result.text:
        sys.exit("It did not call find_order once, and answer from the result.")


if __name__ == "__main__":
    check(sys.argv[1] if sys.argv[1:] else "smollm2-1.7b")
