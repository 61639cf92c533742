"""The lessons that are made for one application."""

import datetime
import itertools
import json
from random import Random
from typing import Literal

import pytest
from teaching.toys import step

from weebill import Agent, Example, tool
from weebill.calling import dates
from weebill.calling.checks.sources import Texts
from weebill.core.messages import Call, Message, exchanges
from weebill.evals import Case, called_with, no_tools
from weebill.storage import MemoryStore
from weebill.teaching.lessons import Dialogue
from weebill.teaching.own import given, wording
from weebill.teaching.own.application import Application
from weebill.teaching.own.exam import Exam, verdict
from weebill.teaching.own.material import Gathering, Material
from weebill.teaching.own.study_notes import Errand, Mark, ObservedCall, Solved, StudyNotes
from weebill.teaching.own.syllabus import Syllabus
from weebill.teaching.rehearsal import Rehearsal
from weebill.testing import ScriptedModel, call

ORDERS = {"A-1": ("kettle", 30), "A-2": ("lamp", 75), "A-3": ("rug", 120)}


@tool(read_only=True)
def list_orders() -> list:
    """List the orders."""
    return [{"id": id, "item": item} for id, (item, _) in ORDERS.items()]


@tool(read_only=True)
def get_order(order_id: str) -> dict:
    """Show an order."""
    return {"order_id": order_id, "total": ORDERS[order_id][1]}


@tool(confirm=True)
def refund(order_id: str, amount: float, way: Literal["card", "cash"] = "card") -> str:
    """Refund an order."""
    pytest.fail("A write was run.")


AGENT = Agent("A shop.", tools=[list_orders, get_order, refund])


async def gathered(agent=AGENT, teacher=None, **material):
    app, notes = await Application.of(agent), StudyNotes("")
    await Gathering(app, Material(**material), notes, teacher, lambda _: 0).run()
    return app, notes


def own(syllabus, count):
    lessons = itertools.islice(syllabus.lessons(), count)
    return [each for each in lessons if isinstance(each, Dialogue) and each.application == "agent"]


async def test_the_tools_alone_give_every_kind_of_lesson_and_each_is_sound():
    app, notes = await gathered()
    lessons = own(Syllabus(app, notes, ()), 800)
    assert 500 < len(lessons) < 700  # The rest are general.
    kinds = {"request", "follow-up", "several", "missing", "answer", "not ordered", "condition"}
    assert {each.kind for each in lessons} == {*kinds, "refused", "not found"}
    assert notes.suppliers["refund"] == {"order_id": "list_orders"}
    for lesson in lessons:
        for at, message in enumerate(lesson.messages):
            before = Texts(each.content for each in lesson.messages[:at])
            for made in message.calls:
                app.tools[made.name].keywords(made.arguments)
                assert all(map(before.quotes, made.arguments.values())), lesson.messages
    for lesson in (each for each in lessons if each.kind == "condition"):
        condition, total = lesson.intents[0].condition, lesson.messages[2].content
        over = float(total.split()[-1][:-1]) - condition.value
        holds = {"is more than": over > 0, "is less than": over < 0, "is at least": over >= 0}
        holds["is at most"] = over <= 0
        assert condition.met == holds[condition.operator] ^ condition.unless
        assert condition.met == any(c.name == "refund" for m in lesson.messages for c in m.calls)
    for number, lesson in enumerate(lessons[:100]):
        assert await Rehearsal(questioned=1).exercises(lesson, Random(number))


async def test_a_lesson_shows_no_more_tools_than_a_run_and_all_that_it_calls():
    more = [refund.replace(name=f"refund_{n}") for n in range(12)]
    app, notes = await gathered(AGENT.replace(tools=[*AGENT.tools, *more], max_tools=5))
    for lesson in own(Syllabus(app, notes, ()), 100):
        shown = {each.name for each in lesson.tools}
        assert len(shown) == 5 and {c.name for m in lesson.messages for c in m.calls} <= shown


