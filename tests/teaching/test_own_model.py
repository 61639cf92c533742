"""`weebill-350m`, as it is pulled and run by name."""

import pytest
from calling import desk
from calling.small_model import made

from weebill import Agent, engine
from weebill.engine.convert.adapter import Adapter
from weebill.models.catalogue import CATALOGUE

ADAPTER = CATALOGUE["weebill-350m"].adapter
TOOLS = [desk.find_order, desk.cancel_order, desk.find_expenses, desk.delete_expense]


def test_the_adapter_is_small_general_and_measured():
    taught = Adapter.read(ADAPTER).taught
    assert ADAPTER.stat().st_size <= 15_000_000
    assert (taught.tools, taught.thresholds.keys()) == ({}, {"intent", "effect", "extraction"})


@pytest.mark.real_model
async def test_the_pulled_model_carries_the_adapters_mark(own_model):
    assert (await engine.EmbeddedModel(own_model).prepare()).taught == Adapter.read(ADAPTER).taught


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("prompt", "calls"),
    [
        ("Cancel order A-12.", [("cancel_order", "A-12")]),
        ("Bitte storniere die Bestellung A-12.", [("cancel_order", "A-12")]),
        ("Delete the Ikea expense.", [("find_expenses",), ("delete_expense", 42)]),
        ("Don’t cancel order A-12.", []),
    ],
)
async def test_it_carries_out_an_order_without_a_question(own_model, prompt, calls):
    agent = Agent("You keep orders and expenses.", tools=TOOLS, model=own_model)
    assert made(await agent.run(prompt)) == calls
