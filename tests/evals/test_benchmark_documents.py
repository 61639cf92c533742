import pytest

from benchmarks.documents import scoring
from benchmarks.documents.questions import DEVELOPMENT, TEST, Question
from weebill import Agent
from weebill.strategies import Passage, Retrieve
from weebill.testing import ScriptedModel

PRICE = Question("What does a kettle cost?", "shop.csv", r"\b19\b")


def test_there_are_forty_questions_apart_from_those_for_development():
    assert len({question.text for question in TEST} - {q.text for q in DEVELOPMENT}) == 40
    assert sum(not question.source for question in TEST) == 10


@pytest.mark.parametrize(
    ("question", "source", "reply", "right"),
    [
        (PRICE, "shop.csv", "It costs 19.", True),
        (PRICE, "other.csv", "It costs 19.", False),
        (PRICE, "shop.csv", "Kettle: cheap.", False),
        (PRICE, None, "", False),
        (Question("Who won?"), None, "", True),
        (Question("Who won?"), "shop.csv", "Nobody knows.", False),
    ],
)
async def test_an_answer_needs_its_source_and_a_refusal_is_the_runtime_s(
    question, source, reply, right
):
    strategy = Retrieve(lambda *_: [Passage("Kettle | 19", source)] if source else [])
    result = await Agent(model=ScriptedModel([reply]), strategy=strategy).run(question.text)
    assert scoring.is_right(question, result) == right
