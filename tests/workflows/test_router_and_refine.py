import enum
import json
from dataclasses import dataclass

import pytest

from weebill import Agent, language_detector, refine, router, step
from weebill.core.errors import ModelError, OutputError, UsageError
from weebill.testing import ScriptedModel, call, cut_off

ROUTES = {"refund": lambda text: f"refund: {text}", "tech": lambda text: f"tech: {text}"}


def notices(result, kind):
    return [e.data for e in result.events if e.type == "notice" and e.kind == kind]


async def test_the_model_is_held_to_the_routes_and_the_route_gets_the_input():
    model = ScriptedModel(['"tech"'])
    result = await router(ROUTES, {"tech": "Errors"}, Agent("Be wary.", model=model)).run("Crash!")
    assert result.text == "tech: Crash!"
    assert notices(result, "route_chosen") == [{"route": "tech"}]
    (request,) = model.requests
    assert request.schema["enum"] == ["refund", "tech"]
    assert "Be wary." in request.messages[0].content
    assert "- tech: Errors" in request.messages[0].content


@pytest.mark.parametrize("turns", [['"other"'], ["sales", "sales"], [ModelError("down")]])
async def test_the_fallback_takes_what_no_route_does(turns):
    with ScriptedModel(turns) as model:
        result = await router(ROUTES, fallback=str.upper, model=model).run("hm")
    assert result.text == "HM"
    assert len(notices(result, "fallback")) == 1


async def test_without_a_fallback_an_unknown_route_is_an_error():
    with pytest.raises(OutputError, match="routes are refund, tech"):
        await router(ROUTES, classifier=lambda _: "sales").run("x")


async def test_a_route_that_fails_is_not_hidden_by_the_fallback():
    broken = Agent(model=ScriptedModel([ModelError("down")]))
    with pytest.raises(ModelError):
        await router({"a": broken}, classifier=lambda _: "a", fallback=str.upper).run("x")


async def test_any_step_can_classify():
    class Topic(enum.Enum):
        TECH = "tech"

    for choice in (Topic.TECH, " Tech.\n"):
        assert (await router(ROUTES, classifier=lambda _, c=choice: c).run("x")).text == "tech: x"
    by_language = router(
        [step(str.upper, name="fr"), step(str.lower, name="en")],
        classifier=language_detector(),
        fallback="en",
    )
    assert (await by_language.run("Bonjour")).text == "BONJOUR"
    assert (await by_language.run("Wie spät ist es?")).text == "wie spät ist es?"


class WithEmbedder(ScriptedModel):
    async def embedder(self):
        return self

    async def embed(self, texts):
        return [[float("refund" in text), float("tech" in text)] for text in texts]


async def test_a_small_model_is_asked_only_without_a_clear_match():
    model = WithEmbedder(['"tech"', '"other"'], weak=True)
    desk = router(ROUTES, fallback=str.upper, model=model)
    assert (await desk.run("a refund")).text == "refund: a refund"
    assert model.requests == []
    assert (await desk.run("refund tech")).text == "tech: refund tech"
    assert (await desk.run("poem")).text == "POEM"
    assert ["other" in request.schema["enum"] for request in model.requests] == [False, True]


def review(score, feedback="more"):
    return json.dumps({"feedback": feedback, "score": score})


async def test_refine_scores_every_draft_and_returns_the_best():
    worker = ScriptedModel(["one", "two", "three"])
    editor = ScriptedModel([review(40, "add a {price}"), review(70), review(55)])
    with worker, editor:
        result = await refine(Agent(model=worker), Agent(model=editor)).run("Sell soap")
    assert (result.text, result.stop_reason) == ("two", "done")
    assert [each["score"] for each in notices(result, "draft_scored")] == [40, 70, 55]
    assert notices(result, "score_not_reached") == [{"score": 70, "min_score": 80}]
    second = worker.requests[1].messages[-1].content
    assert all(part in second for part in ("Sell soap", "one", "add a {price}"))


@dataclass
class Verdict:
    score: int
    feedback: str = ""


@pytest.mark.parametrize("verdict", [80, 99.5, True, "85", (90, "ok"), {"score": 80}, Verdict(81)])
async def test_refine_stops_at_a_good_draft(verdict):
    with ScriptedModel(["first"]) as model:
        assert (await refine(Agent(model=model), lambda _: verdict).run("x")).text == "first"


async def test_refine_keeps_typed_drafts():
    worker = Agent(model=ScriptedModel(["[1, 2]", "[1]"]))
    assert (await refine(worker, len, 3, 2).run("x", output=list[int])).output == [1, 2]


async def test_a_draft_survives_an_unreadable_review_and_a_failed_redraft():
    worker = Agent(model=ScriptedModel(["good", ["cut", cut_off()]]))
    result = await refine(worker, Agent(model=ScriptedModel(["eh", "eh"]))).run("x")
    assert (result.text, result.stop_reason) == ("good", "done")
    assert notices(result, "draft_scored")[0]["score"] is None


@pytest.mark.parametrize("verdict", [None, "nice", float("nan"), {"points": 3}])
async def test_a_function_must_give_a_score(verdict):
    with pytest.raises(OutputError, match="no score"):
        await refine(str.upper, lambda _: verdict).run("x")


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: router({}), "at least one"),
        (lambda: router(ROUTES, {"sales": "Prices"}), "'sales' is described"),
        (lambda: router(ROUTES, fallback="sales"), "not one of the routes"),
        (lambda: router(ROUTES, ["refund"]), "goes by route"),
        (lambda: step(lambda a, b: a), "one value"),
        (lambda: step(len, name=5), "name must be text"),
        (lambda: router([Agent(), Agent()]), "Two routes"),
        (lambda: refine(len, len, max_rounds=0), "max_rounds"),
        (lambda: refine(len, len, min_score="high"), "min_score"),
    ],
)
def test_mistakes_are_caught_at_definition(define, message):
    with pytest.raises(UsageError, match=message):
        define()


@pytest.mark.parametrize("reply", ["Tech.", "**tech**", '{"category": "tech"}'])
async def test_an_unconstrained_model_is_understood_the_first_time(reply):
    with ScriptedModel([reply]) as model:
        assert (await router(ROUTES, fallback=str.upper, model=model).run("x")).text == "tech: x"


async def test_a_score_needs_no_feedback():
    worker = ScriptedModel(["one", "two", "three"])
    with ScriptedModel(["40", '{"score": 72.5}', review(700), review(55)]) as editor:
        result = await refine(Agent(model=worker), Agent(model=editor)).run("Sell soap")
    assert [each["score"] for each in notices(result, "draft_scored")] == [40, 72.5, 55]


async def test_a_typed_draft_survives_a_redraft_that_does_not_fit():
    worker = Agent(model=ScriptedModel(["[1]", "no", "no"]), output=list[int])
    assert (await refine(worker, len).run("x")).output == [1]


async def test_a_later_round_does_not_make_a_write_again_unless_a_new_one_came_first():
    done = []

    def do(what: str) -> str:
        done.append(what)
        return f"Did {what}."

    rounds = [("refund", "edit 1", "test"), ("refund", "edit 2", "test")]
    model = ScriptedModel(
        [turn for r in rounds for turn in ([call("do", what=w) for w in r], "Ok.")]
    )
    result = await refine(Agent(tools=[do], model=model), lambda _: 0, max_rounds=2).run("Go.")
    assert done == ["refund", "edit 1", "test", "edit 2", "test"]
    assert "Did refund." in result.calls[3].text and "not run again" in result.calls[3].text