async def test_what_is_held_back_is_never_taught():
    app = await Application.of(AGENT)
    turns = [Solved(f"chat {n // 2}", (), (Message("user", f"{n // 2} {n}"),)) for n in range(40)]
    syllabus = Syllabus(app, StudyNotes("", solved=turns), ())

    def chats(lessons):
        return {each.messages[0].content.split()[0] for each in lessons}

    held, taught = chats(syllabus.held_back), chats(own(syllabus, 200))
    assert (len(held), len(taught), held & taught) == (4, 16, set())


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Give 12.5 back on A-1.", True),
        ("Give it back on A-1.", False),
        ("Give 12.5 back on A-12.", False),
        ("Give 12.5 back on A-1 within 3 days.", False),
    ],
)
async def test_a_teachers_request_is_kept_only_if_it_has_just_the_values(said, kept):
    arguments = {"order_id": "A-1", "amount": 12.5}
    errand = Errand((ObservedCall(Call("refund", arguments), "ok"),), arguments)
    worded = await wording.by_teacher(
        ScriptedModel([said, "wants"]), refund, errand, "en", Random(0)
    )
    assert bool(worded) == kept


async def test_examples_labelled_cases_and_sessions_need_no_teacher():
    looked_up = step("get_order", '{"total": 30}', order_id="A-1")
    gone = step("old_tool", "ok")
    said = Message("assistant", "So.")
    history = [Message("user", "Cost of A-1?"), *looked_up, said, Message("user", "X"), *gone, said]
    example = Example("What have I got?", [("list_orders", {}, [])])
    cases = [
        Case("Refund 5 on A-2", [called_with("refund", order_id="A-2", amount=5)]),
        Case("Refund 5 on the lamp", [called_with("refund", order_id="A-2", amount=5)]),
        Case("Thanks", [no_tools()]),
    ]
    _, notes = await gathered(AGENT.replace(examples=[example]), cases=cases, sessions=[history])
    assert {each.turn[0].content: len(each.turn) for each in notes.solved} == {
        "What have I got?": 3,
        "Cost of A-1?": 3,
        "Refund 5 on A-2": 3,
        "Thanks": 1,
    }


async def test_sessions_are_read_from_json_and_from_a_store(tmp_path):
    store = MemoryStore(tmp_path / "chats.sqlite", embedder=False)
    session = Agent(model=ScriptedModel(["Hi."])).session(id="a:b", namespace="me", store=store)
    await session.run("Hello")
    (tmp_path / "one.json").write_text(session.to_json())
    for name in ("one.json", "chats.sqlite"):
        assert await given.read_sessions(tmp_path / name, ()) == [session.history]


@pytest.mark.parametrize(("amount", "kept"), [(5, 1), (75, 0)])
async def test_a_teachers_run_of_a_case_is_kept_only_if_it_passes(amount, kept):
    app = await Application.of(AGENT)
    turns = [
        call("get_order", order_id="A-2"),
        call("refund", order_id="A-2", amount=amount),
        "So.",
    ]
    case = Case("Refund 5 on A-2", [called_with("refund", amount=5)])
    teacher = ScriptedModel(lambda request: turns.pop(0) if request.tools and turns else "no")
    solved = await given.solve(app, StudyNotes(""), teacher, case)
    assert len(solved) == kept
    assert all('"total": 75' in each.turn[2].content for each in solved)


@pytest.mark.parametrize(
    ("turns", "passed", "wrong"),
    [
        ([call("refund", order_id="A-2", amount=5.0, way="card")], True, False),
        ([call("list_orders"), call("refund", order_id="A-2", amount=5)], True, False),
        ([call("refund", order_id="A-2", amount=50)], False, True),
        ([], False, False),
    ],
)
async def test_the_exam_goes_by_what_would_have_run(turns, passed, wrong):
    app, notes = await gathered()
    messages = (Message("user", "Refund 5 on A-2"), *step("refund", "ok", order_id="A-2", amount=5))
    lesson = Dialogue(
        application="", instruction="", tools=(), messages=messages, language="en", kind=""
    )
    mark = await Exam(app, notes, ScriptedModel([*turns, "Refunded."])).mark(lesson)
    assert (mark.passed, mark.wrong_write) == (passed, wrong)


@pytest.mark.parametrize(
    ("gained", "lost", "said"),
    [(9, 1, "better"), (3, 1, "unproven"), (2, 2, "no better"), (0, 9, "no better")],
)
def test_only_a_gain_beyond_chance_is_called_better(gained, lost, said):
    before = [Mark(False)] * gained + [Mark(True)] * lost
    assert verdict(before, [Mark(not each.passed) for each in before])[0] == said


