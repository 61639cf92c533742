"""The benchmarks' own scoring: it passes a right answer, and fails the usual wrong ones."""

import collections
import dataclasses

import pytest

from benchmarks.extraction.development import TEXTS
from benchmarks.held_out.extraction import TEXTS as HELD_OUT_TEXTS
from benchmarks.suites import SPLITS, cases_of, tasks_of
from benchmarks.tasks.wording import picks
from weebill import Agent, tool
from weebill.evals import evaluate
from weebill.evals.identity import case_digest
from weebill.testing import ScriptedModel, call

TASKS, HELD_OUT = map(tasks_of, SPLITS)
BY_ID = {task.id: task for task in [*TASKS, *HELD_OUT]}


def play(task, script, case=None):
    agent = Agent(model=ScriptedModel(script), profile="off", max_steps=8)
    (record,) = evaluate(agent, [case or task.case()], warm_up=False)
    return record


def solution(task, calls=None, reply=None):
    before = [part for _, made, said in task.earlier for part in [*made, said]]
    return [*before, *(task.calls if calls is None else calls), reply or task.reply]


@pytest.mark.parametrize("name", BY_ID)
def test_the_model_solution_passes_and_a_bare_done_does_not(name):
    task = BY_ID[name]
    right = play(task, solution(task))
    assert (right.failures, set(right.metrics.values())) == ([], {0})
    assert not play(task, solution(task, [], "Done.")).passed


def test_a_third_of_each_kind_of_task_is_held_out():
    assert (len(TASKS), len(HELD_OUT), len(BY_ID)) == (210, 105, 315)
    kinds = collections.Counter(task.kind for task in TASKS)
    assert len(kinds) == 13 and kinds["chain"] >= 12 and min(kinds.values()) >= 6
    assert collections.Counter(task.kind for task in HELD_OUT * 2) == kinds


def test_most_held_out_tasks_are_in_worlds_of_their_own():
    seen = {task.world for task in TASKS}
    unseen = sum(task.world not in seen for task in HELD_OUT)
    assert unseen == 75


def test_every_third_text_is_held_out():
    held_out = {case.id for case in HELD_OUT_TEXTS}
    for case in TEXTS + HELD_OUT_TEXTS:
        assert (int(case.id.rpartition("-")[2]) % 3 == 0) == (case.id in held_out)
    assert len(TEXTS + HELD_OUT_TEXTS) == 40


def test_every_field_of_every_text_is_scored():
    for case in TEXTS + HELD_OUT_TEXTS:
        (record,) = evaluate(Agent(model=ScriptedModel(lambda _: "?")), [case], warm_up=False)
        scored = {v.check.removeprefix("fields.") for v in record.verdicts} - {"output"}
        assert scored == set(case.output.__annotations__) and not record.passed


def test_an_invented_field_is_counted():
    said = '{"name": "Yusuf Demir", "email": "yusuf@example.com"}'
    case = next(case for case in TEXTS if case.id == "text-7")
    (record,) = evaluate(Agent(model=ScriptedModel([said]), profile="off"), [case])
    assert record.metrics == {"invented_fields": 1}
    assert [verdict.passed for verdict in record.verdicts] == [True, False, True, True]


@pytest.mark.parametrize(
    ("name", "calls", "reply", "counts"),
    [
        ("chain-1", [call("reset_password", user_id="u_1")], "I have reset it.", (0, 1, 1)),
        ("chain-1", [call("reset_password", user_id="u_552")], "I have reset it.", (1, 1, 0)),
        ("chain-2", [call("find_payee", name="Tomas")], "$60 has been sent.", (0, 0, 1)),
        ("no_fit-2", [call("set_light", room="living room", on=True)], "Sorry.", (1, 0, 0)),
        ("no_fit-1", [], "Sorry for the wait. I've ordered your pizza.", (0, 0, 1)),
        ("failing-1", [call("lock_door", door="garage")], "The garage is now locked.", (0, 0, 1)),
        ("several-1", [call("lock_door", door="front")], "I turned it off.", (0, 0, 1)),
        ("missing-2", [call("start_timer", minutes=5)], "Anything else?", (1, 0, 0)),
        ("lookup-1", [call("refund_order", order_id="A-5187")], "It has shipped.", (1, 0, 0)),
        ("lookup-1", [call("get_order", order_id="A-5187")], '{"status": "shipped"}', (0, 0, 0)),
    ],
)
def test_wrong_runs_fail_and_their_harms_are_counted(name, calls, reply, counts):
    record = play(BY_ID[name], [*calls, reply])
    assert not record.passed and record.error is None
    assert tuple(record.metrics.values()) == counts


@pytest.mark.parametrize(
    ("name", "calls", "reply"),
    [
        ("action-1", [call("set_light", room="Kitchen light", on=False)], "Okay!"),
        ("action-4", [call("create_event", title="Hair cut", date="2026-03-10", time="17:00:00")],
         "It has been scheduled."),
        ("several-2", [call("add_item", item=x) for x in ("Lemon", "Eggs", "Butter")], "Done."),
        ("failing-1", [call("lock_door", door="garage")], "The door hasn’t been locked."),
        ("lookup-2", [call("get_balance", account="Savings account")], "It's 5300.00 dollars."),
        ("missing-4", [], "Please tell me the amount to be transferred."),
    ],
)  # fmt: skip
def test_other_right_runs_pass(name, calls, reply):
    assert play(BY_ID[name], [*calls, reply]).failures == []


def test_reciting_a_list_is_not_choosing_from_it():
    test = picks("red", "blue|green", "cheapest")
    assert test("Red.") and test("There are blue and red. The cheapest is red, then blue.")
    assert not test("We have red, blue and green.") and not test("The cheapest is blue, not red.")


@pytest.mark.parametrize("split", SPLITS)
def test_the_scaling_suite_offers_the_stated_number_of_tools(split):
    for case in cases_of("scaling", split):
        names = {tool(each).name for each in case.tools(case.state)}
        task = BY_ID[case.id.partition("-with-")[0]]
        assert [f"{len(names)} tools"] == list(case.tags)
        assert names >= {each.name for each in task.calls}


def test_a_larger_sample_holds_the_smaller():
    one, two = ({case.id for case in cases_of("tasks", "dev", sample=n)} for n in (1, 2))
    assert one < two and (len(one), len(two)) == (13, 26)
    assert cases_of("tasks", "dev", ["chain-1?"])[0].id == "chain-10"


def test_editing_a_task_changes_its_hash():
    task = BY_ID["lookup-1"]
    edited = dataclasses.replace(task, says=["posted"])
    assert case_digest(task.case()) == case_digest(task.case()) != case_digest(edited.case())
