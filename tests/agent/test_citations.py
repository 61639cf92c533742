import pytest

from weebill import Agent
from weebill.models.contract import TextDelta
from weebill.strategies import Passage, Retrieve
from weebill.testing import ScriptedModel


def travel(query, limit):
    return [
        Passage("The hotel allowance in Oslo is 210 euros.", "north.md"),
        Passage("City | Hotel\nLisbon | 1,140.256", "south.csv", part="1 of 30 rows"),
    ]


NORTH, SOUTH = "\n[1] north.md", "\n[2] south.csv (1 of 30 rows)"


@pytest.mark.parametrize(
    ("written", "shown", "sources"),
    [
        ("The hotel allowance is 1140.26 euros.", None, SOUTH),
        ("It is 1.140,256 [1].", "It is 1.140,256 [2].", SOUTH),
        ("It is 1,140.256. [1]", "It is 1,140.256. [2]", SOUTH),
        ("By [1], it is 1,140.256. Enjoy.", "By [2], it is 1,140.256. Enjoy.", SOUTH),
        ("1. Oslo: 210 [1]\n2. Lisbon: 1140.256", None, NORTH + SOUTH),
        ("In 2031 it is 210.", None, NORTH),
        (
            "The hotel allowance in Oslo is 250 euros [1].",
            "The hotel allowance in Oslo is 250 euros.\n\n"
            "These figures are not in the sources: 250.",
            "",
        ),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
async def test_a_cited_passage_holds_the_answer_s_figures(written, shown, sources, streamed):
    model = ScriptedModel([list(map(TextDelta, written if streamed else [written]))])
    result = await Agent(model=model, strategy=Retrieve(travel)).run("And what is it in 2031?")
    assert result.text == (shown or written) + (sources and f"\n\nSources:{sources}")


def weighing(yes, *turns):
    verdict = TextDelta("Yes", {"Yes": yes, "No": 1 - yes})
    return ScriptedModel([verdict, *turns], probabilities=True, profile="strict")


async def test_a_small_model_does_not_answer_from_excerpts_that_lack_the_answer():
    with weighing(0.001) as model:
        agent = Agent(model=model, strategy=Retrieve(travel))
        result = await agent.run("Wie viel darf ein Hotel in Rom pro Nacht kosten?")
    assert result.text == "Dazu habe ich in den Quellen nichts gefunden."


async def test_the_answer_s_prompt_has_been_read_by_then():
    with weighing(0.9, "It is 210.") as model:
        result = await Agent(model=model, strategy=Retrieve(travel)).run("What is it in Oslo?")
    first, second = (request.messages[-1].content for request in model.requests)
    assert first.startswith(second) and result.text.endswith(NORTH)