@tool(read_only=True)
def find_guest(name: str) -> list:
    """Find guests by name."""
    return []


@tool(read_only=True)
def tours(day: datetime.date) -> list:
    """The tours of a day."""
    listed = [{"tour_id": 71, "title": "Harbour"}, {"tour_id": 72, "title": "Caves"}]
    return listed if str(day) == "2031-03-11" else []


@tool(read_only=False, supplied_by={"guest_id": "find_guest"})
def book(guest_id: int, tour_id: int) -> str:
    """Book a tour."""
    pytest.fail("A write was run.")


TOURS = Agent("Tours. Today is Monday 2031-03-10.", tools=[find_guest, tours, book])


async def test_a_search_that_never_found_anything_still_leads_to_a_write():
    app, notes = await gathered(TOURS)
    lessons = own(Syllabus(app, notes, ()), 800)
    chains = [each for each in lessons if each.kind == "request" and len(each.messages) == 8]
    assert chains and "not found" in {each.kind for each in lessons}
    for lesson in chains:
        found = [row for each in lesson.messages[2:5:2] for row in json.loads(each.content)]
        for key, id in lesson.messages[5].calls[0].arguments.items():
            assert id in [row.get(key) for row in found]
    # If only the wanted id changed, it could be told from the others without the request.
    assert (
        sum('"tour_id": 7' in m.content for each in chains for m in each.messages) < len(chains) / 2
    )


async def test_a_day_in_words_is_counted_from_each_lessons_own_today():
    app, notes = await gathered(TOURS)
    todays = set()
    for lesson in own(Syllabus(app, notes, ()), 800):
        said, step = lesson.messages[:2]
        if (
            lesson.kind == "request"
            and step.calls[0].name == "tours"
            and "day tomorrow" in said.content
        ):
            today = datetime.datetime.strptime(lesson.instruction, "Tours. Today is %A, %Y-%m-%d.")
            assert step.calls[0].arguments["day"] == str(today.date() + datetime.timedelta(1))
            todays.add(f"{today:%A}")
    assert len(todays) > 2


async def test_a_teacher_is_given_a_word_for_a_date():
    arguments = {"day": "2031-05-12"}
    errand = Errand((ObservedCall(Call("tours", arguments), "[]"),), arguments)
    teacher = ScriptedModel(["Tomorrow's tours?", "wants"])
    worded = await wording.by_teacher(teacher, tours, errand, "en", Random(0))
    assert "2031" not in teacher.requests[0].messages[-1].content
    assert worded.request == "2031-05-12's tours?"


async def test_an_id_that_is_looked_up_leaves_the_other_values_and_the_prices_alone():
    @tool(read_only=True)
    def items() -> list:
        return [{"id": 1, "name": "jam", "price": 2}, {"id": 2, "name": "tea", "price": 3}]

    @tool(read_only=False)
    def rename(id: int, name: str) -> str:
        pytest.fail("A write was run.")

    app, notes = await gathered(Agent("", tools=[items, rename]))
    chains = [
        e
        for e in own(Syllabus(app, notes, ()), 400)
        if e.kind == "request" and len(e.messages) == 6
    ]
    assert chains
    for lesson in chains:
        assert lesson.messages[3].calls[0].arguments["name"] in lesson.messages[0].content
        assert {row["price"] for row in json.loads(lesson.messages[2].content)} == {2, 3}


async def test_a_day_is_named_for_the_check_that_counts_it():
    app, notes = await gathered(TOURS)
    dated = [
        e for e in own(Syllabus(app, notes, ()), 400) if e.kind == "request" and e.intents[0].day
    ]
    assert len({each.intents[0].day.split()[0] for each in dated}) > 5
    for lesson in dated:
        today = datetime.date.fromisoformat(lesson.instruction[-11:-1])
        (used,) = [
            c.arguments["day"] for m in lesson.messages for c in m.calls if c.name == "tours"
        ]
        assert str(dates.meant_by(lesson.intents[0].day, today)[0]) == used
    assert "day" in [each.purpose for each in await Rehearsal().exercises(dated[0], Random(0))]


