"""A slip that is easy to make says what to write instead."""

import io

import pytest

from weebill import Agent, tool
from weebill.errors import DefinitionError, UsageError
from weebill.testing import ScriptedModel, call
from weebill.tools import ask_in_terminal


@tool(confirm=True)
def wipe() -> str:
    """Wipe the disk."""
    return "Wiped."


def wiping(approve):
    model = ScriptedModel([call("wipe"), "Done."])
    return Agent(tools=[wipe], model=model, approve=approve).run_sync("Wipe it.")


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        ({"name": "string"}, "'name' is no JSON Schema keyword"),
        ({"title": "string", "year": {"type": "integer"}}, "'year' is no JSON Schema keyword"),
        ({"name": str}, "Python type <class 'str'>. Use a dataclass"),
        ({"names": list[str]}, "Use a dataclass"),
    ],
)
def test_a_dict_of_fields_is_no_schema(output, advice):
    with pytest.raises(DefinitionError, match=advice):
        Agent(output=output)


@pytest.mark.parametrize(
    "output", [{}, {"description": "Anything.", "x-own": 1}, {"type": "integer", "unit": "ml"}]
)
def test_a_loose_schema_is_still_one(output):
    assert Agent(model=ScriptedModel(["7"])).run_sync("How much?", output=output).output == 7


def test_an_id_in_place_of_the_history():
    with pytest.raises(UsageError, match="write id="):
        Agent().session("home")


def test_a_path_in_place_of_a_store():
    with pytest.raises(UsageError, match=r"MemoryStore\(path\)"):
        Agent().session(id="home", store="chats.db")


@pytest.mark.parametrize(("answer", "warned"), [("y", True), (False, False), (None, False)])
def test_an_answer_that_only_looks_like_a_yes_is_explained(caplog, answer, warned):
    assert wiping(lambda request: answer).stop_reason == "denied"
    assert ("only True is a yes" in caplog.text) is warned


def test_a_no_for_want_of_a_terminal_is_explained(monkeypatch, caplog):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert wiping(ask_in_terminal).stop_reason == "denied"
    assert "no terminal to ask about wipe" in caplog.text
