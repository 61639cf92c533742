from typing import Literal

import pytest

from weebill import Agent, router
from weebill.errors import OutputError, UsageError
from weebill.models.contract import TextDelta
from weebill.testing import ScriptedModel

Team = Literal["billing", "bill of lading", "delivery"]
BILLING = [
    TextDelta('"', {'"': 0.3, "Sure": 0.7}),
    TextDelta("bill", {"bill": 0.5, "Bill": 0.1, "del": 0.2, "refund": 0.2}),
    TextDelta("ing", {"ing": 0.4, " of": 0.1, "s": 0.5}),
    TextDelta('"', {'"': 0.1, '."': 0.9}),
]
ROUTES = {name: lambda _, name=name: name for name in Team.__args__}


def weighing(*turns):
    return ScriptedModel(turns, probabilities=True)


async def test_a_choice_s_confidence_is_its_share_among_the_allowed_values():
    model = weighing(BILLING)
    result = await Agent(model=model, output=Team).run("I was charged twice.")
    assert (result.output, result.confidence) == ("billing", pytest.approx(0.6 / 0.8 * 0.4 / 0.5))
    assert model.requests[0].alternatives and result.to_dict()["confidence"] == result.confidence


async def test_a_yes_or_a_no_has_one_too():
    model = weighing(TextDelta("false", {"false": 0.3, "True": 0.1}))
    assert (await Agent(model=model, output=bool).run("Is it?")).confidence == 0.75


@pytest.mark.parametrize(
    ("model", "output"),
    [(ScriptedModel(['"billing"']), Team), (weighing('"billing"'), Team), (weighing(BILLING), str)],
)
async def test_none_is_made_up(model, output):
    result = await Agent(model=model, output=output).run("I was charged twice.")
    assert result.confidence is None and "confidence" not in result.to_dict()


@pytest.mark.parametrize(("least", "text"), [(0, "billing"), (0.5, "billing"), (0.7, "a person")])
async def test_a_router_hands_a_doubtful_choice_to_its_fallback(least, text):
    desk = router(
        ROUTES, fallback=lambda _: "a person", model=weighing(BILLING), min_confidence=least
    )
    result = await desk.run("I was charged twice.")
    assert (result.text, result.confidence) == (text, 0.6)


async def test_a_threshold_is_never_passed_over_in_silence():
    with pytest.raises(OutputError, match=r"confidence of 0\.6"):
        await router(ROUTES, model=weighing(BILLING), min_confidence=0.9).run("Hm")
    with pytest.raises(UsageError, match="needs token probabilities"):
        await router(ROUTES, model=ScriptedModel([]), min_confidence=0.9).run("Hm")
    with pytest.raises(UsageError, match="from 0 to 1"):
        router(ROUTES, min_confidence=80)


@pytest.mark.real_model
async def test_a_real_engine_gives_the_probabilities(tiny_model):
    result = await Agent(model=tiny_model, output=Team).run("My parcel never came.")
    assert 0 < result.confidence < 1