@tool(read_only=True)
def find_pupil(name: str) -> list:
    """Find pupils by a part of their name."""
    pupils = [{"pupil_id": 7, "name": "Zsa Quix", "lessons": 4}]
    return [each for each in pupils if any(w in each["name"].lower() for w in name.lower().split())]


@tool(read_only=False)
def expel(pupil_id: int) -> str:
    """Expel a pupil."""
    pytest.fail("A write was run.")


SCHOOL = Agent("A school.", tools=[find_pupil, expel])


async def test_a_search_is_widened_until_it_finds_a_record_and_no_stray_hit_is_taught():
    app, notes = await gathered(SCHOOL)
    for lesson in own(Syllabus(app, notes, ()), 800):
        for made, result in exchanges(lesson.messages):
            if made.name == "find_pupil" and result.content != "[]":
                assert made.arguments["name"] in result.content
    hits = {each.call.arguments["name"] for each in notes.found if each.result != "[]"}
    assert hits == {"Zsa Quix", "Zsa"}


async def test_an_answer_is_read_from_its_result_and_a_missing_id_may_come_as_a_name():
    app, notes = await gathered(SCHOOL)
    lessons, counts = own(Syllabus(app, notes, ()), 800), set()
    for lesson in lessons:
        *_, result, reply = lesson.messages
        if lesson.kind == "request" and "lessons" in reply.content:
            counts.add(count := json.loads(result.content)[0]["lessons"])
            assert f"lessons {count}." in reply.content
    assert len(counts) > 4
    answers = [each for each in lessons if each.kind == "answer" and len(each.messages) == 8]
    assert answers
    for lesson in answers:
        assert Texts([lesson.messages[2].content]).quotes(
            lesson.messages[3].calls[0].arguments["name"]
        )


@pytest.mark.parametrize(
    ("ordered", "verdict", "kept"),
    [(True, "not", False), (False, "not", True), (False, "wants", False), (False, "", False)],
)
async def test_a_request_is_kept_only_if_the_teacher_reads_it_as_meant(ordered, verdict, kept):
    expelled = (ObservedCall(Call("expel", {"pupil_id": 7}), "ok"),)
    errand = Errand(expelled, {"pupil_id": 7}, ordered=ordered)
    teacher = ScriptedModel(["Pupil 7 has been expelled.", verdict])
    assert bool(await wording.by_teacher(teacher, expel, errand, "en", Random(0))) == kept


async def test_a_choice_that_is_left_open_is_asked_for_after_the_list():
    app, notes = await gathered(TOURS)
    lessons = own(Syllabus(app, notes, ()), 1600)
    asking = [each for each in lessons if each.kind == "missing" and len(each.messages) > 2]
    assert {each.messages[-1].content for each in asking} == {"Which tour?"}
    for lesson in (each for each in lessons if each.kind == "not found"):
        listed = [row["title"] for row in json.loads(lesson.messages[2].content)]
        assert not any(map(Texts([lesson.messages[0].content]).quotes, listed))


async def test_the_teacher_is_given_its_own_verbs_for_a_write():
    app = await Application.of(SCHOOL)
    teacher = ScriptedModel(
        [*["throw out, send home, throw out, cut o"] * 4, "Throw out 7.", "wants"]
    )
    verbs = await wording.sayings(teacher, app, expel, "en")
    assert verbs == ["throw out", "send home"] * 4
    errand = Errand((ObservedCall(Call("expel", {"pupil_id": 7}), "ok"),), {"pupil_id": 7})
    await wording.by_teacher(teacher, expel, errand, "en", Random(0), verbs[:1])
    assert '"throw out"' in teacher.requests[4].messages[-1].content


@pytest.mark.parametrize(("said", "kept"), [("Book tour 71.", True), ("Book guest 71.", False)])
async def test_a_request_that_is_to_lack_an_id_does_not_seem_to_give_it(said, kept):
    booked = (ObservedCall(Call("book", {"guest_id": 5, "tour_id": 71}), "ok"),)
    errand, teacher = Errand(booked, {"tour_id": 71}, "guest_id"), ScriptedModel([said, "wants"])
    assert bool(await wording.by_teacher(teacher, book, errand, "en", Random(0))) == kept
